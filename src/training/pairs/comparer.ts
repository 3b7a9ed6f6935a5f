import type { Entry } from '../../index/entry.js';
import type { Query } from '../../index/query.js';
import { type Finders, Search } from '../../scoring/search.js';
import { type PairOptions, Searcher } from '../../scoring/searcher.js';
import { askAlone } from '../../scoring/steps.js';
import type { Pool } from './pool.js';

/** Searches for single cookies, and describes single pairs, as serving does. */
export class Comparer {
  private readonly searcher: Searcher;
  private readonly search: Search;

  constructor(
    private readonly pool: Pool,
    options: PairOptions,
    finders: Finders = {},
  ) {
    const { shard } = pool;
    this.searcher = new Searcher(shard, options, finders.siamese, { score: () => 0 });
    this.search = new Search(shard, options, finders);
  }

  /** All that the inverted index offers for a cookie. */
  candidates(entry: Entry): Entry[] {
    const [[{ tiers }]] = askAlone(this.searcher, this.search.rank([this.queryOf(entry)]));
    return tiers.flat().map((slot) => this.pool.entries[slot]);
  }

  /** The row of any pair. It is reused by the next call. */
  describe(entry: Entry, other: Entry): Float32Array {
    return this.searcher.describe(this.queryOf(entry), other.slot);
  }

  private queryOf(entry: Entry): Query {
    return askAlone(this.searcher, this.search.count([entry]))[0];
  }
}
