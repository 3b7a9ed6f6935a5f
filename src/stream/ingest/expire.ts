import { decodeStoredProfile } from '../../profiles/codec.js';
import type { IngestContext } from './context.js';
import type { ProfileWriter } from './writer.js';

/** So that a mass expiry takes turns with the events. */
const COOKIES_PER_SHARD = 100;
const SWEEP_EVERY_MS = 60_000;

/** Removes some of the profiles whose time is up. Returns how long the next sweep may wait. */
export async function sweep(
  { store, expiryMs, meter }: IngestContext,
  writer: ProfileWriter,
): Promise<number> {
  const cutoff = Date.now() - expiryMs;
  const due = await Promise.all(store.shards.map((shard) => shard.arrivedBy(cutoff, COOKIES_PER_SHARD)));
  const removed = new Set<string>();
  await writer.update(due.flat(), (cookieId, held) => {
    if (typeof held === 'string' || decodeStoredProfile(held).arrivedAt > cutoff) return held;
    removed.add(cookieId);
    return 'absent';
  });
  await writer.unlist(due.flat());
  meter('profiles_removed_total', removed.size, 'expiry');
  return due.some(({ length }) => length === COOKIES_PER_SHARD) ? 0 : Math.min(SWEEP_EVERY_MS, expiryMs / 10);
}
