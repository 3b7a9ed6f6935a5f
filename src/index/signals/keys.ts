// The ways in which a row of the signal table can make its keys.
import { hashPair, hashText } from '../../support/hash.js';
import { memoise } from '../../support/memo.js';
import type { Keys, KeySource } from './view.js';

const BROWSER_VERSION = /(\/|rv:)[\d._]+/g;

const deviceKey = memoise(5000, (agent: string) => hashText(agent.replace(BROWSER_VERSION, '')));

/** A key for each token of a bag. */
export function bag(name: keyof KeySource['bags']): Keys {
  return ({ bags }, keys) =>
    bags[name]?.forEach((count, token) =>
      keys.add(typeof token === 'string' ? hashText(token) : token, count),
    );
}

/** The keys of each search. What is undefined or false gives none. */
export function eachSearch(ofSearch: NonNullable<Keys['ofSearch']>): Keys {
  const all: Keys = ({ searches }, keys) => {
    for (const search of searches)
      for (const key of ofSearch(search)) if (typeof key === 'number') keys.add(key | 0, search.count);
  };
  return Object.assign(all, { ofSearch });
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

/** Without the browser's version, a device keeps its key through updates. */
export const devices: Keys = ({ bags }, keys) => {
  bags.userAgent?.forEach((count, agent) => keys.add(deviceKey(agent), count));
  if (bags.userAgent) return;
  (bags.device ?? bags.os)?.forEach((count, model) => {
    for (const browser of bags.browser?.keys() ?? [''])
      keys.add(hashPair(hashText(model), hashText(browser)), count);
  });
};

/** An operating system with a browser. */
export const deviceKinds: Keys = ({ bags }, keys) =>
  bags.os?.forEach((count, os) => {
    for (const browser of bags.browser?.keys() ?? [''])
      keys.add(hashPair(hashText(os), hashText(browser)), count);
  });

/** The places that were not written as their city's code. */
export const exactPlaces: Keys = ({ searches }, keys) => {
  for (const {
    written: [from, to],
    origin,
    destination,
    count,
  } of searches) {
    if (from !== origin) keys.add(from, count);
    if (to !== destination) keys.add(to, count);
  }
};
