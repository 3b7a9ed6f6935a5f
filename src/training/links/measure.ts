import { groupAround, type GroupingRules, type Merge } from '../../linking/clustering/grouping.js';
import type { Cookie } from '../../linking/cookies.js';
import { DEFAULT_THRESHOLD } from '../../linking/operating-point.js';
import { Judge, type PeopleModel, type Terms } from '../../linking/people/judge.js';
import type { Range } from '../../support/ml/committee.js';
import { logit, sigmoid } from '../../support/ml/forest.js';
import { type CurvePoint, lowerBound } from '../../support/ml/quality.js';
import { expected } from '../../support/ml/table.js';
import { type Claim, informationIn } from './calibrate.js';
import type { Rehearsal, Round } from './rehearsal.js';

/** Travellers are formed once, down to this probability. Their order of merging gives every higher threshold. */
const WEAKEST = 0.15;

export interface RehearsedLink extends Claim {
  terms: Terms | undefined;
  /** The highest threshold at which it is made: a merge needs those that formed its two groups. */
  threshold: number;
  /** Its weight among the true pairs, if its hidden logins show it to be one. */
  found: number;
}

function mergesAround({ graph, options }: Rehearsal, players: Cookie[], judge: Judge): Merge[] {
  const rules: GroupingRules = {
    maxCookies: options.maxTravellerCookies,
    cookies: graph.cookies,
    knownLogin: (cookie) => graph.knownLogin(cookie),
    ruled: () => [],
    proven: () => [],
    certainty: () => 0,
    siblings: (cookie) => judge.knownGroupOf(cookie),
    likely: (cookie) => judge.likely(cookie, DEFAULT_THRESHOLD),
    probability: (first, second) => judge.probability(first, second),
    threshold: () => WEAKEST,
  };
  const reached = new Set<Cookie>();
  return players.flatMap((player) => {
    if (reached.has(player)) return [];
    const { groups, merges } = groupAround(player, rules);
    for (const cookie of groups.flat()) reached.add(cookie);
    return merges;
  });
}

function linksOf(rehearsal: Rehearsal, players: Cookie[], round: Round, judge: Judge): RehearsedLink[] {
  const playing = new Set(players);
  const thresholds = new Map<Cookie, number>();
  const links: RehearsedLink[] = [];
  for (const { first, second, probability } of mergesAround(rehearsal, players, judge)) {
    const threshold = Math.min(
      probability,
      ...[first, second].map(([oldest]) => thresholds.get(oldest) ?? 1),
    );
    thresholds.set(first[0], threshold);
    if (![...first, ...second].some((cookie) => playing.has(cookie))) continue;
    const merge = { terms: judge.terms(first, second), logOdds: logit(probability), threshold };
    for (const [own, others] of [
      [first, second],
      [second, first],
    ]) {
      for (const cookie of own.filter((one) => playing.has(one))) {
        for (const other of others) {
          const lesson = round.lessonOn(cookie, other);
          if (lesson)
            links.push({
              ...merge,
              ...lesson,
              person: round.personOf(cookie),
              found: round.truePair(cookie, other),
            });
        }
      }
    }
  }
  return links;
}

/** What linking gives out for these people in a rehearsal, among all the cookies of the pool, and their true pairs. */
export function rehearseLinks(
  rehearsal: Rehearsal,
  model: PeopleModel,
  people: Range,
): { links: RehearsedLink[]; truePairs: number } {
  let links: RehearsedLink[] = [];
  let truePairs = 0;
  rehearsal.play(people, (players, round) => {
    links = links.concat(linksOf(rehearsal, players, round, new Judge(rehearsal.graph, model)));
    for (const cookie of players)
      for (const other of round.partnersOf(cookie)) truePairs += round.truePair(cookie, other);
  });
  return { links, truePairs };
}

/**
 * The one estimate of quality. Training, the refit's gate and `evaluate` all take it from here. Recall is counted
 * among cookies with logins, where it needs no estimate of how many true pairs are unseen.
 */
export function measureLinking(rehearsal: Rehearsal, model: PeopleModel, people: Range): CurvePoint[] {
  const { links, truePairs } = rehearseLinks(rehearsal, model, people);
  const { redundancy } = informationIn(links);
  links.sort((a, b) => b.threshold - a.threshold);
  let [said, right, claimed, found] = [0, 0, 0, 0];
  return links.flatMap(({ threshold, logOdds, label, weight, ...link }, at) => {
    said += weight;
    right += weight * expected(label, logOdds);
    claimed += weight * sigmoid(logOdds);
    found += link.found;
    if (links[at + 1]?.threshold === threshold) return [];
    const [precision, recall] = [right / said, Math.min(1, found / truePairs || 0)];
    return {
      threshold,
      precision,
      recall,
      f1: (2 * precision * recall) / (precision + recall) || 0,
      claimed: claimed / said,
      surePrecision: lowerBound(precision, said / redundancy),
    };
  });
}
