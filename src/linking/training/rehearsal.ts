import { unitHash } from '../../hash.js';
import { type Range, within } from '../../ml/committee.js';
import { type CurvePoint, type Judged, precisionRecallCurve } from '../../ml/quality.js';
import { Claims, type LoginChances } from '../rescoring/claims.js';
import { byAge, CandidateGraph, type Cookie } from '../graph.js';
import type { Judge } from '../rescoring/judge.js';
import type { Shortlist } from '../../matching/scorer.js';

/** These cookies pose as anonymous, and their logins are the answers. */
type Hidden = ReadonlyMap<Cookie, string>;

export interface Round {
  hidden: Hidden;
  claims: Claims;
}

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
    const lots = labelled.map(({ id }) => unitHash(id));
    const [third, half] = [0.3, 0.5].map((share) => Math.ceil(labelled.length * share));
    this.rounds = [
      // Most new cookies come after the known ones, some long after. The start of the timeline is the mirror of that.
      labelled.slice(-third),
      labelled.slice(-half),
      labelled.slice(0, third),
      labelled.filter((_, at) => lots[at] < 0.3),
    ].map((cookies) => new Map(cookies.map((cookie) => [cookie, cookie.login ?? ''])));
  }

  /**
   * Plays every round. `visit` gets each hidden cookie of the given people. With `judgeLogins`, it also gets
   * the claims of those cookies and of their hidden neighbours.
   */
  play(
    people: Range,
    visit: (cookie: Cookie, login: string, round: Round) => void,
    judgeLogins?: (cookie: Cookie) => LoginChances,
  ): void {
    for (const hidden of this.rounds) {
      hidden.forEach((login, cookie) => {
        this.graph.setLogin(cookie, undefined);
        cookie.person = unitHash(login);
      });
      const players = [...hidden].filter(([cookie]) => within(cookie.person, people));
      const claims = new Claims();
      if (judgeLogins) {
        const near = players.flatMap(([cookie]) => [
          cookie,
          ...this.graph.edges(cookie).map(({ other }) => other),
        ]);
        for (const cookie of new Set(near)) if (hidden.has(cookie)) claims.set(cookie, judgeLogins(cookie));
      }
      for (const [cookie, login] of players) visit(cookie, login, { hidden, claims });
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
    const hiddenCounts = new Map(this.rounds.map((hidden) => [hidden, countByLogin(hidden)]));
    let truePairs = 0;
    const visit = (cookie: Cookie, login: string, { hidden, claims }: Round): void => {
      // A pair of two hidden cookies is met from both sides, so it counts half each time.
      truePairs += graph.withLogin(login).size + ((hiddenCounts.get(hidden)?.get(login) ?? 1) - 1) / 2;
      claims.of(cookie).forEach((probability, claimed) => {
        judged.push({ probability, right: claimed === login, weight: graph.withLogin(claimed).size });
      });
      const chances = judge.anonymousChances(graph, cookie, claims, (other) => hidden.has(other));
      chances.forEach((probability, other) =>
        judged.push({ probability, right: hidden.get(other) === login, weight: 0.5 }),
      );
    };
    this.play(people, visit, (cookie) => judge.loginChances(graph, cookie));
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
