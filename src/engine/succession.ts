import type { Shard } from '../index/shard.js';
import { MultiViewScorer, siameseOf } from '../scoring/multi-view-scorer.js';
import type { Scorer } from '../scoring/scorer.js';
import type { PairPart } from '../scoring/part.js';
import type { Siamese } from '../scoring/siamese/siamese.js';
import type { Model } from '../training/model.js';

/**
 * Hands a scorer's shard on to a model that `sharesIndex` with its own. The next model encodes the cookies a few at a
 * time, while the scorer works on.
 */
export class Succession {
  private readonly shard: Shard;
  private readonly part: PairPart;
  private readonly siamese: Siamese | undefined;
  /** The slots before this one have been encoded. */
  private nextSlot = 0;

  constructor(scorer: Scorer, model: Model) {
    if (!(scorer instanceof MultiViewScorer) || model.method !== 'default')
      throw new Error('only scorers of the default method can share an index');
    [this.shard, this.part] = [scorer.shard, model.pairs];
    this.siamese = siameseOf(this.part, this.shard);
  }

  /** Encodes up to so many cookies, and returns at most how many are left. */
  advance(cookies: number): number {
    const { shard, siamese } = this;
    if (siamese === undefined) return 0;
    const end = Math.min(this.nextSlot + cookies, shard.records.slots);
    for (const entry of shard.entries(this.nextSlot, end)) siamese.add(entry);
    siamese.flush();
    this.nextSlot = end;
    return shard.records.slots - end;
  }

  /** Every change to the scorer's cookies must go through here until `finish`. */
  change(cookieId: string, apply: () => void): void {
    const before = this.shard.slotOf(cookieId);
    if (before !== undefined && before < this.nextSlot) this.siamese?.remove(before);
    apply();
    const after = this.shard.get(cookieId);
    if (after && after.slot < this.nextSlot) this.siamese?.add(after);
  }

  /** The scorer of the next model. The one before must not be used again. */
  finish(): Scorer {
    this.advance(Infinity);
    this.shard.useBackground(this.part.background);
    return new MultiViewScorer(this.part, this.shard, { siamese: this.siamese });
  }
}
