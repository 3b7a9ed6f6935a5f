import { expect, test } from 'vitest';
import { profilesOf } from '../../src/evaluation/simulation/simulate.js';
import { hashText } from '../../src/support/hash.js';
import { compoundOf } from '../../src/index/signals/compounds.js';
import { cityOf } from '../../src/index/signals/places.js';
import { viewNamed, viewsNamed } from '../../src/index/signals/views.js';
import { ProfileKeys } from '../../src/index/signals/profile-keys.js';
import { RETIRED } from '../../src/index/signals/retired.js';
import { SIGNALS } from '../../src/index/signals/table.js';

const HOUR = 3_600_000;
const NOON = Date.parse('2025-03-03T12:00Z');
const EVENT = {
  cookieId: 'c',
  timestamp: NOON,
  url: 'https://a.example/hotel/ritz',
  site: 'a.example',
  userAgent: 'Firefox/120.0',
  os: 'Linux',
  device: 'Pixel 8',
  city: 'Leeds',
  country: 'GB',
  language: 'en',
  productType: 'flight',
  productName: 'saver',
  origin: 'LHR',
  destination: 'LIS',
  departureDate: '2025-05-01',
  returnDate: '2025-05-08',
  passengers: 2,
  cabin: 'economy',
  attributes: { tier: 'gold' },
  ip: 'n1_home_street',
};
const LATER = { departureDate: '2025-07-01', returnDate: '2025-07-08' };

/** By signal: a change to the event that it must overlook, and one that it must notice. */
// prettier-ignore
const CASES = {
  url: [{ url: 'https://b.test/ritz' }, { url: 'ftp://b.test/savoy' }],
  site: [{ city: 'York' }, { site: 'b.example' }],
  place: [{ origin: 'LIS', destination: 'FAO' }, { origin: 'OPO', destination: 'FAO' }],
  origin: [{ origin: 'London' }, { origin: 'LIS' }],
  destination: [{ origin: 'OPO' }, { destination: 'LHR' }],
  route: [{ origin: 'LIS', destination: 'LHR' }, { origin: 'OPO' }],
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
  exactPlace: [{ destination: 'FAO' }, { origin: 'LGW' }],
  fortnight: [{ destination: 'FAO', departureDate: '2025-05-05' }, LATER],
  deviceModel: [{ userAgent: 'Safari/17.0' }, { device: 'Pixel 9' }],
  deviceKind: [{ device: 'Pixel 9' }, { browser: 'Opera' }],
  busyness: [{ timestamp: NOON + HOUR }, [{}, { timestamp: NOON + HOUR }]],
  address: [{ city: 'York' }, { ip: 'n1_neighbour_street' }],
  network: [{ ip: 'n1_neighbour_street' }, { ip: 'n1_office_town' }],
  weeks: [{ timestamp: NOON + 168 * HOUR, city: 'York' }, { timestamp: NOON + 2000 * HOUR }],
  day: [{ timestamp: NOON + 5 * HOUR }, { timestamp: NOON + 24 * HOUR }],
  hour: [{ timestamp: NOON + HOUR }, { timestamp: NOON + 2 * HOUR }],
  pageDay: [{ url: `${EVENT.url}?from=mail`, timestamp: NOON + HOUR }, { timestamp: NOON + 24 * HOUR }],
  sighting: [{ site: 'b.example', timestamp: NOON + HOUR }, { timestamp: NOON + 24 * HOUR }],
};

/** Of a cookie with one event for each change. */
function keysOf(name, changes) {
  const cookie = new ProfileKeys(SIGNALS);
  cookie.load(profilesOf([changes].flat().map((change) => ({ ...EVENT, ...change })))[0]);
  const { keys, size } = cookie.keysOf(name);
  return [...keys.subarray(0, size)];
}

function shares(name, change) {
  return keysOf(name, change).some((key) => keysOf(name, {}).includes(key));
}

test.each([...SIGNALS, ...RETIRED].map(({ name }) => name))(
  '%s is shared by the cookies that it should be',
  (name) => {
    expect(CASES[name].map((change) => shares(name, change))).toEqual([true, false]);
    expect(keysOf(name, { userKey: 'a login' })).toEqual(keysOf(name, {}));
  },
);

test("a compound needs all its parts, and a search's parts from one search", () => {
  const name = '(destination+stay+city)';
  const longer = { returnDate: '2025-05-15' };
  const changes = [LATER, { city: 'York' }, longer, [longer, { destination: 'FAO' }]];
  expect(changes.map((change) => shares(name, change))).toEqual([true, false, false, false]);
  expect(viewNamed(name).label).toBe('destination, length of stay and city');
});

test("a compound's name leads back to its parts, whatever an attribute is called", () => {
  const { name } = compoundOf(viewsNamed(['attribute:a+b (%2B)', 'day']));
  expect(viewNamed(name)).toMatchObject({ parts: [{ label: 'a+b (%2B)' }, { name: 'day' }], timed: true });
  expect(viewNamed('(city+nothing)')).toBeUndefined();
});

test.each([
  [
    'LON',
    'LHR',
    'lgw',
    'London',
    'londres',
    'London, UK',
    'London, England, United Kingdom',
    'London (LHR)',
    'Лондон',
  ],
  ['YXU', 'London, Ontario', 'London, ON, Canada'],
  ['SAO', 'GRU', 'São Paulo', 'sao-paulo'],
  ['NYC', 'EWR', 'New York', 'New York, NY, USA'],
  ['GOI', 'Goa'],
  ['GOA', 'Genoa', 'goa'],
  ['8250', '8250'],
  ['littlesnoring', 'Little Snoring', 'LITTLE-SNORING'],
  ['londonohio', 'London, Ohio'],
])('%s is one place under all its names', (city, ...names) => {
  expect(names.map(cityOf)).toEqual(names.map(() => city));
});

test('a model without the view of exact places takes places as they were written', () => {
  const cookie = new ProfileKeys(viewsNamed(['origin']));
  cookie.load(profilesOf([EVENT])[0]);
  expect(cookie.keysOf('origin').keys[0]).toBe(hashText('LHR'));
});
