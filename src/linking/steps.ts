import { sigmoid } from '../support/ml/forest.js';
import type { ScoredCookie, Step } from './decisions.js';
import type { Group } from './cookies.js';
import type { CandidateGraph } from './graph.js';
import type { Judge } from './people/judge.js';
import type { LinkingModel } from './part.js';
import { cookiesPerPerson } from './people/prior.js';

/** Probabilities are published to four places. */
const ROUNDING = 0.000_051;
const MOST_NAMED = 3;

/** The cookies of the best pairs across two groups, each with its best score there. */
function supportersOf(first: Group, second: Group, graph: CandidateGraph): ScoredCookie[] {
  const across = (group: Group, others: Group): ScoredCookie[] =>
    group.flatMap((cookie) => {
      const edge = graph.edges(cookie).find(({ other }) => others.includes(other));
      return edge ? { cookieId: graph.cookies.idOf(cookie), score: edge.score } : [];
    });
  return [...across(first, second), ...across(second, first)].sort((a, b) => b.score - a.score);
}

/** The way from the scores across two groups to the chance that they are one person. `asked` are not named again. */
export function stepsBetween(
  [first, second]: readonly [Group, Group],
  asked: readonly string[],
  { graph, judge, model }: { graph: CandidateGraph; judge: Judge; model: LinkingModel },
): Step[] {
  const probability = judge.probability(first, second);
  const groups: [number, number] = [first.length, second.length];
  const cookies = supportersOf(first, second, graph)
    .filter(({ cookieId }) => !asked.includes(cookieId))
    .slice(0, MOST_NAMED);
  const terms = judge.terms(first, second);
  if (model.prior === undefined || terms === undefined)
    return [{ kind: 'evidence', probability, groups, cookies }];
  // Scores are for the training pool, or for this one where it is larger.
  const poolSize = Math.max(graph.cookies.size, model.trainedOn.cookies);
  const priorOdds = Math.max(model.prior.partners, 1 / poolSize) / poolSize;
  const rivals = judge.rivals(first, second).slice(0, MOST_NAMED);
  return [
    {
      kind: 'evidence',
      probability: sigmoid(terms.evidence),
      groups,
      cookies,
      ratio: Math.exp(terms.evidence) / priorOdds,
    },
    {
      kind: 'prior',
      probability: sigmoid(terms.evidence + terms.prior),
      priorOdds,
      cookiesPerPerson: cookiesPerPerson(model.prior),
      loginOdds: terms.login === 1 ? model.prior.loginOdds : undefined,
    },
    {
      kind: 'rivals',
      probability: sigmoid(terms.evidence + terms.prior + terms.rivals),
      cookies: rivals.map(({ other, score }) => ({ cookieId: graph.cookies.idOf(other), score })),
    },
    { kind: 'calibration', probability },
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
