// A repeated event may be read by another thread than its first copy. So each thread lists the ids that it has
// read, one thread judges the lists in the file's order, and only then are the events applied.
import { hashText } from '../support/hash.js';
import type { ClickEvent } from '../input/events/event.js';
import type { Outcome } from '../input/sources/outcome.js';
import { isRepeatedHash } from '../profiles/apply.js';

/** The cookie and the hashed id of each event that has an id. It can be posted between threads. */
export interface EventIds {
  cookieIds: string[];
  hashes: number[];
}

export function eventsWithIds(outcomes: readonly Outcome[]): ClickEvent[] {
  const events: ClickEvent[] = [];
  for (const outcome of outcomes)
    if (outcome.kind === 'event' && outcome.event.eventId !== undefined) events.push(outcome.event);
  return events;
}

export function eventIdsOf(outcomes: readonly Outcome[]): EventIds {
  const events = eventsWithIds(outcomes);
  return {
    cookieIds: events.map(({ cookieId }) => cookieId),
    hashes: events.map(({ eventId }) => hashText(eventId as string)),
  };
}

/** The latest event ids of every cookie in a run. */
export class Repeats {
  /** How many repeats have been found. */
  count: number = 0;
  private readonly latest = new Map<string, number[]>();

  /** `earlier` gives the ids that a cookie had before this run. */
  constructor(private readonly earlier?: (cookieId: string) => number[] | undefined) {}

  /** Undefined if this run has met no id of the cookie. */
  idsOf(cookieId: string): number[] | undefined {
    return this.latest.get(cookieId);
  }

  forget(cookieId: string): void {
    this.latest.set(cookieId, []);
  }

  /** The places of the repeats in the list. */
  find({ cookieIds, hashes }: EventIds): number[] {
    const places: number[] = [];
    cookieIds.forEach((cookieId, at) => {
      let latest = this.latest.get(cookieId);
      if (latest === undefined) this.latest.set(cookieId, (latest = this.earlier?.(cookieId) ?? []));
      if (isRepeatedHash(latest, hashes[at])) places.push(at);
    });
    this.count += places.length;
    return places;
  }
}
