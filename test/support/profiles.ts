// The two places that hold profiles, each read as a map from cookie id.
import type { Kafka } from '../../src/stream/kafka/kafka.js';
import { decodeProfile } from '../../src/profiles/codec.js';
import type { Profile } from '../../src/profiles/profile.js';
import type { ProfileStore } from '../../src/stream/redis/profile-store.js';
import { compacted } from './kafka.js';

export async function profilesInRedis(store: ProfileStore) {
  const profiles = new Map<string, Profile>();
  for await (const page of store.scan()) for (const profile of page) profiles.set(profile.cookieId, profile);
  return profiles;
}

export async function profilesOnTopic(kafka: Kafka, topic: string) {
  const last = [...(await compacted(kafka, topic))];
  return new Map(last.map(([cookieId, { value }]) => [cookieId, decodeProfile(value!)]));
}
