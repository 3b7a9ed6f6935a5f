import { GUEST, HostPool } from '../index/host-pool.js';
import type { Scorer, Shortlist } from '../scoring/scorer.js';
import { MultiViewScorer } from '../scoring/multi-view-scorer.js';
import { viewsNamed } from '../index/signals/views.js';
import type { Profile } from '../profiles/profile.js';
import { createScorer } from '../training/create-scorer.js';
import type { Model } from '../training/model.js';

/** An empty pool for the model, on which `previewShortlist` can be called. */
export async function createLiveScorer(model: Model): Promise<Scorer> {
  if (model.method !== 'default') return createScorer(model);
  const { pairs } = model;
  return new MultiViewScorer(
    pairs,
    new HostPool(viewsNamed(pairs.views), pairs.background, pairs.foldsByCookie === true),
  );
}

function asGuest(scorer: Scorer, profile: Profile): Shortlist {
  try {
    scorer.upsert({ ...profile, cookieId: GUEST });
    return scorer.shortlist([GUEST])[0];
  } finally {
    scorer.remove(GUEST);
  }
}

/** A guest's shortlist as that of the cookie which it stood for. */
export function previewed(shortlist: Shortlist, cookieId: string): Shortlist {
  return {
    ...shortlist,
    cookieId,
    candidates: shortlist.candidates.filter((one) => one.cookieId !== cookieId),
  };
}

/** The shortlist that a profile would get. The pool is left as it was, with any earlier profile of the cookie. */
export function previewShortlist(scorer: Scorer, profile: Profile): Shortlist {
  return previewed(scorer.preview?.(profile) ?? asGuest(scorer, profile), profile.cookieId);
}
