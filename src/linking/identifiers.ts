import { identifierType } from '../profiles/identifiers.js';
import { type IdentifierRule, identifierRules } from '../settings/identifier-types.js';
import { Ints, type RowSet } from '../support/flat/columns.js';
import type { Cookie, Cookies } from './cookies.js';

/** Why a value proves nothing: it is on more cookies than its type allows, or on cookies with different logins. */
export const IDENTIFIER_FAULTS = ['too_many_cookies', 'different_logins'] as const;
export type IdentifierFault = (typeof IDENTIFIER_FAULTS)[number];

/** Which of the cookies that share an identifier it proves to be one person. */
export class Identifiers {
  readonly distrusted: Record<IdentifierFault, number> = { too_many_cookies: 0, different_logins: 0 };
  readonly ruleOf: (type: string) => IdentifierRule;
  /** By identifier: 0, or one more than its fault's place among the kinds. */
  private readonly faults = new Ints();
  /** By type: how often a shared value is right, for the types that training found to be proof. */
  private learnt: Readonly<Record<string, number>> = {};

  constructor(
    private readonly cookies: Cookies,
    types: readonly string[] | undefined,
  ) {
    this.ruleOf = identifierRules(types);
  }

  useLearnt(learnt: Readonly<Record<string, number>> = {}, touched: RowSet): void {
    const { identifiers } = this.cookies;
    this.learnt = learnt;
    for (const value of identifiers.all())
      if (identifiers.count(value) > 1)
        for (const cookie of identifiers.holdersOf(value)) touched.add(cookie);
  }

  /** Call it when a cookie's shortlist has changed, with the identifiers that it had. */
  note(cookie: Cookie, before: readonly number[], touched: RowSet): void {
    for (const value of new Set(before.concat(this.cookies.identifiers.allOf(cookie))))
      this.review(value, touched);
  }

  /** The other cookies that an identifier proves to be this one's person. The relation is symmetric. */
  proven(cookie: Cookie): Cookie[] {
    const { identifiers, isLinkable } = this.cookies;
    if (identifiers.of(cookie) === 0) return [];
    const holders = identifiers
      .allOf(cookie)
      .flatMap((value) =>
        identifiers.count(value) > 1 && this.certaintyOf(value) > 0 ? identifiers.holdersOf(value) : [],
      );
    return holders.filter(
      (other) => other !== cookie && isLinkable(other) && this.certainty(cookie, other) > 0,
    );
  }

  /** How sure the best identifier that the two share makes it, or 0. */
  certainty(cookie: Cookie, other: Cookie): number {
    const theirs = this.soleValuesOf(other);
    const shared = this.soleValuesOf(cookie).filter((value) => theirs.includes(value));
    return Math.max(0, ...shared.map((value) => this.certaintyOf(value)));
  }

  /** A cookie with two values of one type has opened somebody else's link, or is shared, so neither proves anything. */
  soleValuesOf(cookie: Cookie): number[] {
    const values = this.cookies.identifiers.allOf(cookie);
    const types = values.map((value) => this.typeOf(value));
    return values.filter((_, at) => types.indexOf(types[at]) === types.lastIndexOf(types[at]));
  }

  typeOf(value: number): string {
    return identifierType(this.cookies.identifiers.text(value));
  }

  private certaintyOf(value: number): number {
    const type = this.typeOf(value);
    const { role } = this.ruleOf(type);
    if (role === 'evidence' || this.faults.get(value) !== 0) return 0;
    return role === 'proof' ? 1 : Object.hasOwn(this.learnt, type) ? this.learnt[type] : 0;
  }

  private review(value: number, touched: RowSet): void {
    const { identifiers, logins } = this.cookies;
    const count = identifiers.count(value);
    const mostCookies = count === 0 ? 0 : this.ruleOf(this.typeOf(value)).mostCookies;
    const holders = count <= mostCookies + 1 ? identifiers.holdersOf(value) : [];
    for (const cookie of holders) touched.add(cookie);
    const loginCount = new Set(holders.map((cookie) => logins.of(cookie)).filter(Boolean)).size;
    const fault = count > mostCookies ? 'too_many_cookies' : loginCount > 1 ? 'different_logins' : undefined;
    const before = this.faults.get(value);
    if (before > 0) this.distrusted[IDENTIFIER_FAULTS[before - 1]]--;
    if (fault) this.distrusted[fault]++;
    this.faults.set(value, fault ? IDENTIFIER_FAULTS.indexOf(fault) + 1 : 0);
  }
}
