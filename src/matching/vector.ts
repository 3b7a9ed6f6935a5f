import { hashPair, hashText } from '../hash.js';
import type { Profile } from '../profiles/profile.js';
import { cookieKeys } from './keys.js';
import type { Model } from './model.js';
import type { BuiltInViewName } from './views.js';

export const VECTOR_WIDTH = 256;

/** Views of taste and habit. Those that only tell devices and dates apart say nothing of a traveller's kind. */
const TASTE: Partial<Record<BuiltInViewName, number>> = {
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
};

function normalise(vector: Float32Array): Float32Array {
  const norm = Math.hypot(...vector) || 1;
  return vector.map((value) => value / norm);
}

/**
 * One cookie, or a traveller's cookies, as a unit vector: the weighted views, hashed into a fixed width.
 * Nothing in it is fitted, so vectors from different days and models can be compared.
 */
export function profileVector(profiles: readonly Profile[], _model?: Model): Float32Array {
  const vector = new Float32Array(VECTOR_WIDTH);
  for (const profile of profiles) {
    const { views } = cookieKeys(profile, () => false);
    for (const [name, weight] of Object.entries(TASTE)) {
      const keys = [...(views.get(name) ?? [])].map(([key, count]) => ({
        key,
        frequency: 1 + Math.log(count),
      }));
      const norm = Math.hypot(...keys.map(({ frequency }) => frequency));
      const salt = hashText(name);
      for (const { key, frequency } of keys) {
        const hash = hashPair(salt, key);
        vector[hash & (VECTOR_WIDTH - 1)] += ((hash < 0 ? -weight : weight) * frequency) / norm;
      }
    }
  }
  return normalise(vector);
}
