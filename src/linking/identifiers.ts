import { identifierType } from '../profiles/identifiers.js';
import { type IdentifierRule, identifierRules } from '../settings/identifier-types.js';
import type { Cookie } from './graph.js';

/** Why a value proves nothing: it is on more cookies than its type allows, or on cookies with different logins. */
export const IDENTIFIER_FAULTS = ['too_many_cookies', 'different_logins'] as const;
export type IdentifierFault = (typeof IDENTIFIER_FAULTS)[number];

/** Which cookies hold each identifier, and which of them that proves to be one person. */
export class Identifiers {
  readonly holders = new Map<string, Set<Cookie>>();
  readonly ruleOf: (type: string) => IdentifierRule;
  private readonly faults = new Map<string, IdentifierFault>();
  /** By type: how often a shared value is right, for the types that training found to be proof. */
  private learnt: Readonly<Record<string, number>> = {};

  constructor(types: readonly string[] | undefined) {
    this.ruleOf = identifierRules(types);
  }

  get distrusted(): Record<IdentifierFault, number> {
    const counts = { too_many_cookies: 0, different_logins: 0 };
    for (const fault of this.faults.values()) counts[fault]++;
    return counts;
  }

  useLearnt(learnt: Readonly<Record<string, number>> = {}, touched: Set<Cookie>): void {
    this.learnt = learnt;
    for (const cookies of this.holders.values())
      if (cookies.size > 1) for (const cookie of cookies) touched.add(cookie);
  }

  /** Call it when a cookie's shortlist has changed, with the identifiers that it had. */
  note(cookie: Cookie, before: readonly string[] = [], touched?: Set<Cookie>): void {
    const now = (cookie.linkable && cookie.shortlist?.identifiers) || [];
    for (const token of before) this.holders.get(token)?.delete(cookie);
    for (const token of now)
      this.holders.set(token, (this.holders.get(token) ?? new Set<Cookie>()).add(cookie));
    for (const token of [...before, ...now]) this.review(token, touched);
  }

  /** The other cookies that an identifier proves to be this one's person. The relation is symmetric. */
  proven(cookie: Cookie): Cookie[] {
    const tokens = cookie.shortlist?.identifiers ?? [];
    const holders = tokens.flatMap((token) =>
      this.certaintyOf(token) > 0 ? [...(this.holders.get(token) ?? [])] : [],
    );
    return holders.filter((other) => other !== cookie && this.certainty(cookie, other) > 0);
  }

  /** How sure the best identifier that the two share makes it, or 0. */
  certainty(cookie: Cookie, other: Cookie): number {
    const shared = soleValuesOf(cookie).filter((token) => soleValuesOf(other).includes(token));
    return Math.max(0, ...shared.map((token) => this.certaintyOf(token)));
  }

  private certaintyOf(token: string): number {
    const type = identifierType(token);
    const { role } = this.ruleOf(type);
    if (role === 'evidence' || this.faults.has(token)) return 0;
    return role === 'proof' ? 1 : Object.hasOwn(this.learnt, type) ? this.learnt[type] : 0;
  }

  private review(token: string, touched: Set<Cookie> | undefined): void {
    const cookies = this.holders.get(token) ?? new Set<Cookie>();
    const { mostCookies } = this.ruleOf(identifierType(token));
    if (cookies.size === 0) this.holders.delete(token);
    if (cookies.size <= mostCookies + 1) for (const cookie of cookies) touched?.add(cookie);
    if (cookies.size > mostCookies) this.faults.set(token, 'too_many_cookies');
    else if (new Set([...cookies].flatMap(({ login }) => login ?? [])).size > 1)
      this.faults.set(token, 'different_logins');
    else this.faults.delete(token);
  }
}

/** A cookie with two values of one type has opened somebody else's link, or is shared, so neither proves anything. */
export function soleValuesOf({ linkable, shortlist }: Cookie): string[] {
  const tokens = (linkable && shortlist?.identifiers) || [];
  const types = tokens.map(identifierType);
  return tokens.filter((_, at) => types.indexOf(types[at]) === types.lastIndexOf(types[at]));
}
