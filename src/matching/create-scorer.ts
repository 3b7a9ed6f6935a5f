import { createPaperScorer } from '../paper/scorer.js';
import type { Model } from './model.js';
import { MultiViewScorer } from './multi-view-scorer.js';
import type { Scorer } from './scorer.js';

/** An empty pool for the model. */
export async function createScorer(model: Model): Promise<Scorer> {
  return model.method === 'default' ? new MultiViewScorer(model.pairs) : createPaperScorer(model.paper);
}
