import { travellerIdsFrom } from '../linking/clustering/travellers.js';
import type { Changes } from '../linking/decisions.js';
import { LargeSet } from '../support/large-set.js';

/** From a time of decision on, a cookie had this id. It is empty where the cookie had expired, or the id was erased. */
export type Span = readonly [travellerId: string, from: number];

/** The same as users get it. Times are in milliseconds since the epoch, and `validTo` is null for the id in force. */
export interface Validity {
  travellerId: string;
  validFrom: number;
  validTo: number | null;
}

/** A cookie keeps its latest so many ids, so that its record stays small however often it moves. */
const MOST_SPANS = 256;

export function validitiesOf(spans: readonly Span[]): Validity[] {
  return spans.flatMap(([travellerId, validFrom], at) =>
    travellerId === '' ? [] : { travellerId, validFrom, validTo: spans[at + 1]?.[1] ?? null },
  );
}

export function spansOf(validities: readonly Validity[]): Span[] {
  return validities.flatMap(({ travellerId, validFrom, validTo }, at): Span[] =>
    validTo === null || validTo === validities[at + 1]?.validFrom
      ? [[travellerId, validFrom]]
      : [
          [travellerId, validFrom],
          ['', validTo],
        ],
  );
}

/** The spans after a decision. Each starts later than the one before, even if the clock has been set back. */
export function withId(spans: readonly Span[], travellerId: string, now: number): readonly Span[] {
  const [before, from] = spans.at(-1) ?? ['', -Infinity];
  return before === travellerId
    ? spans
    : [...spans.slice(1 - MOST_SPANS), [travellerId, Math.max(now, from + 1)]];
}

/** The traveller ids that are erased with these cookies. */
export function retiredBy(cookieIds: readonly string[]): LargeSet<string> {
  const retired = new LargeSet<string>();
  for (const cookieId of cookieIds) for (const id of travellerIdsFrom(cookieId)) retired.add(id);
  return retired;
}

/** The same spans, if they have none of these ids. */
export function withoutIds(spans: readonly Span[], retired: LargeSet<string>): readonly Span[] {
  if (!spans.some(([id]) => retired.has(id))) return spans;
  return spans.map(([id, from]) => [retired.has(id) ? '' : id, from]);
}

/** Which traveller id each cookie had when. */
export class History {
  /** By cookie, oldest first. */
  readonly spans = new Map<string, readonly Span[]>();
  private latest = 0;

  /** A time that is later than every decision so far. */
  tick(now: number): number {
    return (this.latest = Math.max(now, this.latest + 1));
  }

  of(cookieId: string): readonly Span[] {
    return this.spans.get(cookieId) ?? [];
  }

  restore(cookieId: string, spans: readonly Span[]): void {
    this.spans.set(cookieId, spans);
    for (const [, from] of spans) this.latest = Math.max(this.latest, from);
  }

  /** Empty if it had none. */
  idAt(cookieId: string, time: number): string {
    return this.of(cookieId).findLast(([, from]) => from <= time)?.[0] ?? '';
  }

  note({ memberships, removed }: Pick<Changes, 'memberships' | 'removed'>, now: number): void {
    const at = this.tick(now);
    const moves = [...removed.map((cookieId) => ({ cookieId, travellerId: '' })), ...memberships];
    for (const { cookieId, travellerId } of moves) {
      const spans = withId(this.of(cookieId), travellerId, at);
      if (spans.length > 0) this.spans.set(cookieId, spans);
    }
  }

  /** Drops these cookies, and the traveller ids that were made from theirs. */
  erase(cookieIds: readonly string[]): void {
    if (cookieIds.length === 0) return;
    for (const cookieId of cookieIds) this.spans.delete(cookieId);
    const retired = retiredBy(cookieIds);
    for (const [cookieId, spans] of this.spans) this.spans.set(cookieId, withoutIds(spans, retired));
  }

  /** Drops the cookies that had expired by then. */
  dropExpired(time: number): void {
    for (const [cookieId, spans] of this.spans) {
      const [travellerId, from] = spans[spans.length - 1];
      if (travellerId === '' && from <= time) this.spans.delete(cookieId);
    }
  }
}
