// The ways in which a row of the signal table can make its keys.
import { hashPair, hashText } from '../../support/hash.js';
import { type Counted, tokensIn, KeyCounts } from '../../support/key-counts.js';
import type { Keys, KeySource } from './view.js';

const BROWSER_VERSION = /(\/|rv:)[\d._]+/g;

/** Builds make nearly every user agent unique, so there is no use in remembering these. */
function deviceKey(agent: string): number {
  return hashText(agent.replace(BROWSER_VERSION, ''));
}

/** A key for each token of a bag. */
export function bag(name: keyof KeySource['bags']): Keys {
  return ({ bags }, keys) => {
    const own = bags[name];
    if (own instanceof KeyCounts)
      for (let at = 0; at < own.size; at++) keys.add(own.keys[at], own.counts[at]);
    else own?.forEach((count, token) => keys.add(typeof token === 'string' ? hashText(token) : token, count));
  };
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
  return ({ hours }, keys) => {
    for (const hour of hours) for (const key of keysOf(hour)) keys.add(key, 1);
  };
}

/** Two staggered grids, so that days close together share a key even across an edge of one. */
export function periods(subject: number, day: number | undefined, days: number): number[] {
  if (subject === 0 || day === undefined) return [];
  return [
    hashPair(subject, 2 * Math.floor(day / days)),
    hashPair(subject, 2 * Math.floor(day / days + 0.5) + 1),
  ];
}

/** Each token of a bag with each browser. */
function addWithBrowsers(bag: Counted<string> | undefined, { bags }: KeySource, keys: KeyCounts): void {
  const browsers = bags.browser?.size ? tokensIn(bags.browser) : [''];
  bag?.forEach((count, token) => {
    for (const browser of browsers) keys.add(hashPair(hashText(token), hashText(browser)), count);
  });
}

/** Without the browser's version, a device keeps its key through updates. */
export const devices: Keys = (cookie, keys) => {
  const { userAgent, device, os } = cookie.bags;
  if (userAgent?.size) userAgent.forEach((count, agent) => keys.add(deviceKey(agent), count));
  else addWithBrowsers(device?.size ? device : os, cookie, keys);
};

/** An operating system with a browser. */
export const deviceKinds: Keys = (cookie, keys) => addWithBrowsers(cookie.bags.os, cookie, keys);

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
