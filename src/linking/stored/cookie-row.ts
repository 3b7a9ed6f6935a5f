import type { Candidate, SetAsideReason, Shortlist } from '../../matching/scorer.js';
import type { CrowdKind } from '../crowds/screen.js';
import type { Roster } from './rosters.js';
import type { Codec } from './tables.js';

/** Sums of scores are kept in whole units, so that taking a score out undoes putting it in. */
export const SCORE_UNITS = 1e9;

/** A shortlist, less its id and its candidates. */
export type Facts = Omit<Shortlist, 'cookieId' | 'candidates'>;

/** As much of a shortlist's stamp as publishing and reviewing need. */
export interface Origin {
  verified: boolean;
  lastSeen?: number;
  changedAt?: number;
  dueAt?: number;
  scoredAt?: number;
}

type Nullable<Values extends unknown[]> = { [At in keyof Values]: Values[At] | null };
type FactsLine = [number, number, number, ...Nullable<[string, SetAsideReason, string[], number]>];
type HeadLine = [FactsLine | null, number, number, number, CrowdKind | null, number];
type ListLine = [[string, number, number][], ...Nullable<[number, number, number, number, number]>];

/** A lister as a member of a roster: who lists the cookie, and what it says of it. */
export function listerText(listerId: string, { score, events }: Candidate): string {
  return `${score} ${events} ${listerId}`;
}

export function parseLister(text: string): Candidate {
  const first = text.indexOf(' ');
  const second = text.indexOf(' ', first + 1);
  return {
    cookieId: text.slice(second + 1),
    score: Number(text.slice(0, first)),
    events: Number(text.slice(first + 1, second)),
  };
}

function factsOf([events, firstSeen, lastSeen, login, setAside, identifiers, look]: FactsLine): Facts {
  return {
    events,
    firstSeen,
    lastSeen,
    login: login ?? undefined,
    setAside: setAside ?? undefined,
    identifiers: identifiers ?? undefined,
    look: look ?? undefined,
  };
}

export function factsLine({
  events,
  firstSeen,
  lastSeen,
  login,
  setAside,
  identifiers,
  look,
}: Facts): FactsLine {
  return [events, firstSeen, lastSeen, login ?? null, setAside ?? null, identifiers ?? null, look ?? null];
}

/**
 * A cookie's shortlist, and the cookies that list it. It is three lines of JSON, since most rows are loaded for
 * the first alone. As a roster, it is that of its listers.
 */
export class CookieRow implements Roster {
  /** Undefined if it has no shortlist. */
  facts: Facts | undefined;
  /** The sum of its own scores. */
  ownSum: number = 0;
  count: number = 0;
  /** The sum of its listers' scores, in `SCORE_UNITS`. */
  listedSum: number = 0;
  /** The crowd under which the totals count it. */
  countedAs: CrowdKind | undefined;
  /** Whether it had a shortlist and lost it. This is known only while others still list it. */
  hasLeft: boolean = false;
  private readonly lines: string[];
  private parsedList: { candidates: Candidate[]; origin?: Origin } | undefined;
  private parsedListers: string[] | undefined;

  constructor(text: string = '[null,0,0,0,null,0]\n[[]]\n[]') {
    this.lines = text.split('\n');
    const [facts, ownSum, count, listedSum, countedAs, hasLeft] = JSON.parse(this.lines[0]) as HeadLine;
    this.facts = facts ? factsOf(facts) : undefined;
    this.ownSum = ownSum;
    this.count = count;
    this.listedSum = listedSum;
    this.countedAs = countedAs ?? undefined;
    this.hasLeft = hasLeft === 1;
  }

  get list(): { candidates: Candidate[]; origin?: Origin } {
    if (this.parsedList) return this.parsedList;
    const [listed, verified, lastSeen, changedAt, dueAt, scoredAt] = JSON.parse(this.lines[1]) as ListLine;
    const candidates = listed.map(([cookieId, events, score]) => ({ cookieId, events, score }));
    const times = {
      lastSeen: lastSeen ?? undefined,
      changedAt: changedAt ?? undefined,
      dueAt: dueAt ?? undefined,
      scoredAt: scoredAt ?? undefined,
    };
    return (this.parsedList = { candidates, origin: this.facts && { verified: verified === 1, ...times } });
  }

  set list(list: { candidates: Candidate[]; origin?: Origin }) {
    const { candidates, origin } = (this.parsedList = list);
    const listed = candidates.map(({ cookieId, events, score }) => [cookieId, events, score]);
    const rest = origin
      ? [Number(origin.verified), origin.lastSeen, origin.changedAt, origin.dueAt, origin.scoredAt]
      : [];
    this.lines[1] = JSON.stringify([listed, ...rest]);
  }

  get first(): string[] {
    return (this.parsedListers ??= JSON.parse(this.lines[2]) as string[]);
  }

  toText(): string | undefined {
    const { facts, ownSum, count, listedSum, countedAs, hasLeft, lines, parsedListers } = this;
    if (facts === undefined && count === 0) return undefined;
    const head = [facts && factsLine(facts), ownSum, count, listedSum, countedAs, Number(hasLeft)];
    return `${JSON.stringify(head)}\n${lines[1]}\n${parsedListers ? JSON.stringify(parsedListers) : lines[2]}`;
  }
}

export const cookieCodec: Codec<CookieRow> = {
  decode: (text) => new CookieRow(text),
  encode: (row) => row.toText(),
};
