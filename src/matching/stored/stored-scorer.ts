import type { Profile } from '../../profiles/profile.js';
import { CandidateSearch, TIERS } from '../blocking/candidates.js';
import type { PairPart } from '../part.js';
import { type Entry, EntryPacker, SCALARS } from '../pool/entry.js';
import { GUEST } from '../pool/host-pool.js';
import type { Explanation, Shortlist } from '../scorer.js';
import { MultiViewScorer } from '../scoring/multi-view-scorer.js';
import { Query } from '../scoring/query.js';
import { viewsNamed } from '../signals/views.js';
import { NO_CELL, type StoredEntry } from './entry-codec.js';
import type { StoredIndex } from './index.js';
import { Loader, type PoolState } from './loader.js';
import { PartialPool } from './partial-pool.js';
import { PartialVectors } from './partial-vectors.js';

/** Of the candidates that tie for the last places and came in the same minutes, no more than this are read. */
const MOST_TIED = 256;

export interface Outcome<Result> {
  results: Result[];
  /** Entries with new norms. Storing them spares later batches the work. */
  reweighed: StoredEntry[];
}

/**
 * Scores cookies against an index that is stored elsewhere. It loads what a batch needs, in a few rounds, and then
 * the scorer of a pool in memory does the rest. A call must end before the next begins.
 */
export class StoredScorer {
  private readonly pool: PartialPool;
  private readonly vectors: PartialVectors | undefined;
  private readonly scorer: MultiViewScorer;
  private readonly packer: EntryPacker;
  private readonly query: Query;
  private readonly search: CandidateSearch;

  constructor(
    part: PairPart,
    private readonly index: StoredIndex,
  ) {
    const pool = (this.pool = new PartialPool(viewsNamed(part.views), part.background));
    this.vectors = part.encoder && new PartialVectors(pool, part.encoder);
    this.scorer = new MultiViewScorer(part, pool, { dense: this.vectors });
    this.packer = new EntryPacker(pool.views);
    this.query = new Query(pool);
    this.search = new CandidateSearch(this.query, part);
  }

  /** Cookies without an entry are skipped. Each shortlist comes with the version of the profile behind it. */
  async shortlist(
    cookieIds: readonly string[],
    state: PoolState,
    atLeast: number = 0,
  ): Promise<Outcome<{ shortlist: Shortlist; version: number }>> {
    const loader = await this.loaderWith(cookieIds, state);
    const entries = this.held(cookieIds);
    const results = (await this.score(entries, loader, atLeast)).map((shortlist, at) => ({
      shortlist,
      version: (loader.loaded.get(entries[at].slot) as StoredEntry).version,
    }));
    return { results, reweighed: loader.reweighed };
  }

  /** The shortlist that a profile would get as `GUEST`. */
  async preview(profile: Profile, state: PoolState): Promise<Shortlist> {
    const loader = new Loader(this.index, state, this.pool, this.vectors);
    const entry = this.packer.pack({ ...profile, cookieId: GUEST });
    loader.host({
      entry,
      version: 0,
      vector: this.vectors?.encode(entry) ?? new Int8Array(0),
      cell: NO_CELL,
    });
    return (await this.score([entry], loader, 0))[0];
  }

  async explain(
    pairs: readonly [string, string][],
    state: PoolState,
    reasons?: number,
  ): Promise<Outcome<Explanation | undefined>> {
    const loader = await this.loaderWith(pairs.flat(), state);
    await loader.count(this.held(pairs.map(([cookieId]) => cookieId)));
    await loader.weigh();
    return {
      results: pairs.map((pair) => this.scorer.explain(...pair, reasons)),
      reweighed: loader.reweighed,
    };
  }

  private async loaderWith(cookieIds: readonly string[], state: PoolState): Promise<Loader> {
    const loader = new Loader(this.index, state, this.pool, this.vectors);
    await loader.entries(cookieIds.map((cookieId) => this.pool.slotOfCookie(cookieId)));
    return loader;
  }

  private held(cookieIds: readonly string[]): Entry[] {
    return cookieIds.flatMap((cookieId) => this.pool.get(cookieId) ?? []);
  }

  private async score(entries: readonly Entry[], loader: Loader, atLeast: number): Promise<Shortlist[]> {
    const { pool } = this;
    await this.loadCandidates(
      entries.filter(({ setAside }) => setAside === undefined),
      loader,
    );
    const shortlistOf = ({ cookieId }: Entry): Shortlist => this.scorer.shortlist([cookieId], atLeast)[0];
    // Only the scores show which logins' other cookies are wanted, and those cookies are scored again with them.
    const firsts = entries.map((entry) => {
      pool.missedLogins.clear();
      return { shortlist: shortlistOf(entry), logins: [...pool.missedLogins] };
    });
    await loader.siblings([...new Set(firsts.flatMap(({ logins }) => logins))]);
    await loader.weigh();
    return firsts.map(({ shortlist, logins }, at) => {
      const isNew = (other: Entry): boolean =>
        !shortlist.candidates.some((one) => one.cookieId === other.cookieId);
      const hasNew = logins.some((login) =>
        [...pool.withLogin(login)].some((one) => one !== entries[at] && isNew(one)),
      );
      return hasNew ? shortlistOf(entries[at]) : shortlist;
    });
  }

  private async loadCandidates(entries: readonly Entry[], loader: Loader): Promise<void> {
    const { query, search, pool, vectors } = this;
    const visits = [...(vectors?.visits(entries) ?? [])];
    const [cells] = await Promise.all([loader.cells(visits.map(([cell]) => cell)), loader.count(entries)]);
    const keys = entries.flatMap((entry) => {
      query.load(entry);
      return search.keysToRead();
    });
    await loader.lists([...new Set(keys)]);
    const neighbours =
      vectors?.search(
        pool,
        entries,
        visits.map(([, visitors], at) => [visitors, cells[at]]),
      ) ?? [];
    await loader.entries([...entries.flatMap((entry) => this.contendersOf(entry)), ...neighbours.flat()]);
    neighbours.forEach((slots, at) =>
      vectors?.found.set(
        entries[at],
        slots.flatMap((slot) => pool.entries[slot] ?? []),
      ),
    );
    await loader.weigh();
  }

  /** A tie goes to those that came nearest in time, which the lists give to the minute. */
  private contendersOf(entry: Entry): number[] {
    const { pool } = this;
    this.query.load(entry);
    const { sure, tied } = this.search.contenders();
    const room = TIERS[TIERS.length - 1] - sure.length;
    if (tied.length <= room) return [...sure, ...tied];
    const own = entry.data[entry.data.length - SCALARS.firstMinute];
    const distance = (slot: number): number => Math.abs(pool.minuteOf(slot) - own);
    tied.sort((a, b) => distance(a) - distance(b) || (pool.nameOf(a) < pool.nameOf(b) ? -1 : 1));
    const furthest = distance(tied[Math.max(room - 1, 0)]) + 2;
    return [...sure, ...tied.slice(0, MOST_TIED).filter((slot) => distance(slot) <= furthest)];
  }
}
