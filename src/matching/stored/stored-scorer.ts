import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { Profile } from '../../profiles/profile.js';
import { CandidateSearch, type Ranking, TIERS } from '../blocking/candidates.js';
import type { PairPart } from '../part.js';
import { type Entry, EntryPacker, SCALARS } from '../pool/entry.js';
import { GUEST } from '../pool/host-pool.js';
import type { Explanation, Shortlist } from '../scorer.js';
import { MOST_SIBLINGS } from '../scoring/comparer.js';
import { bestOf, MultiViewScorer } from '../scoring/multi-view-scorer.js';
import { Query } from '../scoring/query.js';
import { NO_CELL } from '../siamese/encoded-pool.js';
import { viewsNamed } from '../signals/views.js';
import type { StoredEntry } from './entry-codec.js';
import type { StoredIndex } from './index.js';
import { Loader, type PoolState } from './loader.js';
import { PartialPool } from './partial-pool.js';
import { PartialVectors } from './partial-vectors.js';

/** Of the candidates that tie for the last places and came in the same minutes, no more than this are read. */
const MOST_TIED = 256;

const COOKIES_BETWEEN_PAUSES = 16;

/** A long batch then holds up nothing else in its thread. */
async function mapWithPauses<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const item of items)
    if (results.push(work(item)) % COOKIES_BETWEEN_PAUSES === 0) await yieldToOthers();
  return results;
}

export interface Outcome<Result> {
  results: Result[];
  /** Entries with new norms. Storing them spares later batches the work. */
  reweighed: StoredEntry[];
}

/** The candidates that have been loaded for each cookie of a batch, which the comparer takes in place of a search. */
class Found {
  readonly neighbours = new Map<Entry, Entry[]>();
  private readonly tiers = new Map<Entry, Entry[][]>();

  has(): boolean {
    return true;
  }

  get(entry: Entry): Entry[][] {
    return this.tiers.get(entry) ?? [];
  }

  set(entry: Entry, tiers: Entry[][]): void {
    this.tiers.set(entry, tiers);
  }

  clear(): void {
    this.tiers.clear();
    this.neighbours.clear();
  }
}

/**
 * Scores cookies against an index that is stored elsewhere. It loads what a batch needs, in a few rounds, and then
 * the scorer of a pool in memory does the rest. A call must end before the next begins.
 */
export class StoredScorer {
  private readonly pool: PartialPool;
  private readonly found = new Found();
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
    this.scorer = new MultiViewScorer(part, pool, { dense: this.vectors, memo: this.found });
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
    // Only the scores show which logins' other cookies are wanted, so those are loaded and scored afterwards.
    const firsts = await mapWithPauses(entries, ({ cookieId }) => {
      pool.missedLogins.clear();
      return { shortlist: this.scorer.shortlist([cookieId], atLeast)[0], logins: [...pool.missedLogins] };
    });
    await loader.siblings([...new Set(firsts.flatMap(({ logins }) => logins))]);
    await loader.weigh();
    return firsts.map(({ shortlist, logins }, at) =>
      this.withSiblings(entries[at], shortlist, logins, atLeast),
    );
  }

  private withSiblings(
    entry: Entry,
    shortlist: Shortlist,
    logins: readonly string[],
    atLeast: number,
  ): Shortlist {
    if (logins.length === 0) return shortlist;
    const { pool, found } = this;
    const seen = new Set([entry, ...found.get(entry).flat(), ...(found.neighbours.get(entry) ?? [])]);
    const siblings = logins
      .map((login) => [...pool.withLogin(login)])
      .flatMap((cookies) => (cookies.length <= MOST_SIBLINGS ? cookies : []))
      .filter((other) => !seen.has(other));
    if (siblings.length === 0) return shortlist;
    found.set(entry, [siblings]);
    found.neighbours.set(entry, []);
    const both = [...shortlist.candidates, ...this.scorer.shortlist([entry.cookieId], atLeast)[0].candidates];
    const byEntry = new Map(both.map((candidate) => [pool.get(candidate.cookieId) as Entry, candidate]));
    const best = bestOf(
      Array.from(byEntry, ([other, { score }]) => ({ other, score })),
      atLeast,
    );
    return { ...shortlist, candidates: best.flatMap(({ other }) => byEntry.get(other) ?? []) };
  }

  private async loadCandidates(entries: readonly Entry[], loader: Loader): Promise<void> {
    const { query, search, pool, vectors, found } = this;
    for (const entry of entries) pool.signatures.sign(entry);
    const visits = [...(vectors?.visits(entries) ?? [])];
    const [cells] = await Promise.all([loader.cells(visits.map(([cell]) => cell)), loader.count(entries)]);
    const forEach = <Result>(ask: () => Result): Promise<Result[]> =>
      mapWithPauses(entries, (entry) => {
        query.load(entry);
        return ask();
      });
    await loader.lists([...new Set((await forEach(() => search.keysToRead())).flat())]);
    const rankings = await forEach(() => search.ranking());
    const neighbours =
      vectors?.search(
        pool,
        entries,
        visits.map(([, visitors], at) => [visitors, cells[at]]),
      ) ?? [];
    await loader.entries([
      ...entries.flatMap((entry, at) => this.contenders(entry, rankings[at])),
      ...neighbours.flat(),
    ]);
    found.clear();
    entries.forEach((entry, at) => {
      found.set(entry, search.find(rankings[at], entry));
      found.neighbours.set(entry, neighbours.at(at)?.flatMap((slot) => pool.entries[slot] ?? []) ?? []);
    });
    await loader.weigh();
  }

  /** The slots whose entries are worth reading. A tie goes to the nearest in time, which lists give to the minute. */
  private contenders(entry: Entry, { slots, scores, cuts }: Ranking): number[] {
    const { pool } = this;
    const lastCut = cuts[cuts.length - 1];
    const sure = [...slots.filter((_, at) => scores[at] > lastCut)];
    const tied = [...slots.filter((_, at) => scores[at] === lastCut)];
    const room = TIERS[TIERS.length - 1] - sure.length;
    if (tied.length <= room) return [...sure, ...tied];
    const own = entry.data[entry.data.length - SCALARS.firstMinute];
    const distance = (slot: number): number => Math.abs(pool.minuteOf(slot) - own);
    tied.sort((a, b) => distance(a) - distance(b) || (pool.nameOf(a) < pool.nameOf(b) ? -1 : 1));
    const furthest = distance(tied[Math.max(room - 1, 0)]) + 2;
    return [...sure, ...tied.slice(0, MOST_TIED).filter((slot) => distance(slot) <= furthest)];
  }
}
