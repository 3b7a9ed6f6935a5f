import { hashText } from '../../support/hash.js';
import { decodeStoredProfile, type StoredProfile } from '../../profiles/codec.js';
import type { Profile } from '../../profiles/profile.js';
import type { RedisClient } from './connect.js';
import { defineScripts, ProfileShard } from './profile-shard.js';

/** Enough to spread over a few dozen Cluster nodes, and few enough for one call each per batch. */
const SHARDS = 128;
const PAGE_COOKIES = 500;
export const NO_MARKS = '{}';

/** The profiles in Redis. Only ingest writes them. Failures are TripstitchErrors, retryable if they may pass. */
export class ProfileStore {
  readonly shards: readonly ProfileShard[];

  constructor(client: RedisClient, prefix: string) {
    defineScripts(client);
    this.shards = Array.from({ length: SHARDS }, (_, index) => new ProfileShard(client, prefix, index));
  }

  byShard(cookieIds: Iterable<string>): Map<ProfileShard, string[]> {
    const groups = new Map<ProfileShard, string[]>();
    for (const cookieId of cookieIds) {
      const shard = this.shards[(hashText(cookieId) >>> 0) % SHARDS];
      const group = groups.get(shard);
      if (group) group.push(cookieId);
      else groups.set(shard, [cookieId]);
    }
    return groups;
  }

  /** The profiles that are held, by cookie id, with their times of arrival. */
  async load(cookieIds: Iterable<string>): Promise<Map<string, StoredProfile>> {
    const found = new Map<string, StoredProfile>();
    const groups = [...this.byShard(cookieIds)];
    const reads = groups.map(async ([shard, ids]) => {
      for (const [at, held] of (await shard.read(ids, NO_MARKS)).entries()) {
        if (typeof held !== 'string') found.set(ids[at], decodeStoredProfile(held));
      }
    });
    await Promise.all(reads);
    return found;
  }

  /** Every profile that is held throughout the scan, once each, a few hundred at a time. */
  async *scan(): AsyncGenerator<Profile[]> {
    for (const shard of this.shards) {
      for await (const cookieIds of shard.cookieIds(PAGE_COOKIES)) {
        const page = [...(await this.load(cookieIds)).values()];
        if (page.length > 0) yield page.map(({ profile }) => profile);
      }
    }
  }

  async count(): Promise<number> {
    const counts = await Promise.all(this.shards.map((shard) => shard.count()));
    return counts.reduce((sum, count) => sum + count, 0);
  }
}
