import { hashPair } from '../../support/hash.js';
import { eachHour, eachSearch, periods } from './keys.js';
import type { Keys, View } from './view.js';

const COMPOUND_SIDE = 4;

/** Each of the most frequent keys of one view with each of the `most` most frequent of another. */
function both(firstName: string, secondName: string, most: number = COMPOUND_SIDE): Keys {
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

const cityMonths: Keys = (cookie, keys) => {
  const city = cookie.keysOf('city');
  for (const index of city.mostFrequent(COMPOUND_SIDE))
    eachHour((hour) => periods(city.keys[index], hour / 24, 42))(cookie, keys);
};

/** The fixed compounds that models of format 1 name. New models choose their own. */
// prettier-ignore
export const RETIRED: readonly View[] = [
  { name: 'destinationFortnight', label: 'destination and fortnight',
    keys: eachSearch((s) => periods(s.destination, s.day, 14)) },
  { name: 'originFortnight', label: 'origin and fortnight', keys: eachSearch((s) => periods(s.origin, s.day, 14)) },
  { name: 'citySite', label: 'city and site', keys: both('city', 'site') },
  { name: 'cityDevice', label: 'city and device', keys: both('city', 'device') },
  { name: 'cityDestination', label: 'city and destination', keys: both('city', 'destination', 12) },
  { name: 'originDevice', label: 'origin and device', keys: both('origin', 'device') },
  { name: 'originSite', label: 'origin and site', keys: both('origin', 'site') },
  { name: 'placeSite', label: 'place and site', keys: both('site', 'place', 12) },
  { name: 'destinationStay', label: 'destination and length of stay',
    keys: eachSearch((s) => [s.destination !== 0 && s.back !== undefined && hashPair(s.destination, s.stay)]) },
  { name: 'cityParty', label: 'city, passengers and cabin', keys: both('city', 'party') },
  { name: 'originSiteParty', label: 'origin, site, passengers and cabin', keys: both('originSite', 'party') },
  { name: 'cityMonth', label: 'city in the same weeks', timed: true, keys: cityMonths },
];
