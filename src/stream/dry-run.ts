import { scoreAll } from '../batch/match-all.js';
import { previewChange } from '../engine/preview.js';
import { PackedProfiles, encodeProfiles } from '../profiles/packed.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import type { Model } from '../training/model.js';
import { ControlState } from './control-state.js';
import { requireTopic } from './kafka/connect.js';
import { type Kafka, readToEnd } from './kafka/kafka.js';
import { topicsOf } from './kafka/topics.js';
import { Published } from './linker/published.js';
import type { RedisClient } from './redis/connect.js';
import { ProfileStore } from './redis/profile-store.js';

/** Matches a deployment's whole pool in this process, and says how that differs from what it has published. */
export async function dryRun(
  { kafka, redis, prefix }: { kafka: Kafka; redis: RedisClient; prefix: string },
  model: Model,
  linking: LinkingSettings,
): Promise<string> {
  const topics = topicsOf({ prefix });
  await requireTopic(kafka, topics.matches);
  const [control, published, profiles] = [new ControlState(), new Published(topics), new PackedProfiles()];
  for await (const { records } of readToEnd(kafka, [topics.control]))
    for (const record of records) control.read(record);
  for await (const batch of readToEnd(kafka, [topics.matches, topics.travellers])) published.apply(batch);
  for await (const page of new ProfileStore(redis, prefix).scan())
    profiles.add(
      encodeProfiles(page.filter(({ cookieId, events }) => events > 0 && !control.isErased(cookieId))),
    );

  const { shortlists } = await scoreAll(profiles, model);
  const pairs = [...published.allMatches()];
  const standing = { pairs, memberships: published.memberships, rulings: control.rulings.list() };
  return previewChange(standing, { model, shortlists, linking });
}
