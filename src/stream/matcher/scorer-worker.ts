// Holds one model's Scorer, off the thread that talks to Kafka.
import { setImmediate as yieldToMessages } from 'node:timers/promises';
import { NotWhole } from '../../api/http/not-whole.js';
import { createScorer } from '../../training/create-scorer.js';
import type { Model } from '../../training/model.js';
import { Succession } from '../../engine/succession.js';
import type { Explanation, Scorer, Shortlist } from '../../scoring/scorer.js';
import { MultiViewScorer } from '../../scoring/multi-view-scorer.js';
import { SpreadScorer } from '../../scoring/spread-scorer.js';
import type { Step } from '../../scoring/steps.js';
import { answerEncoded } from '../../scoring/wire.js';
import { type Peer } from '../shards/calls.js';
import { decodeProfile } from '../../profiles/codec.js';
import type { Profile } from '../../profiles/profile.js';
import { unlessCorrupt } from '../control-state.js';
import { serve } from '../../support/thread.js';
import { type Scored, scoredOf } from './scored.js';
import { LEAST_LISTED } from './shortlist-record.js';

/** Between slices the linker's requests for evidence get their turn. */
const SLICE_COOKIES = 16;
const LOOKUP_COOKIES = 8;
/** A batch so large means that scoring is behind. Longer slices then cost less, and leave less to the API. */
const BEHIND = { batch: 256, slice: 64 };
/** Each slice costs calls to all other shards. */
const SPREAD_SLICE = 500;

/** The other shards of the pool. Where there are none, this thread's own is the whole. */
type Others = readonly Peer[];

export interface ScorerListener {
  askStep(peer: Peer, step: Step, request: Uint8Array): Promise<Uint8Array>;
}

let scorer: Scorer;
let succession: Succession | undefined;

let lastInLine: Promise<unknown> = Promise.resolve();

/**
 * Does the API's work one piece in each turn of the event loop, so that a slice of scoring comes between any two.
 * Node handles up to a thousand messages in a turn, so work that was done as it came could shut scoring out.
 */
function inTurn<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  // The next in line need not wait for other shards to answer this one.
  const turn = (lastInLine = lastInLine.then(() => yieldToMessages()));
  return turn.then(work);
}

function ownShard(): MultiViewScorer {
  if (scorer instanceof MultiViewScorer) return scorer;
  throw new Error('only the default method can search several shards');
}

function spread(others: Others): SpreadScorer {
  const own = ownShard();
  const farShardOf =
    (peer: Peer) =>
    async (step: Step, request: Uint8Array): Promise<Uint8Array> => {
      const answer = await listener.askStep(peer, step, request);
      if (scorer !== own) throw new NotWhole('the matchers are changing to another model');
      return answer;
    };
  return new SpreadScorer(own, others.map(farShardOf));
}

function searcher(others: Others): Scorer | SpreadScorer {
  return others.length > 0 ? spread(others) : scorer;
}

const api = {
  async start(model: Model): Promise<void> {
    scorer = await createScorer(model);
  },

  prepare(model: Model): void {
    succession = new Succession(scorer, model);
  },

  /** Returns the number of cookies that the prepared model has yet to encode. */
  advance: (cookies: number): number => succession?.advance(cookies) ?? 0,

  switchOver(): void {
    [scorer, succession] = [succession?.finish() ?? scorer, undefined];
  },

  /** A cookie without a profile is removed. Returns the number of profiles that could not be read. */
  update(cookieIds: string[], profiles: (string | undefined)[]): number {
    let unreadable = 0;
    for (const [at, bytes] of profiles.entries()) {
      const profile =
        bytes === undefined ? null : unlessCorrupt(() => decodeProfile(Buffer.from(bytes, 'latin1')));
      // A cookie that is known only from an identify call has nothing to match on yet.
      const apply = (): void => (profile?.events ? scorer.upsert(profile) : scorer.remove(cookieIds[at]));
      if (succession) succession.change(cookieIds[at], apply);
      else apply();
      if (profile === undefined) unreadable++;
    }
    return unreadable;
  },

  /** With `exactly`, the scores do not depend on the order in which the profiles came. */
  async score(cookieIds: string[], exactly: boolean, others: Others): Promise<Scored[]> {
    if (exactly) scorer.refresh?.();
    const scored: Scored[] = [];
    const alone = cookieIds.length < BEHIND.batch ? SLICE_COOKIES : BEHIND.slice;
    const slice = others.length > 0 ? SPREAD_SLICE : alone;
    for (let at = 0; at < cookieIds.length; at += slice) {
      if (at > 0) await yieldToMessages();
      const shortlists = await searcher(others).shortlist(cookieIds.slice(at, at + slice), LEAST_LISTED);
      scored.push(...shortlists.map(scoredOf));
    }
    return scored;
  },

  /** So many of each cookie's best candidates, hopeful or not. It is JSON, which passes between threads fastest. */
  async nearest(counts: Map<string, number>, others: Others): Promise<Map<string, string>> {
    const [asked, lists] = [[...counts], new Map<string, string>()];
    while (asked.length > 0) {
      const part = new Map(asked.splice(0, LOOKUP_COOKIES));
      const shortlists = await inTurn(() =>
        searcher(others).shortlist([...part.keys()], Math.max(...part.values())),
      );
      for (const { cookieId, candidates } of shortlists)
        lists.set(cookieId, JSON.stringify(candidates.slice(0, part.get(cookieId))));
    }
    return lists;
  },

  preview: (profile: Profile, others: Others): Promise<Shortlist> =>
    inTurn(() => searcher(others).preview(profile)),

  /** With `reasons`, only that many of each pair's strongest. */
  async explain(
    pairs: [string, string][],
    reasons: number | undefined,
    others: Others,
  ): Promise<(Explanation | undefined)[]> {
    if (others.length > 0) return spread(others).explain(pairs, reasons);
    return pairs.map((pair) => scorer.explain(...pair, reasons));
  },

  refresh: (): void => scorer.refresh?.(),

  count: (cookieIds: string[], others: Others): Promise<void> => spread(others).count(cookieIds),

  answerStep: (step: Step, request: Uint8Array): Uint8Array => answerEncoded(ownShard().steps, step, request),

  stats: (): Record<string, number> => scorer.stats(),
};

export type ScorerApi = typeof api;
const listener = serve<ScorerListener>(api);
