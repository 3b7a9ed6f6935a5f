// Holds the Linker, off the thread that talks to Kafka: its first settling goes through the whole pool.
import type { Changes, Membership, Pair, Verdict } from '../../linking/decisions.js';
import type { RulingChange } from '../../linking/clustering/rulings.js';
import type { Screening } from '../../linking/crowds/screen.js';
import { Linker } from '../../linking/linker.js';
import { hopefulIn, type Shortlist } from '../../scoring/scorer.js';
import type { Model } from '../../training/model.js';
import type { LinkingSettings } from '../../settings/groups/linking.js';
import { unpackShortlist } from '../matcher/held-shortlist.js';
import { serve } from '../../support/thread.js';
import { type Live, LiveQuality } from './live-quality.js';
import type { PublishedPair } from './published.js';

let linker: Linker | undefined;
let quality: LiveQuality;
let loginShare: Model['loginShare'];
let pairs: PublishedPair[] = [];
let memberships: Membership[] = [];

const api = {
  /** Takes in a part of what has been published, for the next `restart`. */
  recall(morePairs: PublishedPair[], moreMemberships: Membership[]): void {
    pairs.push(...morePairs);
    memberships.push(...moreMemberships);
  },

  restart(model: Model, settings: LinkingSettings): void {
    linker = new Linker(model, settings, { pairs, memberships });
    quality = new LiveQuality(settings.maxTravellerCookies, (cookieId) => linker?.pairsOf(cookieId) ?? []);
    ({ loginShare } = model);
    [pairs, memberships] = [[], []];
  },

  useModel(model: Model): void {
    linker?.useModel(model);
    quality.restartSample();
    ({ loginShare } = model);
  },

  /** Takes packed shortlists. A cookie without one is removed. Null says that it has been erased. */
  update(cookieIds: string[], lists: (string | null | undefined)[]): void {
    for (const [at, list] of lists.entries()) {
      const shortlist = list ? unpackShortlist(cookieIds[at], list) : undefined;
      if (shortlist === undefined) {
        quality.remove(cookieIds[at]);
        if (list === null) linker?.erase(cookieIds[at]);
        else linker?.remove(cookieIds[at]);
        continue;
      }
      quality.observe(shortlist);
      shortlist.candidates = hopefulIn(shortlist);
      linker?.update(shortlist);
    }
  },

  settle(rulings: RulingChange[]): { changes: Changes; live: Live; screening: Screening } | undefined {
    if (linker === undefined) return undefined;
    for (const ruling of rulings) linker.rule(ruling);
    const changes = linker.settle();
    return { changes, live: quality.take(changes, loginShare), screening: linker.screening };
  },

  foresee: (shortlist: Shortlist, minProbability?: number): Pair[] | undefined =>
    linker?.foresee(shortlist, minProbability),

  verdict: (cookieId: string, otherCookieId: string): Verdict | undefined =>
    linker?.verdict(cookieId, otherCookieId),
};

export type LinkerApi = typeof api;
serve(api);
