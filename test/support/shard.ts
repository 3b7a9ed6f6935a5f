import { deserialize, serialize } from 'node:v8';
import { Shard } from '../../src/index/shard.js';
import type { View } from '../../src/index/signals/view.js';
import type { Profile } from '../../src/profiles/profile.js';
import type { MultiViewScorer } from '../../src/scoring/multi-view-scorer.js';
import type { ShardSteps } from '../../src/scoring/steps.js';
import { hashText } from '../../src/support/hash.js';
import { createScorer } from '../../src/training/create-scorer.js';
import type { Model } from '../../src/training/model.js';

export function shardOf(views: readonly View[], profiles: readonly Profile[] = []): Shard {
  const shard = new Shard({ views, foldsByCookie: true });
  for (const profile of profiles) shard.insert(shard.pack(profile));
  return shard;
}

/** A shard that gets and gives only copies, as one in another process would. */
function afar(steps: ShardSteps): ShardSteps {
  const copying = (step: keyof ShardSteps) => (request) =>
    deserialize(serialize(steps[step](deserialize(serialize(request)))));
  return {
    count: copying('count'),
    rank: copying('rank'),
    score: copying('score'),
    siblings: copying('siblings'),
  };
}

/** Splits the profiles over several shards, and gives the scorer that owns a cookie. */
export async function splitPool(model: Model, profiles: readonly Profile[], shards: number) {
  const scorers = (await Promise.all(
    Array.from({ length: shards }, () => createScorer(model)),
  )) as MultiViewScorer[];
  const ownerOf = (cookieId: string) => scorers[(hashText(cookieId) >>> 0) % shards];
  for (const profile of profiles) ownerOf(profile.cookieId).upsert(profile);
  for (const scorer of scorers) scorer.searchIn(scorers.map(({ steps }) => afar(steps)));
  const ownedBy = (scorer, ids: readonly string[]) => ids.filter((cookieId) => ownerOf(cookieId) === scorer);
  for (const scorer of scorers)
    scorer.count(
      ownedBy(
        scorer,
        profiles.map(({ cookieId }) => cookieId),
      ),
    );
  return {
    ownerOf,
    shortlist(cookieIds: readonly string[], atLeast?: number) {
      const lists = scorers.flatMap((scorer) => scorer.shortlist(ownedBy(scorer, cookieIds), atLeast));
      const byId = new Map(lists.map((list) => [list.cookieId, list]));
      return cookieIds.map((cookieId) => byId.get(cookieId));
    },
  };
}
