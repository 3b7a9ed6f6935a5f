// The ways in which a row of the signal table can make its keys.
import { hashPair, hashText } from '../../hash.js';
import type { Cookie, Search } from './cookie.js';
import type { Keys } from './views.js';

/** Compound keys pair only each side's most frequent values, so their number stays small. */
export const COMPOUND_SIDE = 4;
const BROWSER_VERSION = /(\/|rv:)[\d._]+/g;

/** A key for each token of a bag. */
export function bag(name: keyof Cookie['bags']): Keys {
  return ({ bags }, keys) =>
    bags[name]?.forEach((count, token) =>
      keys.add(typeof token === 'string' ? hashText(token) : token, count),
    );
}

/** The keys of each search. What is undefined or false gives none. */
export function eachSearch(keysOf: (search: Search) => (number | undefined | false)[]): Keys {
  return ({ searches }, keys) => {
    for (const search of searches)
      for (const key of keysOf(search)) if (typeof key === 'number') keys.add(key | 0, search.count);
  };
}

/** The keys of each hour in which the cookie was active, however many events it made then. */
export function eachHour(keysOf: (hour: number) => number[]): Keys {
  return ({ bags }, keys) => bags.hour?.forEach((_, hour) => keysOf(hour).forEach((key) => keys.add(key, 1)));
}

/** Two staggered grids, so that days close together share a key even across an edge of one. */
export function periods(subject: number, day: number | undefined, days: number): number[] {
  if (subject === 0 || day === undefined) return [];
  return [
    hashPair(subject, 2 * Math.floor(day / days)),
    hashPair(subject, 2 * Math.floor(day / days + 0.5) + 1),
  ];
}

/** Each of the most frequent keys of one view with each of the `most` most frequent of another. */
export function both(firstName: string, secondName: string, most: number = COMPOUND_SIDE): Keys {
  return (cookie, keys) => {
    const [first, second] = [cookie.keysOf(firstName), cookie.keysOf(secondName)];
    if (first.size === 0 || second.size === 0) return;
    const seconds = second.mostFrequent(most);
    for (const a of first.mostFrequent(COMPOUND_SIDE)) {
      for (const b of seconds)
        keys.add(hashPair(first.keys[a], second.keys[b]), Math.min(first.counts[a], second.counts[b]));
    }
  };
}

/** Without the browser's version, a device keeps its key through updates. */
export const devices: Keys = ({ bags }, keys) => {
  bags.userAgent?.forEach((count, agent) => keys.add(hashText(agent.replace(BROWSER_VERSION, '')), count));
  if (bags.userAgent) return;
  (bags.device ?? bags.os)?.forEach((count, model) => {
    for (const browser of bags.browser?.keys() ?? [''])
      keys.add(hashPair(hashText(model), hashText(browser)), count);
  });
};

export const cityMonths: Keys = (cookie, keys) => {
  const city = cookie.keysOf('city');
  for (const index of city.mostFrequent(COMPOUND_SIDE))
    eachHour((hour) => periods(city.keys[index], hour / 24, 42))(cookie, keys);
};
