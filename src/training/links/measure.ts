import { type Calibration, calibrated, type Claim, fitCalibration } from '../../support/ml/calibration.js';
import type { Range } from '../../support/ml/committee.js';
import { logit } from '../../support/ml/forest.js';
import { type CurvePoint, lowerBound, precisionRecallCurve } from '../../support/ml/quality.js';
import { expected } from '../../support/ml/table.js';
import { type Group, groupCookies, linkage } from '../../linking/clustering/grouping.js';
import { Rulings } from '../../linking/clustering/rulings.js';
import type { Cookie } from '../../linking/graph.js';
import type { Beliefs } from '../../linking/rescoring/beliefs.js';
import type { Judge } from '../../linking/rescoring/judge.js';
import type { Rehearsal, Round } from './rehearsal.js';

/** Travellers are formed once, down to this strength. Their order of merging gives every higher threshold. */
const WEAKEST = 0.15;
const CALIBRATED_FROM = 0.25;

export interface Measurement {
  /** From the probabilities that linking gives out to how often they came true. */
  calibration: Calibration;
  /** Its thresholds are strengths, before any calibration. */
  curve: CurvePoint[];
}

/** The players, those whom they may be linked to, and the known travellers of both. */
function castOf({ graph }: Rehearsal, players: Cookie[], round: Round, beliefs: Beliefs): Set<Cookie> {
  for (const cookie of players) beliefs.judgeAnonymous(cookie, (other) => round.teaches(other));
  const cast = new Set(players.flatMap((cookie) => [cookie, ...beliefs.likely(cookie, WEAKEST)]));
  const judged = new Set(players);
  for (const cookie of [...cast].filter((one) => graph.isOpen(one))) {
    if (!judged.has(cookie)) beliefs.judgeAnonymous(cookie, (other) => cast.has(other) && !judged.has(other));
    for (const other of beliefs.likely(cookie, WEAKEST)) if (!graph.isOpen(other)) cast.add(other);
  }
  return cast;
}

function linksOf(rehearsal: Rehearsal, players: Cookie[], round: Round, beliefs: Beliefs): Claim[] {
  const { graph } = rehearsal;
  const cast = castOf(rehearsal, players, round, beliefs);
  const playing = new Set(players);
  const links: Claim[] = [];
  const strength = (a: Cookie, b: Cookie): number => beliefs.probability(a, b) ?? 0;
  const onMerge = (first: Group, second: Group): void => {
    const probability = linkage(first, second, strength);
    for (const [own, others] of [
      [first, second],
      [second, first],
    ]) {
      for (const cookie of own.filter((one) => playing.has(one))) {
        for (const other of others) {
          const lesson = round.lessonOn(cookie, other);
          if (lesson) links.push({ ...lesson, probability, group: cookie.person });
        }
      }
    }
  };
  groupCookies(
    [...cast],
    {
      maxCookies: rehearsal.options.maxTravellerCookies,
      rulings: new Rulings(),
      knownLogin: (cookie) => graph.knownLogin(cookie),
      threshold: WEAKEST,
      ruled: () => [],
      proven: () => [],
      siblings: (cookie) => (graph.isOpen(cookie) ? [] : (cookie.siblings ?? [])),
      likely: (cookie) => beliefs.likely(cookie, WEAKEST).filter((other) => cast.has(other)),
      strength,
    },
    onMerge,
  );
  return links;
}

/** How many true pairs the players have, whether or not they were candidates, or can be seen to be true. */
function truePairsOf({ graph, coverage }: Rehearsal, players: Cookie[], round: Round): number {
  const hidden = new Map<string, Cookie[]>();
  round.hidden.forEach((login, cookie) => hidden.get(login)?.push(cookie) ?? hidden.set(login, [cookie]));
  let pairs = 0;
  for (const cookie of players) {
    const login = round.hidden.get(cookie) ?? '';
    const known = [...graph.withLogin(login)];
    const others = (hidden.get(login) ?? []).filter((other) => other !== cookie);
    let anonymous = others.length;
    // Each partner with a login stands for some without one.
    for (const { shortlist } of coverage.isSparse ? [...known, ...others] : [])
      if (shortlist) anonymous += 1 / Math.max(coverage.of(shortlist), 0.1) - 1;
    pairs += round.weightOf(cookie) * (known.length + anonymous / 2);
  }
  return pairs;
}

/**
 * The one estimate of quality: what linking gives out for these people in a rehearsal, after clustering, among
 * all the cookies of the pool. Training, the refit's gate and `evaluate` all take it from here.
 */
export function measureLinking(rehearsal: Rehearsal, judge: Judge, people: Range): Measurement {
  let links: Claim[] = [];
  let truePairs = 0;
  rehearsal.play(people, judge, (players, round, beliefs) => {
    links = links.concat(linksOf(rehearsal, players, round, beliefs));
    truePairs += truePairsOf(rehearsal, players, round);
  });
  const { calibration, redundancy } = fitCalibration(
    links.filter(({ probability }) => probability >= CALIBRATED_FROM),
  );
  const judged = links.map(({ probability, label, weight }) => ({
    probability,
    right: expected(label, logit(calibrated(calibration, probability))),
    weight,
  }));
  const found = judged.reduce((sum, { right, weight }) => sum + right * weight, 0);
  const curve = precisionRecallCurve(judged, Math.max(truePairs, found));
  links.sort((a, b) => b.probability - a.probability);
  let [at, said, claimed] = [0, 0, 0];
  const points = curve.map((point) => {
    for (; links[at]?.probability >= point.threshold; at++) {
      said += links[at].weight;
      claimed += links[at].weight * calibrated(calibration, links[at].probability);
    }
    return {
      ...point,
      claimed: claimed / said,
      surePrecision: lowerBound(point.precision, said / redundancy),
    };
  });
  return { calibration, curve: points };
}
