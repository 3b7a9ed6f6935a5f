import { avalanche, hashPair } from '../../support/hash.js';
import { otherAttributes } from './attributes.js';
import { bag, devices, deviceKinds, eachHour, eachSearch, exactPlaces, periods } from './keys.js';
import type { View } from './view.js';

/** Every signal. The trainer, the index, the features and the evidence all follow from it: see docs/signals.md. */
// prettier-ignore
export const SIGNALS: readonly View[] = [
  { name: 'url', label: 'words in URLs', keys: bag('url') },
  { name: 'site', label: 'site', steady: true, taste: 0.6, keys: bag('site') },
  { name: 'place', label: 'place', keys: eachSearch((s) => [s.origin || false, s.destination || false]) },
  { name: 'origin', label: 'origin', steady: true, taste: 0.7, keys: eachSearch((s) => [s.origin || false]) },
  { name: 'destination', label: 'destination', taste: 1, keys: eachSearch((s) => [s.destination || false]) },
  { name: 'route', label: 'route', taste: 0.5,
    keys: eachSearch((s) => [s.origin !== 0 && s.destination !== 0 && s.route]) },
  { name: 'routeDate', label: 'route and date',
    keys: eachSearch((s) => [s.destination !== 0 && s.day !== undefined && hashPair(s.route, s.day)]) },
  { name: 'date', label: 'travel date', keys: eachSearch((s) => [s.day, s.back]) },
  { name: 'dates', label: 'departure and return dates',
    keys: eachSearch((s) => [s.day !== undefined && s.back !== undefined && hashPair(s.day, s.back)]) },
  { name: 'stay', label: 'length of stay', common: true, taste: 0.3,
    keys: eachSearch((s) => [s.day !== undefined && s.stay]) },
  { name: 'passengers', label: 'number of passengers', common: true, steady: true, taste: 0.3,
    keys: eachSearch((s) => [s.passengers]) },
  { name: 'cabin', label: 'cabin', common: true, steady: true, taste: 0.3, keys: eachSearch((s) => [s.cabin || false]) },
  { name: 'userAgent', label: 'browser build', keys: bag('userAgent') },
  { name: 'device', label: 'device', steady: true, keys: devices },
  { name: 'os', label: 'operating system', common: true, keys: bag('os') },
  { name: 'city', label: 'city', steady: true, taste: 0.4, keys: bag('city') },
  { name: 'country', label: 'country', common: true, steady: true, taste: 0.3, keys: bag('country') },
  { name: 'language', label: 'language', common: true, steady: true, taste: 0.3, keys: bag('language') },
  { name: 'productType', label: 'kind of product', common: true, taste: 0.3, keys: bag('productType') },
  { name: 'productName', label: 'product', taste: 0.3, keys: bag('productName') },
  { name: 'party', label: 'passengers and cabin', common: true,
    keys: eachSearch((s) => [s.passengers !== undefined && hashPair(s.cabin, s.passengers)]) },
  // Each hour spills into the next, so that neighbouring hours overlap.
  { name: 'hourOfDay', label: 'time of day', common: true, keys: eachHour((hour) => [hour % 24, (hour + 1) % 24]) },
  { name: 'hourOfWeek', label: 'time of week', common: true, keys: eachHour((hour) => [Math.floor((hour % 168) / 3)]) },
  { name: 'attributes', label: 'attribute', taste: 0.6, keys: otherAttributes },
  { name: 'exactPlace', label: 'airport or name for a place', keys: exactPlaces },
  { name: 'fortnight', label: 'fortnight of departure', common: true, keys: eachSearch((s) => periods(1, s.day, 14)) },
  { name: 'deviceModel', label: 'model of device', keys: bag('device') },
  { name: 'deviceKind', label: 'kind of device', common: true, steady: true, keys: deviceKinds },
  { name: 'busyness', label: 'amount of activity', common: true, steady: true,
    keys: ({ bags }, keys) => bags.hour?.size && keys.add(Math.clz32(bags.hour.size), 1) },
  { name: 'weeks', label: 'weeks of activity', common: true, timed: true, keys: eachHour((hour) => periods(1, hour / 24, 42)) },
  { name: 'day', label: 'days of activity', timed: true, keys: eachHour((hour) => [avalanche(Math.floor(hour / 24))]) },
  { name: 'hour', label: 'hours of activity', timed: true, keys: eachHour((hour) => [avalanche(hour), avalanche(hour + 1)]) },
  { name: 'pageDay', label: 'page on the same day', timed: true, keys: bag('page') },
  { name: 'sighting', label: 'site, search, city or attribute on the same day', timed: true, keys: bag('sighting') },
  { name: 'address', label: 'IP address', keys: bag('address') },
  { name: 'network', label: 'IP network', keys: bag('network') },
];
