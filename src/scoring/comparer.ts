import type { CandidateMemo } from '../index/candidate-memo.js';
import { CandidateSearch, type SearchOptions } from '../index/candidates.js';
import type { DenseIndex } from './siamese/dense.js';
import { EncodedPool } from './siamese/encoded-pool.js';
import type { Entry } from '../index/entry.js';
import { type Learned, PairDescriber } from './pair-features.js';
import type { Pool } from '../index/pool.js';
import { Query } from '../index/query.js';
import { SCORE_FLOOR } from './scorer.js';

/**
 * A cookie with a login is placed already, and is scored only for others' sake: its next tier of candidates
 * is read only while this share of the last had any hope.
 */
const HOPEFUL_SHARE = 0.2;
/** A candidate this promising brings the other cookies of its login, if they are no more than `MOST_SIBLINGS`. */
const PROMISING = 0.1;
export const MOST_SIBLINGS = 32;
const DENSE_BATCH = 256;
const CACHE_LINE = 16;

export interface Visitor {
  /** Gets a row that is reused, and returns the pair's score. */
  visit(entry: Entry, other: Entry, row: Float32Array): number;
  /** Read every tier, hope or none. */
  exhaustive?: boolean;
  /** Asked once of each candidate, before the work of describing it. */
  passesOver?(entry: Entry, other: Entry): boolean;
  /** Treat a cookie with a login as one without, so that its partners with logins are no easier to find than the rest. */
  loginBlind?: boolean;
}

/** Where candidates come from, besides a search of the inverted index. */
export interface Finders {
  dense?: EncodedPool | DenseIndex;
  memo?: Pick<CandidateMemo, 'has' | 'get' | 'set' | 'neighbours'>;
}

/** Walks cookies' candidates and describes each pair. Training and serving both go through it. */
export class Comparer {
  private readonly query: Query;
  private readonly search: CandidateSearch;
  private readonly describer: PairDescriber;
  /** Keeps the compiler from dropping the reads of `preload`. */
  private readonly sink = new Int32Array(1);

  constructor(
    private readonly pool: Pool,
    options: SearchOptions & Learned & { timeGaps: boolean },
    private readonly finders: Finders = {},
  ) {
    this.query = new Query(pool);
    this.search = new CandidateSearch(this.query, options);
    this.describer = new PairDescriber(
      this.query,
      options,
      finders.dense instanceof EncodedPool ? finders.dense : undefined,
    );
  }

  compare(entries: readonly Entry[], visitor: Visitor): void {
    for (let start = 0; start < entries.length; start += DENSE_BATCH) {
      const batch = entries
        .slice(start, start + DENSE_BATCH)
        .filter(({ setAside }) => setAside === undefined);
      const neighbours = this.neighboursOf(batch);
      batch.forEach((entry, at) => this.compareOne(entry, neighbours?.[at] ?? [], visitor));
    }
  }

  /** All that the inverted index offers for a cookie. */
  candidates(entry: Entry): Entry[] {
    this.query.load(entry);
    return this.tiersOf(entry).flat();
  }

  /** The row of any pair. It is reused by the next call. */
  describe(entry: Entry, other: Entry): Float32Array {
    this.query.load(entry);
    return this.describer.describe(other);
  }

  private neighboursOf(entries: Entry[]): (Entry[] | undefined)[] | undefined {
    const { dense, memo } = this.finders;
    if (memo === undefined) return dense?.neighboursOf(entries);
    const unknown = entries.filter((entry) => !memo.neighbours.has(entry));
    dense?.neighboursOf(unknown).forEach((found, at) =>
      memo.neighbours.set(
        unknown[at],
        found.sort((a, b) => a.slot - b.slot),
      ),
    );
    return entries.map((entry) => memo.neighbours.get(entry));
  }

  /** The entry must be loaded. */
  private tiersOf(entry: Entry): Entry[][] {
    const { memo } = this.finders;
    if (memo === undefined) return this.search.find();
    if (!memo.has(entry)) memo.set(entry, this.search.find());
    return memo.get(entry);
  }

  /** Touches the candidates' memory in one sweep, so that their cache misses overlap instead of queueing. */
  private preload(entries: Entry[]): Entry[] {
    let sum = 0;
    for (const entry of entries) sum |= entry.data.length;
    for (const { data } of entries) for (let at = 0; at < data.length; at += CACHE_LINE) sum |= data[at];
    this.sink[0] = sum;
    return entries;
  }

  private compareOne(entry: Entry, neighbours: Entry[], visitor: Visitor): void {
    this.query.load(entry);
    const seen = [entry];
    const logins = new Set<string>();
    /** Returns whether enough of them had any hope. */
    const read = (others: Iterable<Entry>, mayRepeat: boolean): boolean => {
      let surplus = 0;
      for (const other of others) {
        if (mayRepeat && seen.includes(other)) continue;
        seen.push(other);
        if (visitor.passesOver?.(entry, other)) continue;
        const score = visitor.visit(entry, other, this.describer.describe(other));
        surplus += Number(score >= SCORE_FLOOR) - HOPEFUL_SHARE;
        if (score >= PROMISING && other.login !== undefined) logins.add(other.login);
      }
      return surplus >= 0;
    };
    const exhaustive =
      visitor.exhaustive === true || visitor.loginBlind === true || entry.login === undefined;
    for (const tier of this.tiersOf(entry)) if (!read(this.preload(tier), false) && !exhaustive) break;
    read(neighbours, true);
    if (visitor.loginBlind && entry.login !== undefined) return;
    for (const login of logins) {
      const siblings = this.pool.withLogin(login);
      if (siblings.size <= MOST_SIBLINGS) read(siblings, true);
    }
  }
}
