import { hashPair } from '../../support/hash.js';
import { KeyCounts } from '../../support/key-counts.js';
import type { KeySource, SearchedTrip, View } from './view.js';

/** What a compound reads of a cookie. */
export type Parts = Pick<KeySource, 'searches' | 'mainKeys'>;

export interface Compound extends View {
  parts: readonly View[];
  keys: (cookie: Parts, keys: KeyCounts) => void;
}

/** Of the keys that a cookie's searches give, only so many of the most frequent are used. */
const SEARCH_KEYS = 12;
const SEARCH_KEYS_ALONE = 64;

const joint = new KeyCounts();

function addSearch(parts: readonly View[], search: SearchedTrip, at: number, hash: number): void {
  if (at === parts.length) return void joint.add(hash, search.count);
  for (const key of parts[at].keys.ofSearch?.(search) ?? [])
    if (typeof key === 'number') addSearch(parts, search, at + 1, hashPair(hash, key));
}

function addCrossed(
  parts: readonly View[],
  cookie: Parts,
  keys: KeyCounts,
  at: number,
  hash: number,
  count: number,
): void {
  if (at === parts.length) return void keys.add(hash, count);
  for (const main of cookie.mainKeys(parts[at].name))
    addCrossed(parts, cookie, keys, at + 1, hashPair(hash, main.key), Math.min(count, main.count));
}

/**
 * A view whose keys are rare where those of its parts are common. Parts of a search, such as a destination and a
 * date, must come from one search. Of the other parts, the cookie's main keys are all combined.
 */
export function compoundOf(parts: readonly View[]): Compound {
  const ofSearch = parts.filter(({ keys }) => keys.ofSearch);
  const others = parts.filter(({ keys }) => !keys.ofSearch);
  const labels = parts.map(({ label }) => label);
  return {
    name: `(${parts.map(({ name }) => name.replaceAll('%', '%25').replaceAll('+', '%2B')).join('+')})`,
    label: `${labels.slice(0, -1).join(', ')} and ${labels.at(-1)}`,
    parts,
    timed: parts.some(({ timed }) => timed) || undefined,
    keys(cookie, keys) {
      if (ofSearch.length === 0) return addCrossed(others, cookie, keys, 0, 0, Infinity);
      joint.clear();
      for (const search of cookie.searches) addSearch(ofSearch, search, 0, 0);
      for (const index of joint.mostFrequent(others.length > 0 ? SEARCH_KEYS : SEARCH_KEYS_ALONE))
        addCrossed(others, cookie, keys, 0, joint.keys[index], joint.counts[index]);
    },
  };
}

/** The names of the two or three parts in a compound's name, such as `(city+destination)`. */
export function partNames(name: string): string[] | undefined {
  if (!/^\([^+]+(\+[^+]+){1,2}\)$/.test(name)) return undefined;
  return name
    .slice(1, -1)
    .split('+')
    .map((part) => part.replaceAll('%2B', '+').replaceAll('%25', '%'));
}
