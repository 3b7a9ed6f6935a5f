import { Committee, eitherPerson } from '../support/ml/committee.js';
import { sigmoid } from '../support/ml/forest.js';
import { CompiledLinear, meanLinear } from '../support/ml/linear.js';
import type { Profile } from '../profiles/profile.js';
import { type Entry, NO_SLOT } from '../index/entry.js';
import type { Query } from '../index/query.js';
import { Shard } from '../index/shard.js';
import { viewsNamed } from '../index/signals/views.js';
import { Explainer } from './evidence.js';
import type { PairPart } from './part.js';
import { type Candidate, type Explanation, SCORE_FLOOR, type Scorer, type Shortlist } from './scorer.js';
import { type Finders, Search } from './search.js';
import { Searcher } from './searcher.js';
import { DenseIndex } from './siamese/dense.js';
import { EncoderIndex } from './siamese/encoder-index.js';
import type { Siamese } from './siamese/siamese.js';
import { askAlone, type Asking, type Hit } from './steps.js';

const MOST_LISTED = 64;
/** So many cookies go through the steps together. */
const SEARCH_BATCH = 256;

/** The default method's scorer. It takes its shard for the whole pool: see `SpreadScorer` for one among others. */
export class MultiViewScorer implements Scorer {
  /** What it answers when any scorer of the pool searches. */
  readonly steps: Searcher;
  readonly search: Search;
  private readonly pruner: CompiledLinear;
  private readonly classifier: Committee;
  private readonly explainer: Explainer;

  /** The `finders` must cover what the shard holds. */
  constructor(
    readonly part: PairPart,
    readonly shard: Shard = new Shard({ ...part, views: viewsNamed(part.views) }),
    readonly finders: Finders = { siamese: siameseOf(part, shard) },
  ) {
    this.pruner = new CompiledLinear(meanLinear(part.classifier.map(({ linear }) => linear)));
    this.classifier = new Committee(part.classifier);
    this.explainer = new Explainer(shard.views, part);
    this.steps = new Searcher(shard, part, finders.siamese, {
      score: (query, { person }, row) => sigmoid(this.logOdds(query, person, row) + this.crowding(query)),
      explain: (query, other, row, reasons) => this.explanationOf(query, other, row, reasons),
    });
    this.search = new Search(shard, part, finders);
  }

  get size(): number {
    return this.shard.size;
  }

  upsert(profile: Profile): void {
    this.release(profile.cookieId);
    const entry = this.shard.pack(profile);
    this.shard.insert(entry);
    this.finders.siamese?.add(entry);
  }

  remove(cookieId: string): void {
    this.release(cookieId);
    this.shard.remove(cookieId);
  }

  refresh(): void {
    this.shard.refresh();
  }

  shortlist(cookieIds: readonly string[], atLeast: number = 0): Shortlist[] {
    return [...this.batchesOf(cookieIds)].flatMap((batch) => this.shortlistsOf(batch, atLeast));
  }

  preview(profile: Profile): Shortlist {
    return this.shortlistsOf([this.shard.pack(profile)], 0)[0];
  }

  /** For each entry, the hits that make its shortlist, best first. */
  bestHits(entries: readonly Entry[], atLeast: number): Hit[][] {
    const { search, steps, finders } = this;
    // The memo has rows only for cookies that have a slot.
    if (finders.memo && entries.some(({ slot }) => slot === NO_SLOT)) finders.memo = undefined;
    const queries = askAlone(steps, search.count(entries.filter(isSearched)));
    return askAlone(steps, this.hitsOf(entries, queries, atLeast));
  }

  /** The rest of `bestHits`, once the entries that are searched for have been counted. */
  *hitsOf(entries: readonly Entry[], queries: readonly Query[], atLeast: number): Asking<Hit[][]> {
    const rules = { floor: SCORE_FLOOR, atLeast, loginBlind: this.part.learntFromAnonymous };
    const hits = yield* this.search.score(queries, yield* this.search.rank(queries, false), rules);
    let next = 0;
    return entries.map((entry) => (isSearched(entry) ? bestOf(hits[next++], atLeast) : []));
  }

  explain(cookieId: string, otherCookieId: string, reasons: number = Infinity): Explanation | undefined {
    const entry = this.shard.get(cookieId);
    if (entry === undefined) return undefined;
    const [query] = askAlone(this.steps, this.search.count([entry]));
    return this.steps.explain({ pairs: [{ query, otherCookieId }], reasons })[0];
  }

  stats(): Record<string, number> {
    const { keys, overflowed, capacity } = this.shard.postings;
    const { vectors = 0, deadVectors = 0 } = this.finders.siamese?.stats() ?? {};
    return {
      cookies: this.size,
      keys,
      overflowed_keys: overflowed,
      posting_slots: capacity,
      vectors,
      dead_vectors: deadVectors,
    };
  }

  private *batchesOf(cookieIds: readonly string[]): Generator<Entry[]> {
    for (let at = 0; at < cookieIds.length; at += SEARCH_BATCH)
      yield cookieIds.slice(at, at + SEARCH_BATCH).flatMap((cookieId) => this.shard.get(cookieId) ?? []);
  }

  private shortlistsOf(entries: readonly Entry[], atLeast: number): Shortlist[] {
    return shortlistsOf(entries, this.bestHits(entries, atLeast));
  }

  private explanationOf(query: Query, other: Entry, row: Float32Array, reasons: number): Explanation {
    const pruned = this.pruner.logOdds(row) < this.part.pruneBelow;
    const { baseline, byFeature } = pruned
      ? this.pruner.contributions(row)
      : this.classifier.contributions(row, this.personOf(query, other.person));
    return {
      score: sigmoid(this.logOdds(query, other.person, row) + this.crowding(query)),
      baseline: baseline + this.crowding(query),
      evidence: this.explainer.evidenceOf([query, other], row, byFeature, reasons),
    };
  }

  /** Comes before every change, since that outdates the memo and the cookie's vector. */
  private release(cookieId: string): void {
    this.finders.memo = undefined;
    const slot = this.shard.slotOf(cookieId);
    if (slot !== undefined) this.finders.siamese?.remove(slot);
  }

  /** In a pool twice as large as the model knew, twice as many strangers look alike, so the odds are halved. */
  private crowding({ poolCookies }: Query): number {
    const { cookies } = this.part.background;
    return poolCookies > cookies ? Math.log(cookies / poolCookies) : 0;
  }

  /** A pair with a labelled cookie may have been trained on, so a model that never saw it must score it. */
  private personOf({ entry: { person } }: Query, other: number): number {
    return this.part.learntFromAnonymous ? eitherPerson(person, other) : Math.max(person, other);
  }

  private logOdds(query: Query, person: number, row: Float32Array): number {
    const rough = this.pruner.logOdds(row);
    return rough < this.part.pruneBelow ? rough : this.classifier.logOdds(row, this.personOf(query, person));
  }
}

/** An empty index for the model's Siamese network, if it has one. */
export function siameseOf({ encoder, dense }: PairPart, { views }: Shard): Siamese | undefined {
  return encoder ? new EncoderIndex(encoder, views) : dense && new DenseIndex(dense, views.length);
}

export function shortlistOf(entry: Entry, candidates: Candidate[]): Shortlist {
  const { cookieId, events, firstSeen, lastSeen, login, setAside, look, identifiers } = entry;
  return { cookieId, events, firstSeen, lastSeen, login, setAside, look, identifiers, candidates };
}

export function shortlistsOf(entries: readonly Entry[], hits: readonly Hit[][]): Shortlist[] {
  return entries.map((entry, at) =>
    shortlistOf(
      entry,
      hits[at].map(({ cookieId, events, score }) => ({ cookieId, events, score })),
    ),
  );
}

export function isSearched({ setAside }: Entry): boolean {
  return setAside === undefined;
}

function bestOf(hits: Hit[], atLeast: number): Hit[] {
  hits.sort((a, b) => b.score - a.score || (a.cookieId < b.cookieId ? -1 : 1));
  return hits.filter(({ score }, at) => at < atLeast || (score >= SCORE_FLOOR && at < MOST_LISTED));
}
