import type { LinkingModel } from '../part.js';
import { AS_IT_IS, calibrated } from '../../support/ml/calibration.js';
import { SCORE_FLOOR } from '../../scoring/scorer.js';
import type { Beliefs } from './beliefs.js';
import type { CandidateGraph, Cookie } from '../graph.js';
import { isTaken } from './rivals.js';

export interface Ranked {
  cookieId: string;
  probability: number;
}

/** A cookie's companions, the pairs judged and its fainter candidates, best first. Equals keep the scorer's order. */
export function rank(
  cookie: Cookie,
  companions: Cookie[],
  graph: CandidateGraph,
  beliefs: Beliefs,
  model: LinkingModel,
): Ranked[] {
  const judged = new Map<string, number>();
  for (const other of [...beliefs.likely(cookie, 0), ...companions]) {
    if (other !== cookie) judged.set(other.id, beliefs.probability(cookie, other) ?? 0);
  }
  const { free, taken } = model.rivals?.faint ?? { free: 1, taken: 1 };
  const ranked = (cookie.shortlist?.candidates ?? []).map(({ cookieId, score }): Ranked => {
    const probability = judged.get(cookieId);
    judged.delete(cookieId);
    if (probability !== undefined) return { cookieId, probability };
    const other = graph.get(cookieId);
    return {
      cookieId,
      probability: Math.min(score, SCORE_FLOOR) * (other && isTaken(graph, other) ? taken : free),
    };
  });
  for (const cookieId of [...judged.keys()].sort())
    ranked.push({ cookieId, probability: judged.get(cookieId) ?? 0 });
  for (const one of ranked) one.probability = calibrated(model.calibration ?? AS_IT_IS, one.probability);
  return ranked.sort((a, b) => b.probability - a.probability);
}
