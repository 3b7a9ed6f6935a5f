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
let quality: LiveQuality | undefined;
let loginShare: Model['loginShare'];
let pairs: PublishedPair[] = [];
let memberships: Membership[] = [];
/** The travellers that were at the cap when last looked at, and those whose cookies have changed since. */
const atCap = new Set<string>();

function countAtCap(settled: Linker, changes: Changes): number {
  for (const { travellerId } of changes.memberships) atCap.add(travellerId);
  for (const travellerId of atCap) if (!settled.isAtCap(travellerId)) atCap.delete(travellerId);
  return atCap.size;
}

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

  clear(): void {
    [linker, quality] = [undefined, undefined];
    atCap.clear();
  },

  useModel(model: Model): void {
    linker?.useModel(model);
    quality?.restartSample();
    ({ loginShare } = model);
  },

  /** Takes packed shortlists. A cookie without one is removed. Null says that it has been erased. */
  update(cookieIds: string[], lists: (string | null | undefined)[]): void {
    for (const [at, list] of lists.entries()) {
      const shortlist = list ? unpackShortlist(cookieIds[at], list) : undefined;
      if (shortlist === undefined) {
        quality?.remove(cookieIds[at]);
        if (list === null) linker?.erase(cookieIds[at]);
        else linker?.remove(cookieIds[at]);
        continue;
      }
      quality?.observe(shortlist);
      shortlist.candidates = hopefulIn(shortlist);
      linker?.update(shortlist);
      const membership = linker?.membership(shortlist.cookieId);
      if (membership) atCap.add(membership.travellerId);
    }
  },

  settle(
    rulings: RulingChange[],
  ): { changes: Changes; live: Live; screening: Screening; atCap: number } | undefined {
    if (linker === undefined || quality === undefined) return undefined;
    for (const ruling of rulings) linker.rule(ruling);
    const changes = linker.settle();
    return {
      changes,
      live: quality.take(changes, loginShare),
      screening: linker.screening,
      atCap: countAtCap(linker, changes),
    };
  },

  foresee: (shortlist: Shortlist, minProbability?: number): Pair[] | undefined =>
    linker?.foresee(shortlist, minProbability),

  verdict: (cookieId: string, otherCookieId: string): Verdict | undefined =>
    linker?.verdict(cookieId, otherCookieId),
};

export type LinkerApi = typeof api;
serve(api);
