import { expect, test } from 'vitest';
import { profilesOf } from '../../src/evaluation/simulation/simulate.js';
import { Cookie } from '../../src/matching/signals/cookie.js';
import { SIGNALS } from '../../src/matching/signals/table.js';

const HOUR = 3_600_000;
const NOON = Date.parse('2025-03-03T12:00Z');
const EVENT = {
  cookieId: 'c',
  timestamp: NOON,
  url: 'https://a.example/hotel/ritz',
  site: 'a.example',
  userAgent: 'Firefox/120.0',
  os: 'Linux',
  city: 'Leeds',
  country: 'GB',
  language: 'en',
  productType: 'flight',
  productName: 'saver',
  origin: 'MAN',
  destination: 'LIS',
  departureDate: '2025-05-01',
  returnDate: '2025-05-08',
  passengers: 2,
  cabin: 'economy',
  attributes: { tier: 'gold' },
};
const LATER = { departureDate: '2025-07-01', returnDate: '2025-07-08' };

/** By signal: a change to the event that it must overlook, and one that it must notice. */
const CASES = {
  url: [{ url: 'https://b.test/ritz' }, { url: 'ftp://b.test/savoy' }],
  site: [{ city: 'York' }, { site: 'b.example' }],
  place: [
    { origin: 'LIS', destination: 'FAO' },
    { origin: 'OPO', destination: 'FAO' },
  ],
  origin: [{ origin: 'man' }, { origin: 'LIS' }],
  destination: [{ origin: 'OPO' }, { destination: 'MAN' }],
  route: [{ origin: 'LIS', destination: 'MAN' }, { origin: 'OPO' }],
  routeDate: [{ returnDate: '2025-05-09' }, { departureDate: '2025-05-02' }],
  date: [{ departureDate: '2025-05-02' }, LATER],
  dates: [{ destination: 'FAO' }, { returnDate: '2025-05-09' }],
  destinationFortnight: [{ departureDate: '2025-05-05' }, LATER],
  originFortnight: [{ departureDate: '2025-04-27' }, { origin: 'OPO' }],
  stay: [LATER, { returnDate: '2025-05-09' }],
  passengers: [{ cabin: 'first' }, { passengers: 3 }],
  cabin: [{ cabin: 'Economy' }, { cabin: 'first' }],
  userAgent: [{ os: 'iOS' }, { userAgent: 'Firefox/121.0' }],
  device: [{ userAgent: 'Firefox/121.0' }, { userAgent: 'Safari/17.0' }],
  os: [{ userAgent: 'Safari/17.0' }, { os: 'iOS' }],
  city: [{ country: 'US' }, { city: 'York' }],
  country: [{ city: 'York' }, { country: 'US' }],
  language: [{ country: 'US' }, { language: 'cy' }],
  productType: [{ productName: 'flex' }, { productType: 'hotel' }],
  productName: [{ productType: 'hotel' }, { productName: 'flex' }],
  citySite: [{ origin: 'OPO' }, { site: 'b.example' }],
  cityDevice: [{ userAgent: 'Firefox/121.0' }, { city: 'York' }],
  cityDestination: [{ origin: 'OPO' }, { destination: 'FAO' }],
  originDevice: [{ city: 'York' }, { origin: 'OPO' }],
  originSite: [{ city: 'York' }, { site: 'b.example' }],
  placeSite: [{ origin: 'OPO' }, { site: 'b.example' }],
  destinationStay: [LATER, { returnDate: '2025-05-09' }],
  party: [{ origin: 'OPO' }, { cabin: 'first' }],
  cityParty: [{ origin: 'OPO' }, { passengers: 3 }],
  originSiteParty: [{ city: 'York' }, { passengers: 3 }],
  hourOfDay: [{ timestamp: NOON + 25 * HOUR }, { timestamp: NOON + 2 * HOUR }],
  hourOfWeek: [{ timestamp: NOON + 168 * HOUR }, { timestamp: NOON + 24 * HOUR }],
  cityMonth: [{ timestamp: NOON + 168 * HOUR }, { timestamp: NOON + 2000 * HOUR }],
  attributes: [{ attributes: { tier: 'gold', app: 'yes' } }, { attributes: { tier: 'blue' } }],
};

function keysOf(name, event) {
  const cookie = new Cookie(SIGNALS);
  cookie.load(profilesOf([event])[0]);
  const { keys, size } = cookie.keysOf(name);
  return [...keys.subarray(0, size)];
}

test.each(SIGNALS.map(({ name }) => name))('%s is shared by the cookies that it should be', (name) => {
  const own = keysOf(name, EVENT);
  const shares = (change) => keysOf(name, { ...EVENT, ...change }).some((key) => own.includes(key));
  expect(CASES[name].map(shares)).toEqual([true, false]);
  expect(keysOf(name, { ...EVENT, userKey: 'a login' })).toEqual(own);
});
