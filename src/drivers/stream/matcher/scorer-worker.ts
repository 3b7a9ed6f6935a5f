// Holds one model's Scorer, off the thread that talks to Kafka.
import { setImmediate as yieldToMessages } from 'node:timers/promises';
import { succeedScorer } from '../../../model/create-scorer.js';
import { createLiveScorer, previewShortlist } from '../../../model/live-scorer.js';
import type { Model } from '../../../model/model.js';
import type { Explanation, Scorer, Shortlist } from '../../../matching/scorer.js';
import { decodeProfile } from '../../../profiles/codec.js';
import type { Profile } from '../../../profiles/profile.js';
import { unlessCorrupt } from '../control-state.js';
import { serve } from '../../../thread.js';
import { type Scored, scoredOf } from './scored.js';

/** Between slices the linker's requests for evidence get their turn. */
const SLICE_COOKIES = 16;

let scorer: Scorer;

const api = {
  async start(model: Model): Promise<void> {
    scorer = await createLiveScorer(model);
  },

  switchTo(model: Model): void {
    scorer = succeedScorer(scorer, model);
  },

  /** A cookie without a profile is removed. Returns the number of profiles that could not be read. */
  update(cookieIds: string[], profiles: (string | undefined)[]): number {
    let unreadable = 0;
    for (const [at, bytes] of profiles.entries()) {
      const profile =
        bytes === undefined ? null : unlessCorrupt(() => decodeProfile(Buffer.from(bytes, 'latin1')));
      // A cookie that is known only from an identify call has nothing to match on yet.
      if (profile && profile.events > 0) scorer.upsert(profile);
      else scorer.remove(cookieIds[at]);
      if (profile === undefined) unreadable++;
    }
    return unreadable;
  },

  /** With `exactly`, the scores do not depend on the order in which the profiles came. */
  async score(cookieIds: string[], exactly: boolean): Promise<Scored[]> {
    if (exactly) scorer.refresh?.();
    const scored: Scored[] = [];
    for (let at = 0; at < cookieIds.length; at += SLICE_COOKIES) {
      if (at > 0) await yieldToMessages();
      scored.push(...scorer.shortlist(cookieIds.slice(at, at + SLICE_COOKIES)).map(scoredOf));
    }
    return scored;
  },

  /** So many of each cookie's best candidates, hopeful or not. It is JSON, which passes between threads fastest. */
  nearest(counts: Map<string, number>): Map<string, string> {
    const shortlists = scorer.shortlist([...counts.keys()], Math.max(...counts.values()));
    return new Map(
      shortlists.map(({ cookieId, candidates }) => [
        cookieId,
        JSON.stringify(candidates.slice(0, counts.get(cookieId))),
      ]),
    );
  },

  preview: (profile: Profile): Shortlist => previewShortlist(scorer, profile),

  /** With `reasons`, only that many of each pair's strongest. */
  explain: (pairs: [string, string][], reasons?: number): (Explanation | undefined)[] =>
    pairs.map((pair) => scorer.explain(...pair, reasons)),

  stats: (): Record<string, number> => scorer.stats(),
};

export type ScorerApi = typeof api;
serve(api);
