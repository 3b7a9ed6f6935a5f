import { type ClickEvent, valuesOf } from '../input/events/event.js';
import { KeyCounts } from '../support/key-counts.js';
import { BAG_NAMES, type BagName, type BagRow, BAGS, sightingOfHash } from './bags.js';
import { DAY_MS, dayNumber, HOUR_MS, isSameTrip, tripToken } from './trip.js';
import { WordCounter } from './words.js';

function hourOf({ timestamp }: ClickEvent): number {
  return Math.floor(timestamp / HOUR_MS);
}

/** Whether all that `addVisit` counts is the same in both, as it mostly is from one page to the next. */
function isSameVisit(a: ClickEvent, b: ClickEvent): boolean {
  return (
    hourOf(a) === hourOf(b) &&
    isSameTrip(a, b) &&
    a.site === b.site &&
    a.productType === b.productType &&
    a.productName === b.productName &&
    a.userKey === b.userKey &&
    a.city === b.city &&
    a.country === b.country &&
    a.language === b.language &&
    a.browser === b.browser &&
    a.os === b.os &&
    a.device === b.device &&
    a.userAgent === b.userAgent
  );
}

function addText(bag: KeyCounts, text: string | undefined, times: number): void {
  if (text !== undefined) bag.addText(text, times);
}

/**
 * One cookie's counts at a time, in arrays that serve the next cookie too. All events are counted here, and bulk work
 * reads and writes stored profiles through it. It trims nothing: give it a few hundred events at most, and
 * pass it through `withinCaps`.
 */
export class FlatProfile {
  cookieId: string = '';
  events: number = 0;
  firstSeen: number = Infinity;
  lastSeen: number = -Infinity;
  /** In the order of `BAG_NAMES`. */
  readonly inOrder: readonly KeyCounts[] = BAG_NAMES.map(() => new KeyCounts());
  readonly bags = { ...Object.fromEntries(BAG_NAMES.map((name, at) => [name, this.inOrder[at]])) } as Record<
    BagName,
    KeyCounts
  >;

  private readonly words = new WordCounter(this.bags.url);
  private readonly caps = BAG_NAMES.map((name) => BAGS[name].cap);
  private readonly selfFilling = BAG_NAMES.flatMap((name) => {
    const { tokens }: BagRow = BAGS[name];
    return tokens ? [{ tokens, bag: this.bags[name] }] : [];
  });

  get isWithinCaps(): boolean {
    return this.inOrder.every((bag, at) => bag.size <= this.caps[at]);
  }

  clear(cookieId: string): this {
    this.cookieId = cookieId;
    this.events = 0;
    this.firstSeen = Infinity;
    this.lastSeen = -Infinity;
    for (const bag of this.inOrder) bag.clear();
    this.words.reset();
    return this;
  }

  /** Several events of one cookie cost much less together than one by one. */
  addEvents(events: readonly ClickEvent[]): this {
    const { bags } = this;
    this.events += events.length;
    for (let at = 0, times = 1, urls = 1, latest = 0; at < events.length; at++, times++, urls++) {
      const event = events[at];
      const next = at + 1 < events.length ? events[at + 1] : undefined;
      this.firstSeen = Math.min(this.firstSeen, event.timestamp);
      this.lastSeen = Math.max(this.lastSeen, event.timestamp);
      latest = Math.max(latest, event.timestamp);
      if (event.searchLevel !== undefined) bags.searchLevel.add(event.searchLevel, 1);
      if (event.attributes) this.addAttributes(event.attributes, Math.floor(event.timestamp / DAY_MS));
      if (next === undefined || !isSameVisit(event, next)) {
        this.addVisit(event, times, latest);
        times = latest = 0;
      }
      if (event.url !== next?.url) {
        if (event.url !== undefined) this.words.add(event.url, urls);
        urls = 0;
      }
    }
    for (const { tokens, bag } of this.selfFilling) {
      for (const event of events) {
        const found = tokens(event);
        if (typeof found === 'number') bag.add(found, 1);
        else if (found !== undefined) for (const token of found) bag.addText(token, 1);
      }
    }
    return this;
  }

  /** See the function `addLogin`. */
  addLogin(userKey: string): void {
    this.bags.login.addText(userKey, 0);
  }

  private addVisit(event: ClickEvent, times: number, latest: number): void {
    const { bags } = this;
    const trip = tripToken(event);
    const day = Math.floor(event.timestamp / DAY_MS);
    if (event.site !== undefined) this.addSighted(bags.site, event.site, day, times);
    if (trip !== undefined)
      bags.tripTime.raise(this.addSighted(bags.trip, trip, day, times), Math.floor(latest));
    if (event.city !== undefined) this.addSighted(bags.city, event.city, day, times);
    addText(bags.userAgent, event.userAgent, times);
    addText(bags.browser, event.browser, times);
    addText(bags.os, event.os, times);
    addText(bags.device, event.device, times);
    addText(bags.country, event.country, times);
    addText(bags.language, event.language, times);
    addText(bags.productType, event.productType, times);
    addText(bags.productName, event.productName, times);
    addText(bags.login, event.userKey, times);
    bags.hour.add(hourOf(event), times);
    if (event.departureDate !== undefined) bags.leadDays.add(dayNumber(event.departureDate) - day, times);
  }

  private addAttributes(attributes: Record<string, string>, day: number): void {
    for (const [name, values] of Object.entries(attributes))
      for (const value of valuesOf(values))
        this.addSighted(this.bags.attribute, `${name.replaceAll('=', '%3D')}=${value}`, day, 1);
  }

  /** Counts a token and its sighting, and returns its hash. */
  private addSighted(bag: KeyCounts, token: string, day: number, times: number): number {
    const hash = bag.addText(token, times);
    this.bags.sighting.add(sightingOfHash(hash, day), times);
    return hash;
  }
}
