import { hashPair, hashText } from '../support/hash.js';
import type { Profile } from '../profiles/profile.js';
import { ProfileKeys } from '../index/signals/profile-keys.js';
import { SIGNALS } from '../index/signals/table.js';

export const VECTOR_WIDTH = 256;

let cookie: ProfileKeys | undefined;

function normalise(vector: Float32Array): Float32Array {
  const norm = Math.hypot(...vector) || 1;
  return vector.map((value) => value / norm);
}

/**
 * One cookie, or a traveller's cookies, as a unit vector: the weighted views, hashed into a fixed width.
 * Nothing in it is fitted, so vectors from different days and models can be compared.
 */
export function profileVector(profiles: readonly Profile[]): Float32Array {
  const vector = new Float32Array(VECTOR_WIDTH);
  cookie ??= new ProfileKeys(SIGNALS.filter(({ taste }) => taste));
  for (const profile of profiles) {
    cookie.load(profile);
    for (const { name, taste: weight } of SIGNALS) {
      if (weight === undefined) continue;
      const { keys, counts, size } = cookie.keysOf(name);
      const frequencies = Array.from(counts.subarray(0, size), (count) => 1 + Math.log(count));
      const norm = Math.hypot(...frequencies);
      frequencies.forEach((frequency, index) => {
        const hash = hashPair(hashText(name), keys[index]);
        vector[hash & (VECTOR_WIDTH - 1)] += ((hash < 0 ? -weight : weight) * frequency) / norm;
      });
    }
  }
  return normalise(vector);
}
