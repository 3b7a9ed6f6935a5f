import { isDeepStrictEqual } from 'node:util';
import { createPaperScorer } from './paper/scorer.js';
import type { Model } from './model.js';
import { MultiViewScorer } from '../scoring/multi-view-scorer.js';
import type { Scorer } from '../scoring/scorer.js';

/** An empty pool for the model. */
export async function createScorer(model: Model): Promise<Scorer> {
  return model.method === 'default' ? new MultiViewScorer(model.pairs) : createPaperScorer(model.paper);
}

/** Whether a pool indexed for one model serves the other as it is. Its cookies are encoded anew from the keys that it holds. */
export function sharesIndex(one: Model, other: Model): boolean {
  if (one.method !== 'default' || other.method !== 'default') return false;
  return (
    one.pairs.foldsByCookie === other.pairs.foldsByCookie &&
    isDeepStrictEqual(one.pairs.views, other.pairs.views)
  );
}
