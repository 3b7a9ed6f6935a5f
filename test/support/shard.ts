import { Shard } from '../../src/index/shard.js';
import type { View } from '../../src/index/signals/view.js';
import type { Profile } from '../../src/profiles/profile.js';
import type { MultiViewScorer } from '../../src/scoring/multi-view-scorer.js';
import { type FarShard, SpreadScorer } from '../../src/scoring/spread-scorer.js';
import { answerEncoded } from '../../src/scoring/wire.js';
import { hashText } from '../../src/support/hash.js';
import { createScorer } from '../../src/training/create-scorer.js';
import type { Model } from '../../src/training/model.js';

export function shardOf(views: readonly View[], profiles: readonly Profile[] = []): Shard {
  const shard = new Shard({ views, foldsByCookie: true });
  for (const profile of profiles) shard.insert(shard.pack(profile));
  return shard;
}

function afar({ steps }: MultiViewScorer): FarShard {
  return async (step, request) => answerEncoded(steps, step, request);
}

/** Splits the profiles over several shards, each of which searches all. */
export async function splitPool(model: Model, profiles: readonly Profile[], shards: number) {
  const scorers = (await Promise.all(
    Array.from({ length: shards }, () => createScorer(model)),
  )) as MultiViewScorer[];
  for (const profile of profiles) scorers[(hashText(profile.cookieId) >>> 0) % shards].upsert(profile);
  const spread = scorers.map((own) => new SpreadScorer(own, scorers.filter((one) => one !== own).map(afar)));
  await Promise.all(spread.map((one) => one.count(profiles.map(({ cookieId }) => cookieId))));
  return {
    scorers,
    spread,
    async shortlist(cookieIds: readonly string[], atLeast?: number) {
      const lists = (await Promise.all(spread.map((one) => one.shortlist(cookieIds, atLeast)))).flat();
      const byId = new Map(lists.map((list) => [list.cookieId, list]));
      return cookieIds.map((cookieId) => byId.get(cookieId));
    },
  };
}
