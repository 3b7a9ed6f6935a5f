import { hashPair, hashText } from '../../hash.js';
import type { Profile } from '../../profiles/profile.js';
import { KeyDeriver } from '../signals/keys.js';
import type { BuiltInViewName } from '../signals/views.js';

export const VECTOR_WIDTH = 256;

/** Views of taste and habit. Those that only tell devices and dates apart say nothing of a traveller's kind. */
const TASTE: ReadonlyMap<string, number> = new Map(
  Object.entries({
    destination: 1,
    origin: 0.7,
    route: 0.5,
    site: 0.6,
    city: 0.4,
    country: 0.3,
    language: 0.3,
    productType: 0.3,
    productName: 0.3,
    cabin: 0.3,
    passengers: 0.3,
    stay: 0.3,
    attributes: 0.6,
  } satisfies Partial<Record<BuiltInViewName, number>>),
);

let deriver: KeyDeriver | undefined;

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
  deriver ??= new KeyDeriver();
  for (const profile of profiles) {
    deriver.derive(profile);
    for (const [name, { keys, counts, size }] of deriver.views) {
      const weight = TASTE.get(name);
      if (weight === undefined || size === 0) continue;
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
