// Holds the Linker, off the thread that talks to Kafka: its first settling goes through the whole pool.
import type { Changes, Pair, Verdict } from '../../linking/decisions.js';
import type { RulingChange } from '../../linking/clustering/rulings.js';
import type { Screening } from '../../linking/crowds/screen.js';
import { Cookies } from '../../linking/cookies.js';
import { Linker, type Published } from '../../linking/linker.js';
import type { Shortlist } from '../../scoring/scorer.js';
import type { Model } from '../../training/model.js';
import type { LinkingSettings } from '../../settings/groups/linking.js';
import { unpackShortlist } from '../matcher/held-shortlist.js';
import { serve } from '../../support/thread.js';
import { type Live, LiveQuality } from './live-quality.js';

/** More than this are decided and published in turns. */
const MOST_CHANGES = 50_000;

let linker: Linker | undefined;
let quality: LiveQuality | undefined;
let loginShare: Model['loginShare'];
/** The shortlists that have come while there was no linker. */
let early = new Cookies();
/** The linker that the next `restart` puts in its place. */
let next: Linker | undefined;
/** The travellers that were at the cap when last looked at, and those whose cookies have changed since. */
const atCap = new Set<string>();

function countAtCap(settled: Linker, changes: Changes): number {
  for (const { cookieId } of changes.memberships) noteSize(settled, cookieId);
  for (const travellerId of atCap) if (!settled.isAtCap(travellerId)) atCap.delete(travellerId);
  return atCap.size;
}

function noteSize(held: Linker, cookieId: string): void {
  const travellerId = held.largeTravellerOf(cookieId);
  if (travellerId !== undefined) atCap.add(travellerId);
}

const api = {
  begin(model: Model, settings: LinkingSettings): void {
    next = new Linker(model, settings);
    ({ loginShare } = model);
  },

  /** Takes in a part of what has been published, for the next `restart`. */
  recall(published: Published): void {
    next?.recall(published);
  },

  restart(): void {
    const [cookies, started] = [linker?.cookies ?? early, next as Linker];
    [linker, next, early] = [started, undefined, new Cookies()];
    for (const cookie of cookies.all()) started.update(cookies.shortlistOf(cookie));
    for (const cookie of started.cookies.all()) noteSize(started, started.cookies.idOf(cookie));
    quality = new LiveQuality(started.settings.maxTravellerCookies, started.cookies, (id) =>
      started.pairsOf(id),
    );
  },

  clear(): void {
    [linker, quality, early] = [undefined, undefined, new Cookies()];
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
      if (linker === undefined) {
        early.set(early.ensure(cookieIds[at]), shortlist);
        continue;
      }
      if (shortlist) quality?.observe(cookieIds[at], shortlist.setAside ? undefined : shortlist.login);
      else quality?.forget(cookieIds[at]);
      if (shortlist) linker.update(shortlist);
      else if (list === null) linker.erase(cookieIds[at]);
      else linker.remove(cookieIds[at]);
      noteSize(linker, cookieIds[at]);
    }
  },

  settle(
    rulings: RulingChange[],
  ): { changes: Changes; live: Live; screening: Screening; atCap: number; isSettled: boolean } | undefined {
    if (linker === undefined || quality === undefined) return undefined;
    for (const ruling of rulings) linker.rule(ruling);
    const changes = linker.settle(MOST_CHANGES);
    return {
      changes,
      live: quality.take(changes, loginShare),
      screening: linker.screening,
      atCap: countAtCap(linker, changes),
      isSettled: linker.isSettled,
    };
  },

  foresee: (shortlist: Shortlist, minProbability?: number): Pair[] | undefined =>
    linker?.foresee(shortlist, minProbability),

  verdict: (cookieId: string, otherCookieId: string): Verdict | undefined =>
    linker?.verdict(cookieId, otherCookieId),
};

export type LinkerApi = typeof api;
serve(api);
