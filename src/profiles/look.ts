import { hashPair, hashText } from '../support/hash.js';
import type { Counted } from '../support/key-counts.js';
import type { ProfileCounts } from './profile.js';

/** Versions are left out, since an update gives many strangers a new one at once. */
const PARTS = ['country', 'city', 'os', 'device', 'browser', 'language'] as const;

function commonest(bag: Counted<string> | undefined): string {
  let best = '';
  let most = 0;
  bag?.forEach((count, token) => {
    if (count < most || (count === most && token >= best)) return;
    best = token;
    most = count;
  });
  return best;
}

/** A hash of where a cookie mostly is and on what kind of device. The cookies of a crowd share one. */
export function lookOf({ bags }: ProfileCounts): number {
  return PARTS.reduce((hash, part) => hashPair(hash, hashText(commonest(bags[part]))), 0) >> 2;
}

/** A number by which cookies sort by country, and within it by city. Such neighbours share most of their candidates. */
export function homeOf({ bags }: ProfileCounts): number {
  return (hashText(commonest(bags.country)) << 16) | (hashText(commonest(bags.city)) & 0xffff);
}
