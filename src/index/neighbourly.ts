import { type Entry, mainKeyIndex } from './entry.js';
import type { View } from './signals/view.js';

const HOME_VIEWS = ['country', 'origin', 'city'];

/**
 * Orders cookies by where they live, and then by when they appeared. Such neighbours share most of their
 * candidates, so scoring and linking them in turn finds more in the processor's cache.
 */
export function neighbourly(entries: readonly Entry[], views: readonly View[]): Entry[] {
  const homes = HOME_VIEWS.map((home) => {
    const view = views.findIndex(({ name }) => name === home);
    return Int32Array.from(view < 0 ? [] : entries, ({ data }) => {
      const index = mainKeyIndex(data, views.length, view);
      return index < 0 ? 0 : data[2 * views.length + index];
    });
  }).filter(({ length }) => length > 0);
  const byHome = (a: number, b: number): number => {
    for (const keys of homes) if (keys[a] !== keys[b]) return keys[a] < keys[b] ? -1 : 1;
    return entries[a].firstSeen - entries[b].firstSeen;
  };
  return [...entries.keys()].sort(byHome).map((at) => entries[at]);
}
