import type { Entry } from '../index/entry.js';
import type { Pool } from '../index/pool.js';
import type { Scorer } from '../scoring/scorer.js';
import { MultiViewScorer } from '../scoring/multi-view-scorer.js';
import { EncodedPool } from '../scoring/siamese/encoded-pool.js';
import { succeedScorer } from '../training/create-scorer.js';
import type { Model } from '../training/model.js';

/** `succeedScorer` without its pause: the next model encodes the pool a few cookies at a time, while the scorer works on. */
export class Succession {
  private readonly next: { pool: Pool; encoded: EncodedPool } | undefined;
  private readonly unencoded: Set<Entry>;

  constructor(
    private readonly scorer: Scorer,
    private readonly model: Model,
  ) {
    if (scorer instanceof MultiViewScorer && model.method === 'default' && model.pairs.encoder)
      this.next = { pool: scorer.pool, encoded: new EncodedPool(scorer.pool, model.pairs.encoder, []) };
    this.unencoded = new Set(this.next?.pool.all());
  }

  /** Encodes up to so many cookies, and returns how many are left. */
  advance(cookies: number): number {
    for (const entry of this.unencoded) {
      if (cookies-- === 0) break;
      this.unencoded.delete(entry);
      this.next?.encoded.add(entry);
    }
    this.next?.encoded.flush();
    return this.unencoded.size;
  }

  /** Every change to the scorer's cookies must go through here until `finish`. */
  change(cookieId: string, apply: () => void): void {
    const before = this.next?.pool.get(cookieId);
    if (before && !this.unencoded.delete(before)) this.next?.encoded.remove(before);
    apply();
    const after = this.next?.pool.get(cookieId);
    if (after) this.next?.encoded.add(after);
  }

  /** The scorer of the next model. The one before must not be used again. */
  finish(): Scorer {
    this.advance(Infinity);
    return succeedScorer(this.scorer, this.model, this.next?.encoded);
  }
}
