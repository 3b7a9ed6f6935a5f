import { unitHash } from '../hash.js';
import { type Range, within } from '../learning/committee.js';
import { type CurvePoint, type Judged, precisionRecallCurve } from '../learning/quality.js';
import { byAge, CandidateGraph, type Cookie } from '../linking/graph.js';
import type { Judge } from '../linking/judge.js';
import type { LoginChances } from '../linking/rivals.js';
import type { Shortlist } from '../matching/scorer.js';

const RANDOM_ROUNDS = 3;
const HIDDEN_BY_TIME = 0.3;

/** One round of a rehearsal: these cookies pose as anonymous, and their logins are the answers. */
export type Hidden = ReadonlyMap<Cookie, string>;

/**
 * Rehearses live use on labelled cookies. Each round hides some logins, so that the second stage meets
 * what it will meet in use: anonymous cookies among known travellers and other anonymous cookies.
 */
export class Rehearsal {
  readonly graph: CandidateGraph;
  private readonly rounds: Hidden[];

  constructor(shortlists: Iterable<Shortlist>, maxLoginCookies: number) {
    const graph = (this.graph = new CandidateGraph(maxLoginCookies));
    for (const shortlist of shortlists) graph.replace(graph.ensure(shortlist.cookieId), shortlist);
    const labelled = [...graph.all()].filter((cookie) => graph.knownLogin(cookie) !== undefined).sort(byAge);
    const lots = labelled.map(({ id }) => Math.floor(unitHash(id) * RANDOM_ROUNDS));
    const newest = Math.ceil(labelled.length * HIDDEN_BY_TIME);
    this.rounds = [
      // New cookies come after the known ones, so the ends of the timeline are rehearsed too.
      labelled.slice(-newest),
      labelled.slice(0, newest),
      ...Array.from({ length: RANDOM_ROUNDS }, (_, lot) => labelled.filter((_, at) => lots[at] === lot)),
    ].map((cookies) => new Map(cookies.map((cookie) => [cookie, cookie.login ?? ''])));
  }

  /** Plays every round. `visit` gets each hidden cookie of the given people. */
  play(people: Range, visit: (cookie: Cookie, login: string, hidden: Hidden) => void): void {
    for (const hidden of this.rounds) {
      hidden.forEach((login, cookie) => {
        this.graph.setLogin(cookie, undefined);
        cookie.person = unitHash(login);
      });
      hidden.forEach((login, cookie) => {
        if (within(cookie.person, people)) visit(cookie, login, hidden);
      });
      hidden.forEach((login, cookie) => {
        this.graph.setLogin(cookie, login);
        cookie.person = NaN;
      });
    }
  }

  /** Precision and recall over the pairs with a hidden cookie. True pairs that were never candidates are misses. */
  curve(judge: Judge, people: Range): CurvePoint[] {
    const { graph } = this;
    const judged: Judged[] = [];
    const chancesOf = byRound((cookie) => judge.loginChances(graph, cookie));
    const hiddenCounts = new Map(this.rounds.map((hidden) => [hidden, countByLogin(hidden)]));
    let truePairs = 0;
    this.play(people, (cookie, login, hidden) => {
      // A pair of two hidden cookies is met from both sides, so it counts half each time.
      truePairs += graph.withLogin(login).size + ((hiddenCounts.get(hidden)?.get(login) ?? 1) - 1) / 2;
      chancesOf(cookie, hidden).forEach((probability, claimed) => {
        judged.push({ probability, right: claimed === login, weight: graph.withLogin(claimed).size });
      });
      const chances = judge.anonymousChances(
        graph,
        cookie,
        (one) => chancesOf(one, hidden),
        (other) => hidden.has(other),
      );
      chances.forEach((probability, other) =>
        judged.push({ probability, right: hidden.get(other) === login, weight: 0.5 }),
      );
    });
    return precisionRecallCurve(judged, truePairs).map((point) => ({
      ...point,
      recall: Math.min(point.recall, 1),
      f1: Math.min(point.f1, 1),
    }));
  }
}

function countByLogin(hidden: Hidden): Map<string, number> {
  const counts = new Map<string, number>();
  for (const login of hidden.values()) counts.set(login, (counts.get(login) ?? 0) + 1);
  return counts;
}

/** Remembers each cookie's chances for the length of a round. */
export function byRound(
  judge: (cookie: Cookie) => LoginChances,
): (cookie: Cookie, hidden: Hidden) => LoginChances {
  let round: Hidden | undefined;
  const known = new Map<Cookie, LoginChances>();
  return (cookie, hidden) => {
    if (hidden !== round) known.clear();
    round = hidden;
    const chances = known.get(cookie) ?? judge(cookie);
    known.set(cookie, chances);
    return chances;
  };
}
