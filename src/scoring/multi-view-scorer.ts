import { Committee, eitherPerson } from '../support/ml/committee.js';
import { sigmoid } from '../support/ml/forest.js';
import { CompiledLinear, meanLinear } from '../support/ml/linear.js';
import type { ProfileList } from '../profiles/packed.js';
import type { Profile } from '../profiles/profile.js';
import { Comparer, type Finders } from './comparer.js';
import type { Threads } from './threads.js';
import { DenseIndex } from './siamese/dense.js';
import { EncodedPool } from './siamese/encoded-pool.js';
import type { Entry } from '../index/entry.js';
import { Witness } from './evidence.js';
import type { PairPart } from './part.js';
import { Pool } from '../index/pool.js';
import { type Candidate, type Explanation, SCORE_FLOOR, type Scorer, type Shortlist } from './scorer.js';
import { viewsNamed } from '../index/signals/views.js';

const MOST_LISTED = 64;

export interface Scoring {
  other: Entry;
  score: number;
}

/** The default method's scorer. */
export class MultiViewScorer implements Scorer {
  private readonly comparer: Comparer;
  private readonly pruner: CompiledLinear;
  private readonly classifier: Committee;
  private readonly witness: Witness;

  constructor(
    readonly part: PairPart,
    readonly pool: Pool = new Pool(viewsNamed(part.views), part.background, part.foldsByCookie === true),
    private readonly finders: Finders = { dense: denseIndexOf(pool, part) },
  ) {
    this.comparer = new Comparer(pool, part, finders);
    this.pruner = new CompiledLinear(meanLinear(part.classifier.map(({ linear }) => linear)));
    this.witness = new Witness(pool, part);
    this.classifier = new Committee(part.classifier);
  }

  get size(): number {
    return this.pool.size;
  }

  /** Loads an empty scorer. */
  async fill(profiles: ProfileList, threads: Threads): Promise<void> {
    await threads.fill(this.pool, profiles);
    const { dense } = this.finders;
    if (dense instanceof EncodedPool) await threads.encode(this.pool, dense);
    else for (const entry of this.pool.all()) dense?.add(entry);
  }

  upsert(profile: Profile): void {
    this.release(profile.cookieId);
    const entry = this.pool.upsert(profile);
    this.finders.dense?.add(entry);
  }

  remove(cookieId: string): void {
    this.release(cookieId);
    this.pool.remove(cookieId);
  }

  refresh(): void {
    this.pool.refresh();
  }

  shortlist(cookieIds: readonly string[], atLeast: number = 0): Shortlist[] {
    return this.shortlistsOf(this.choose(cookieIds, atLeast));
  }

  /**
   * The shortlists as numbers, which pass cheaply between threads that share the pool. For each cookie:
   * its slot, how many candidates it has, and the slot and score of each.
   */
  choose(cookieIds: readonly string[], atLeast: number): Float64Array {
    const entries = cookieIds.flatMap((cookieId) => this.pool.get(cookieId) ?? []);
    const scored = new Map(entries.map((entry): [Entry, Scoring[]] => [entry, []]));
    const crowding = this.crowding();
    this.comparer.compare([...scored.keys()], {
      loginBlind: this.part.learntFromAnonymous,
      visit: (entry, other, row) => {
        const score = sigmoid(this.logOdds(entry, other, row) + crowding);
        if (score >= SCORE_FLOOR || atLeast > 0) scored.get(entry)?.push({ other, score });
        return score;
      },
    });
    const choices: number[] = [];
    for (const entry of entries) {
      const best = bestOf(scored.get(entry) ?? [], atLeast);
      choices.push(entry.slot, best.length);
      for (const { other, score } of best) choices.push(other.slot, score);
    }
    return Float64Array.from(choices);
  }

  shortlistsOf(choices: Float64Array): Shortlist[] {
    const shortlists: Shortlist[] = [];
    let at = 0;
    const nextEntry = (): Entry => this.pool.entries[choices[at++]] as Entry;
    while (at < choices.length) {
      const entry = nextEntry();
      const candidates: Candidate[] = [];
      for (let left = choices[at++]; left > 0; left--) {
        const other = nextEntry();
        candidates.push({ cookieId: other.cookieId, events: other.events, score: choices[at++] });
      }
      shortlists.push(shortlistOf(entry, candidates));
    }
    return shortlists;
  }

  explain(cookieId: string, otherCookieId: string, reasons: number = Infinity): Explanation | undefined {
    const entry = this.pool.get(cookieId);
    const other = this.pool.get(otherCookieId);
    if (entry === undefined || other === undefined) return undefined;
    const row = this.comparer.describe(entry, other);
    const pruned = this.pruner.logOdds(row) < this.part.pruneBelow;
    const { baseline, byFeature } = pruned
      ? this.pruner.contributions(row)
      : this.classifier.contributions(row, this.personOf(entry, other));
    return {
      score: sigmoid(this.logOdds(entry, other, row) + this.crowding()),
      baseline: baseline + this.crowding(),
      evidence: this.witness.evidenceOf([entry, other], row, byFeature, reasons),
    };
  }

  stats(): Record<string, number> {
    const { keys, overflowed, arena } = this.pool.postings;
    const { vectors = 0, deadVectors = 0 } = this.finders.dense?.stats() ?? {};
    return {
      cookies: this.size,
      keys,
      overflowed_keys: overflowed,
      posting_slots: arena.length,
      vectors,
      dead_vectors: deadVectors,
    };
  }

  /** Comes before every change, since that outdates the memo and the cookie's vector. */
  private release(cookieId: string): void {
    this.finders.memo = undefined;
    const entry = this.pool.get(cookieId);
    if (entry !== undefined) this.finders.dense?.remove(entry);
  }

  /** In a pool twice as large as the model knew, twice as many strangers look alike, so the odds are halved. */
  private crowding(): number {
    return Math.min(0, Math.log(this.part.background.cookies / this.size));
  }

  /** A pair with a labelled cookie may have been trained on, so a model that never saw it must score it. */
  private personOf({ person }: Entry, other: Entry): number {
    return this.part.learntFromAnonymous
      ? eitherPerson(person, other.person)
      : Math.max(person, other.person);
  }

  private logOdds(entry: Entry, other: Entry, row: Float32Array): number {
    const rough = this.pruner.logOdds(row);
    return rough < this.part.pruneBelow ? rough : this.classifier.logOdds(row, this.personOf(entry, other));
  }
}

export function denseIndexOf(pool: Pool, { encoder, dense }: PairPart): Finders['dense'] {
  return encoder ? new EncodedPool(pool, encoder) : dense && new DenseIndex(pool, dense);
}

export function shortlistOf(entry: Entry, candidates: Candidate[]): Shortlist {
  const { cookieId, events, firstSeen, lastSeen, login, setAside, look, identifiers } = entry;
  return { cookieId, events, firstSeen, lastSeen, login, setAside, look, identifiers, candidates };
}

export function bestOf(scored: Scoring[], atLeast: number): Scoring[] {
  scored.sort((a, b) => b.score - a.score || (a.other.cookieId < b.other.cookieId ? -1 : 1));
  return scored.filter(({ score }, at) => at < atLeast || (score >= SCORE_FLOOR && at < MOST_LISTED));
}
