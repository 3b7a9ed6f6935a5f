import { travellerIdsFrom } from '../linking/clustering/travellers.js';
import type { Changes } from '../linking/decisions.js';

/** From a time of decision on, a cookie had this id. It is empty where the cookie had expired, or the id was erased. */
export type Span = [travellerId: string, from: number];

/** Which traveller id each cookie had when. */
export class History {
  /** By cookie, oldest first. */
  readonly spans = new Map<string, Span[]>();
  private latest = 0;

  /** A time that is later than every decision so far, even if the clock has been set back. */
  tick(now: number): number {
    return (this.latest = Math.max(now, this.latest + 1));
  }

  restore(cookieId: string, spans: Span[]): void {
    this.spans.set(cookieId, spans);
    for (const [, from] of spans) this.latest = Math.max(this.latest, from);
  }

  /** Empty if it had none. */
  idAt(cookieId: string, time: number): string {
    return this.spans.get(cookieId)?.findLast(([, from]) => from <= time)?.[0] ?? '';
  }

  note({ memberships, removed }: Changes, now: number): void {
    const at = this.tick(now);
    const moves = [...removed.map((cookieId) => ({ cookieId, travellerId: '' })), ...memberships];
    for (const { cookieId, travellerId } of moves) {
      if (this.idAt(cookieId, at) !== travellerId)
        this.spans.set(cookieId, [...(this.spans.get(cookieId) ?? []), [travellerId, at]]);
    }
  }

  /** Drops these cookies, and the traveller ids that were made from theirs. */
  erase(cookieIds: readonly string[]): void {
    if (cookieIds.length === 0) return;
    for (const cookieId of cookieIds) this.spans.delete(cookieId);
    const retired = new Set(cookieIds.flatMap(travellerIdsFrom));
    for (const spans of this.spans.values()) for (const span of spans) if (retired.has(span[0])) span[0] = '';
  }

  /** Drops the cookies that had expired by then. */
  dropExpired(time: number): void {
    for (const [cookieId, spans] of this.spans) {
      const [travellerId, from] = spans[spans.length - 1];
      if (travellerId === '' && from <= time) this.spans.delete(cookieId);
    }
  }
}
