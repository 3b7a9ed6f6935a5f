import { travellerIdsFrom } from '../linking/clustering/travellers.js';
import type { Changes } from '../linking/decisions.js';
import { IntLists } from '../support/flat/int-lists.js';
import { Names } from '../support/flat/names.js';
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

/** A span is kept as the number of its id, and the two halves of its time. */
const WORDS = 3;
const time64 = new Float64Array(1);
const halves = new Int32Array(time64.buffer);

/** Which traveller id each cookie had when. */
export class History {
  /** By cookie, oldest first. */
  private readonly spans = new IntLists();
  private latest = 0;

  /** Others may number their cookies and traveller ids with the same names. */
  constructor(
    private readonly cookies: Names = new Names(),
    private readonly ids: Names = new Names(),
  ) {}

  /** A time that is later than every decision so far. */
  tick(now: number): number {
    return (this.latest = Math.max(now, this.latest + 1));
  }

  of(cookieId: string): readonly Span[] {
    const words = this.spans.of(this.cookies.find(cookieId));
    const spans: Span[] = [];
    for (let at = 0; at < words.length; at += WORDS) {
      [halves[0], halves[1]] = [words[at + 1], words[at + 2]];
      spans.push([this.ids.textIfAny(words[at]) ?? '', time64[0]]);
    }
    return spans;
  }

  *cookieIds(): Generator<string> {
    for (let cookie = 1; cookie < this.cookies.end; cookie++)
      if (this.spans.length(cookie) > 0) yield this.cookies.text(cookie);
  }

  /** With no spans, the cookie is dropped. */
  set(cookieId: string, spans: readonly Span[]): void {
    const cookie = spans.length > 0 ? this.cookies.hold(cookieId) : this.cookies.find(cookieId);
    const before = this.spans.of(cookie);
    const words: number[] = [];
    for (const [travellerId, from] of spans) {
      time64[0] = from;
      words.push(this.ids.hold(travellerId || undefined), halves[0], halves[1]);
      this.latest = Math.max(this.latest, from);
    }
    this.spans.set(cookie, words);
    for (let at = 0; at < before.length; at += WORDS) this.ids.release(before[at]);
    if (before.length > 0) this.cookies.release(cookie);
  }

  /** The cookies that have had any of these ids. */
  naming(travellerIds: Iterable<string>): string[] {
    const wanted = new Set<number>();
    for (const travellerId of travellerIds) wanted.add(this.ids.find(travellerId));
    wanted.delete(0);
    const cookieIds: string[] = [];
    const isWanted = (word: number, at: number): boolean => at % WORDS === 0 && wanted.has(word);
    for (let cookie = 1; wanted.size > 0 && cookie < this.cookies.end; cookie++)
      if (this.spans.of(cookie).some(isWanted)) cookieIds.push(this.cookies.text(cookie));
    return cookieIds;
  }

  /** Empty if it had none. */
  idAt(cookieId: string, time: number): string {
    return this.of(cookieId).findLast(([, from]) => from <= time)?.[0] ?? '';
  }

  note({ memberships, removed }: Pick<Changes, 'memberships' | 'removed'>, now: number): void {
    const at = this.tick(now);
    const move = (cookieId: string, travellerId: string): void =>
      this.set(cookieId, withId(this.of(cookieId), travellerId, at));
    for (const cookieId of removed) move(cookieId, '');
    for (const { cookieId, travellerId } of memberships) move(cookieId, travellerId);
  }

  /** Drops these cookies, and the traveller ids that were made from theirs. */
  erase(cookieIds: readonly string[]): void {
    for (const cookieId of cookieIds) this.set(cookieId, []);
    const retired = retiredBy(cookieIds);
    for (const cookieId of this.naming(retired)) this.set(cookieId, withoutIds(this.of(cookieId), retired));
  }

  /** Drops the cookies that had expired by then. */
  dropExpired(time: number): void {
    for (let cookie = 1; cookie < this.cookies.end; cookie++) {
      if (this.spans.of(cookie).at(-WORDS) !== 0) continue;
      const cookieId = this.cookies.text(cookie);
      if (this.of(cookieId).every(([, from]) => from <= time)) this.set(cookieId, []);
    }
  }
}
