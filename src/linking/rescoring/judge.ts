import { Committee, eitherPerson } from '../../support/ml/committee.js';
import { logit, sigmoid } from '../../support/ml/forest.js';
import type { LinkingModel, RivalsPart } from '../part.js';
import { anonymousRivals, anonymousRow, anonymousSupport } from './anonymous-rivals.js';
import type { Claims, LoginChances } from './claims.js';
import { byAge, type CandidateGraph, type Cookie } from '../graph.js';
import { eachLoginRow } from './login-rivals.js';

const NEGLIGIBLE = 0.002;

/** Turns the scores around an anonymous cookie into final probabilities. */
export interface Judge {
  loginChances(graph: CandidateGraph, cookie: Cookie): LoginChances;
  anonymousChances(
    graph: CandidateGraph,
    cookie: Cookie,
    claims: Claims,
    wanted: (other: Cookie) => boolean,
  ): Map<Cookie, number>;
}

/**
 * Having no rival speaks for a pair only where most people's other cookies are in the pool. In a pool smaller
 * than the model knew they may not be, so there it may raise the odds by this factor at most. It moves in
 * steps, as each change means judging the whole pool again.
 */
export function mostLiftIn(poolSize: number, model: LinkingModel): number {
  const shortfall = model.trainedOn.cookies / poolSize;
  return shortfall > 32 ? 1 : shortfall > 8 ? 2 : shortfall > 2 ? 4 : Infinity;
}

function bounded(logOdds: number, support: number, mostLift: number): number {
  return sigmoid(Math.min(logOdds, logit(support) + Math.log(mostLift)));
}

export function judgeLogins(
  committee: Committee,
  graph: CandidateGraph,
  cookie: Cookie,
  mostLift: number = Infinity,
): LoginChances {
  const chances = new Map<string, number>();
  let total = 0;
  eachLoginRow(graph, cookie, (login, row, support) => {
    const chance = bounded(committee.logOdds(row, cookie.person), support, mostLift);
    if (chance >= NEGLIGIBLE) chances.set(login, chance);
    total += chance;
  });
  // A cookie has one login at most, so its chances can't add up to more than one.
  if (total > 1) chances.forEach((chance, login) => chances.set(login, chance / total));
  return chances;
}

const compiled = new WeakMap<object, Committee>();

function committeeOf(members: RivalsPart['login']): Committee {
  const committee = compiled.get(members) ?? new Committee(members);
  compiled.set(members, committee);
  return committee;
}

export function rivalJudge(part: RivalsPart, poolLift: number = Infinity): Judge {
  const mostLift = Math.min(part.mostLift ?? Infinity, poolLift);
  const login = committeeOf(part.login);
  const anonymous = committeeOf(part.anonymous);
  return {
    loginChances: (graph, cookie) => judgeLogins(login, graph, cookie, mostLift),
    anonymousChances(graph, cookie, claims, wanted) {
      const chances = new Map<Cookie, number>();
      for (const other of anonymousRivals(graph, cookie, claims)) {
        if (!wanted(other)) continue;
        // Always from the older side, so that even the rounding is the same from both.
        const [a, b] = byAge(cookie, other) < 0 ? [cookie, other] : [other, cookie];
        const row = anonymousRow(graph, [a, b], [claims.of(a), claims.of(b)]);
        chances.set(
          other,
          bounded(anonymous.logOdds(row, eitherPerson(a.person, b.person)), anonymousSupport(row), mostLift),
        );
      }
      return chances;
    },
  };
}

/** The paper knows no rivals: a pair's score stands as it is, and a login is as likely as its best cookie. */
const plainJudge: Judge = {
  loginChances(graph, cookie) {
    const chances = new Map<string, number>();
    for (const { other, score } of graph.edges(cookie)) {
      const login = graph.knownLogin(other);
      if (login !== undefined && !chances.has(login)) chances.set(login, score);
    }
    return chances;
  },
  anonymousChances(graph, cookie, _, wanted) {
    const edges = graph
      .edges(cookie)
      .filter(({ other }) => graph.knownLogin(other) === undefined && wanted(other));
    return new Map(edges.map(({ other, score }) => [other, score]));
  },
};

export function judgeOf(model: LinkingModel, poolLift: number = Infinity): Judge {
  return model.rivals ? rivalJudge(model.rivals, poolLift) : plainJudge;
}
