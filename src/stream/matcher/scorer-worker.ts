// Holds one model's Scorer, off the thread that talks to Kafka.
import { setImmediate as yieldToMessages } from 'node:timers/promises';
import { createScorer } from '../../training/create-scorer.js';
import type { Model } from '../../training/model.js';
import { Succession } from '../../engine/succession.js';
import type { Explanation, Scorer, Shortlist } from '../../scoring/scorer.js';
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

let scorer: Scorer;
let succession: Succession | undefined;

let lastInLine: Promise<unknown> = Promise.resolve();

/**
 * Does the API's work one piece in each turn of the event loop, so that a slice of scoring comes between any two.
 * Node handles up to a thousand messages in a turn, so work that was done as it came could shut scoring out.
 */
function inTurn<Result>(work: () => Result): Promise<Result> {
  const result = lastInLine.then(() => yieldToMessages()).then(work);
  lastInLine = result.catch(() => undefined);
  return result;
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
  async score(cookieIds: string[], exactly: boolean): Promise<Scored[]> {
    if (exactly) scorer.refresh?.();
    const scored: Scored[] = [];
    const slice = cookieIds.length < BEHIND.batch ? SLICE_COOKIES : BEHIND.slice;
    for (let at = 0; at < cookieIds.length; at += slice) {
      if (at > 0) await yieldToMessages();
      scored.push(...scorer.shortlist(cookieIds.slice(at, at + slice), LEAST_LISTED).map(scoredOf));
    }
    return scored;
  },

  /** So many of each cookie's best candidates, hopeful or not. It is JSON, which passes between threads fastest. */
  async nearest(counts: Map<string, number>): Promise<Map<string, string>> {
    const [asked, lists] = [[...counts], new Map<string, string>()];
    while (asked.length > 0) {
      const part = new Map(asked.splice(0, LOOKUP_COOKIES));
      const shortlists = await inTurn(() => scorer.shortlist([...part.keys()], Math.max(...part.values())));
      for (const { cookieId, candidates } of shortlists)
        lists.set(cookieId, JSON.stringify(candidates.slice(0, part.get(cookieId))));
    }
    return lists;
  },

  preview: (profile: Profile): Promise<Shortlist> => inTurn(() => scorer.preview(profile)),

  /** With `reasons`, only that many of each pair's strongest. */
  explain: (pairs: [string, string][], reasons?: number): (Explanation | undefined)[] =>
    pairs.map((pair) => scorer.explain(...pair, reasons)),

  stats: (): Record<string, number> => scorer.stats(),
};

export type ScorerApi = typeof api;
serve(api);
