import type { Outcome } from '../input/sources/outcome.js';
import { deliveryOf } from '../profiles/apply.js';
import { admit, type ConsentTimes, isRefused, noConsentTimes, statesConsent } from '../profiles/consent.js';

/** What a part of the input said of consent. It can be posted between threads. */
export interface ConsentFindings {
  /** The cookies that refused for good. */
  final: Set<string>;
  times: Map<string, ConsentTimes>;
}

/** What a cookie had answered before this run, if anything. */
export type EarlierConsent = (cookieId: string) => ConsentTimes | undefined;

/** Applies the consent rules to outcomes in their order. */
export class Consents {
  readonly findings: ConsentFindings = { final: new Set(), times: new Map() };
  /** Whether there has been a refusal that a grant can undo. What comes of that hangs on the order of records. */
  isOrderNeeded: boolean = false;

  private readonly askedAbout = new Set<string>();

  constructor(private readonly earlier?: EarlierConsent) {}

  /** The outcomes that count, once all that came before them is erased for the cookies in `erased`. */
  filter<One extends Outcome>(outcomes: readonly One[]): { admitted: One[]; erased: string[] } {
    const { final, times } = this.findings;
    const admitted: One[] = [];
    const erasedAt = new Map<string, number>();
    for (const outcome of outcomes) {
      if (outcome.kind !== 'event' && outcome.kind !== 'identify') continue;
      const { cookieId, content, refusesConsent } = deliveryOf(outcome);
      if (refusesConsent) {
        final.add(cookieId);
        continue;
      }
      if (this.earlier && !this.askedAbout.has(cookieId)) {
        this.askedAbout.add(cookieId);
        const before = this.earlier(cookieId);
        if (before) times.set(cookieId, { refusedAt: before.refusedAt, grantedAt: before.grantedAt });
      }
      let own = times.size > 0 ? times.get(cookieId) : undefined;
      if (own === undefined && statesConsent(content)) times.set(cookieId, (own = noConsentTimes()));
      const admission = own ? admit(own, content) : 'admit';
      if (admission === 'admit') admitted.push(outcome);
      else this.isOrderNeeded = true;
      if (admission === 'erase') erasedAt.set(cookieId, admitted.length);
    }
    if (erasedAt.size === 0) return { admitted, erased: [] };
    const isLater = (outcome: Outcome, at: number): boolean =>
      (outcome.kind === 'event' || outcome.kind === 'identify') &&
      at >= (erasedAt.get(deliveryOf(outcome).cookieId) ?? 0);
    return { admitted: admitted.filter(isLater), erased: [...erasedAt.keys()] };
  }
}

/** The cookies whose refusal stands after all parts, and those that have granted consent since theirs. */
export function refusersOf(parts: ConsentFindings[]): { refused: Set<string>; returned: Set<string> } {
  const refused = new Set(parts.flatMap(({ final }) => [...final]));
  const returned = new Set<string>();
  for (const { times } of parts) {
    for (const [cookieId, { refusedAt }] of times) {
      if (refusedAt === -Infinity) continue;
      const grantedAt = Math.max(...parts.map((part) => part.times.get(cookieId)?.grantedAt ?? -Infinity));
      (isRefused({ refusedAt, grantedAt }) ? refused : returned).add(cookieId);
    }
  }
  for (const cookieId of refused) returned.delete(cookieId);
  return { refused, returned };
}
