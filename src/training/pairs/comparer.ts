import type { Entry } from '../../index/entry.js';
import type { Query } from '../../index/query.js';
import { type Finders, type ScoreRules, Search } from '../../scoring/search.js';
import { type PairOptions, Searcher } from '../../scoring/searcher.js';
import { askAlone } from '../../scoring/steps.js';
import type { Pool } from './pool.js';

const BATCH = 256;

export interface Visitor extends Pick<ScoreRules, 'exhaustive' | 'loginBlind'> {
  /** Gets a row that is reused, and returns the pair's score. */
  visit(entry: Entry, other: Entry, row: Float32Array): number;
  /** Asked once of each candidate, before the work of describing it. */
  passesOver?(entry: Entry, other: Entry): boolean;
}

/** Searches as serving does, and shows each pair's row to a visitor in place of a model. */
export class Comparer {
  private readonly searcher: Searcher;
  private readonly search: Search;
  private visitor: Visitor | undefined;

  constructor(
    private readonly pool: Pool,
    options: PairOptions,
    finders: Finders = {},
  ) {
    const { shard, entries } = pool;
    this.searcher = new Searcher(shard, options, finders.siamese, {
      score: ({ entry }, { slot }, row) => this.visitor?.visit(entry, entries[slot], row) ?? 0,
      passesOver: ({ entry }, slot) => this.visitor?.passesOver?.(entry, entries[slot]) ?? false,
    });
    this.search = new Search(shard, options, finders);
  }

  /** All pairs of one entry are visited before any of the next. */
  compare(entries: readonly Entry[], visitor: Visitor): void {
    const { search, searcher } = this;
    const { exhaustive, loginBlind } = visitor;
    // A visitor may have no scores to tell hopeless hits by, so only a cookie that is placed already stops early.
    const rulesOf = ({ entry }: Query): ScoreRules => ({
      floor: Infinity,
      exhaustive: exhaustive || loginBlind || entry.login === undefined,
      loginBlind,
    });
    this.visitor = visitor;
    for (let start = 0; start < entries.length; start += BATCH) {
      const batch = entries.slice(start, start + BATCH).filter(({ setAside }) => setAside === undefined);
      const queries = askAlone(searcher, search.count(batch));
      askAlone(searcher, search.rank(queries)).forEach((picks, at) =>
        askAlone(searcher, search.score([queries[at]], [picks], rulesOf(queries[at]))),
      );
    }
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
