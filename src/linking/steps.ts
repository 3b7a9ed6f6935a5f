import { type Calibration, calibrated } from '../support/ml/calibration.js';
import type { Merge } from './clustering/pairs.js';
import type { Pair, Step } from './decisions.js';
import type { CandidateGraph, Cookie } from './graph.js';
import type { Beliefs } from './rescoring/beliefs.js';

/** Probabilities are published to four places. */
const ROUNDING = 0.000_051;

export interface Knowledge {
  graph: CandidateGraph;
  beliefs: Beliefs;
  calibration: Calibration | undefined;
}

/** What is believed of a pair before clustering. `companions` are their travellers' cookies, which are no rivals. */
function beliefSteps(
  a: Cookie,
  b: Cookie,
  companions: readonly Cookie[],
  { graph, beliefs }: Knowledge,
): Step[] {
  const probability = beliefs.probability(a, b);
  if (probability === undefined) return [];
  if ([a, b].every((cookie) => graph.knownLogin(cookie) !== undefined))
    return probability === 0 ? [{ kind: 'different_logins', probability }] : [];
  const score = graph.edges(a).find(({ other }) => other === b)?.score;
  const rivals = [a, b].flatMap((cookie) =>
    graph.edges(cookie).filter(({ other }) => !companions.includes(other)),
  );
  const bestRival = Math.max(0, ...rivals.map((rival) => rival.score));
  return [
    ...(score === undefined ? [] : [{ kind: 'shortlist' as const, probability: score }]),
    { kind: 'rivals', probability, bestRival },
  ];
}

export function stepsApart(
  a: Cookie,
  b: Cookie,
  companions: readonly Cookie[],
  knowledge: Knowledge,
): Step[] {
  const steps = beliefSteps(a, b, companions, knowledge);
  const { calibration } = knowledge;
  const last = steps.at(-1);
  if (calibration && last?.kind === 'rivals')
    steps.push({ kind: 'calibration', probability: calibrated(calibration, last.probability) });
  return steps;
}

/** `pair` is the link as the linker would publish it now, and `merges` are those that formed its `group`. */
export function stepsToLink(
  pair: Pair,
  group: readonly Cookie[],
  merges: readonly Merge[],
  knowledge: Knowledge,
): Step[] {
  const { probability, basis } = pair;
  const [a, b] = group.filter(({ id }) => id === pair.cookieId || id === pair.matchedCookieId);
  const steps = beliefSteps(a, b, group, knowledge);
  const across = (first: Cookie[], second: Cookie[]): boolean => first.includes(a) && second.includes(b);
  const merge = merges.find(({ first, second }) => across(first, second) || across(second, first));
  if (basis !== 'behaviour' || merge === undefined) return [...steps, { kind: 'known', probability }];
  return [
    ...steps,
    { kind: 'clustering', probability: merge.strength, groups: [merge.first.length, merge.second.length] },
    ...(knowledge.calibration ? [{ kind: 'calibration' as const, probability }] : []),
  ];
}

/** Ends the steps exactly at a published probability, which small moves leave as it was. */
export function endingAt(probability: number, given: readonly Step[] = []): Step[] {
  const steps = given.filter(({ kind }) => kind !== 'published');
  const last = steps.at(-1);
  return last && Math.abs(last.probability - probability) < ROUNDING
    ? [...steps.slice(0, -1), { ...last, probability }]
    : [...steps, { kind: 'published', probability }];
}
