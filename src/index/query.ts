import { type Entry, keysOf, NO_SLOT, writeNorms } from './entry.js';
import { oldestOf } from './people.js';
import { type CountRequest, type Counts, indexedLogin, type Shard } from './shard.js';

/** A cookie that is searched for, with what the whole pool has said of it. */
export interface Query {
  entry: Entry;
  poolCookies: number;
  // By the key's index in the entry.
  holders: Int32Array;
  idf: Float32Array;
  /** What the model's Siamese network makes of it. */
  vector: Int8Array | Float32Array | undefined;
}

export function countRequest(entries: readonly Entry[], views: number): CountRequest {
  return { keys: entries.map((entry) => keysOf(entry, views)), logins: entries.map(indexedLogin) };
}

/** Sums every shard's counts, and gives each entry its norms and its person. Those with a slot are the `owner`'s. */
export function queriesOf(entries: readonly Entry[], counts: readonly Counts[], owner: Shard): Query[] {
  const poolCookies = counts.reduce((sum, { cookies }) => sum + cookies, 0);
  const rarity = owner.rarityIn(poolCookies);
  const views = owner.views.length;
  const allHolders = new Int32Array(counts[0].holders.length);
  for (const { holders } of counts) for (let at = 0; at < holders.length; at++) allHolders[at] += holders[at];
  const allIdf = new Float32Array(allHolders.length);
  let end = 0;
  return entries.map((entry, index) => {
    const { data, slot, login = '' } = entry;
    const start = end;
    end += data[views - 1] - 2 * views;
    const [holders, idf] = [allHolders.subarray(start, end), allIdf.subarray(start, end)];
    // A cookie that the pool lacks is weighed as if it had been added.
    const uncounted = Number(slot === NO_SLOT);
    for (let at = 0; at < holders.length; at++)
      idf[at] = rarity.idf(data[2 * views + at], (holders[at] += uncounted));
    writeNorms(data, 0, views, idf);
    const oldest = counts.map((one) => one.oldest[index]).filter((one) => one !== undefined);
    entry.person = owner.personOf(login, oldest.length > 0 ? oldestOf(oldest) : undefined);
    if (slot !== NO_SLOT) owner.keepCounted(entry);
    return { entry, poolCookies, holders, idf, vector: undefined };
  });
}
