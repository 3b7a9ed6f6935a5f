import type { ClickEvent } from '../input/events/event.js';
import { unitHash } from '../support/hash.js';
import { repeatsAmong } from '../profiles/apply.js';
import { addEvents, capProfile, emptyProfile, type Profile } from '../profiles/profile.js';

export interface Label {
  cookieId: string;
  userKey: string;
  /** The event time from which it was known. A label without one was known all along. */
  since?: number;
}

/** A cookie whose owner is known. Neither its events nor its profile hold the login. */
export interface KnownCookie {
  profile: Profile;
  login: string;
  since: number;
  /** In time order. */
  events: ClickEvent[];
}

export interface SampleFacts {
  /** In the input. */
  events: number;
  labelledCookies: number;
  /** Cookies with several logins, which have no one right answer. */
  sharedDevices: number;
  sampledEvents: number;
  sampledCookies: number;
  sampledPeople: number;
}

export interface Sample {
  /** In order of first event. */
  cookies: KnownCookie[];
  facts: SampleFacts;
  /** A much larger sample, if the input has one. Only the default method is quick enough for it. */
  wide?: KnownCookie[];
}

const MOST_EVENTS = 1_500_000;

export function profileOf(events: readonly ClickEvent[]): Profile {
  const profile = emptyProfile(events[0].cookieId);
  addEvents(profile, events);
  capProfile(profile);
  return profile;
}

export function withLogin(profile: Profile, login: string): Profile {
  return { ...profile, bags: { ...profile.bags, login: new Map([[login, 1]]) } };
}

/**
 * Keeps the events of a seeded sample of labelled people, in one pass. Everybody has a place in [0, 1), and
 * the bar drops whenever those below it are too many, so the sample does not depend on the order of events.
 */
export class Sampler {
  private readonly owners = new Map<string, { login: string; since: number; place: number; seen: boolean }>();
  private readonly shared = new Set<string>();
  private readonly kept = new Map<string, { place: number; events: ClickEvent[]; eventIds: number[] }>();
  private bar: number = 1;
  private events: number = 0;
  private keptEvents: number = 0;

  constructor(
    labels: Iterable<Label>,
    private readonly mostCookies: number,
    seed: number,
  ) {
    for (const { cookieId, userKey: login, since = -Infinity } of labels) {
      const owner = this.owners.get(cookieId);
      if (owner === undefined) {
        this.owners.set(cookieId, { login, since, place: 0, seen: false });
      } else if (owner.login === login) owner.since = Math.min(owner.since, since);
      else this.shared.add(cookieId);
    }
    for (const cookieId of this.shared) this.owners.delete(cookieId);
    // A login's hash depends on the secret, so a person is drawn by the first of their cookie ids.
    const places = new Map<string, number>();
    for (const [cookieId, owner] of [...this.owners].sort(([a], [b]) => (a < b ? -1 : 1))) {
      owner.place = places.get(owner.login) ?? unitHash(`${seed}/sample/${cookieId}`);
      places.set(owner.login, owner.place);
    }
  }

  add(event: ClickEvent): void {
    this.events++;
    const owner = this.owners.get(event.cookieId);
    if (owner === undefined) return;
    if (event.consent === false) {
      this.owners.delete(event.cookieId);
      return this.drop(event.cookieId);
    }
    owner.seen = true;
    if (owner.place >= this.bar) return;
    const anonymous = event.userKey === undefined ? event : { ...event, userKey: undefined };
    const kept = this.kept.get(event.cookieId) ?? { place: owner.place, events: [], eventIds: [] };
    this.kept.set(event.cookieId, kept);
    if (repeatsAmong(kept.eventIds)(event)) return;
    kept.events.push(anonymous);
    this.keptEvents++;
    if (this.kept.size > 1.25 * this.mostCookies || this.keptEvents > 1.25 * MOST_EVENTS) this.trim();
  }

  finish(): Sample {
    this.trim();
    const cookies = [...this.owners].flatMap(([cookieId, { login, since }]) => {
      const events = this.kept.get(cookieId)?.events.sort((a, b) => a.timestamp - b.timestamp);
      return events ? { profile: profileOf(events), login, since, events } : [];
    });
    cookies.sort(
      ({ profile: a }, { profile: b }) => a.firstSeen - b.firstSeen || (a.cookieId < b.cookieId ? -1 : 1),
    );
    const facts = {
      events: this.events,
      labelledCookies: [...this.owners.values()].filter(({ seen }) => seen).length,
      sharedDevices: this.shared.size,
      sampledEvents: this.keptEvents,
      sampledCookies: cookies.length,
      sampledPeople: new Set(cookies.map(({ login }) => login)).size,
    };
    return { cookies, facts };
  }

  private trim(): void {
    for (const [cookieId, { place }] of [...this.kept].sort((a, b) => b[1].place - a[1].place)) {
      if (this.kept.size > this.mostCookies || this.keptEvents > MOST_EVENTS) this.bar = place;
      if (place < this.bar) return;
      this.drop(cookieId);
    }
  }

  private drop(cookieId: string): void {
    this.keptEvents -= this.kept.get(cookieId)?.events.length ?? 0;
    this.kept.delete(cookieId);
  }
}
