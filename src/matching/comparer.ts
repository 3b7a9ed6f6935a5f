import { CandidateSearch } from './candidates.js';
import type { Entry } from './entry.js';
import { PairDescriber } from './pair-features.js';
import type { Pool } from './pool.js';
import { Query } from './query.js';

const CANDIDATES = 50;
/** A cookie with a login is placed already. It is scored to be weighed as a rival, for which its nearest will do. */
const CANDIDATES_WITH_LOGIN = 20;
/** A candidate this promising brings the other cookies of its login, if they are no more than `MOST_SIBLINGS`. */
const PROMISING = 0.1;
const MOST_SIBLINGS = 32;

/** Walks a cookie's candidates and describes each pair. Training and serving both go through it. */
export class Comparer {
  private readonly query: Query;
  private readonly search: CandidateSearch;
  private readonly describer: PairDescriber;

  constructor(
    private readonly pool: Pool,
    viewWeights: readonly number[],
    timeGaps: boolean,
  ) {
    this.query = new Query(pool);
    this.search = new CandidateSearch(this.query, viewWeights);
    this.describer = new PairDescriber(this.query, viewWeights, timeGaps);
  }

  /** `visit` gets a row that is reused, and returns the pair's score. `wanted` spares the work for some candidates. */
  compare(
    entry: Entry,
    visit: (other: Entry, row: Float32Array) => number,
    wanted: (other: Entry) => boolean = () => true,
  ): void {
    if (entry.setAside !== undefined) return;
    this.query.load(entry);
    const candidates = this.search.find(entry.login === undefined ? CANDIDATES : CANDIDATES_WITH_LOGIN);
    const logins = new Set<string>();
    for (const other of candidates) {
      if (!wanted(other)) continue;
      const score = visit(other, this.describer.describe(other));
      if (score >= PROMISING && other.login !== undefined) logins.add(other.login);
    }
    for (const login of logins) {
      const siblings = this.pool.withLogin(login);
      if (siblings.size > MOST_SIBLINGS) continue;
      for (const other of siblings) {
        if (other !== entry && !candidates.includes(other)) visit(other, this.describer.describe(other));
      }
    }
  }

  /** The row of any pair. It is reused by the next call. */
  describe(entry: Entry, other: Entry): Float32Array {
    this.query.load(entry);
    return this.describer.describe(other);
  }
}
