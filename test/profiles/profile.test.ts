import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addEvents, capProfile, emptyProfile, mergeProfile } from '../../src/profiles/profile.js';
import { BAGS } from '../../src/profiles/bags.js';
import { PackedProfiles, encodeProfiles } from '../../src/profiles/packed.js';
import { tripOf, tripToken } from '../../src/profiles/trip.js';
import { EntryPacker } from '../../src/index/entry.js';
import { SIGNALS } from '../../src/index/signals/table.js';
import { decodeProfile } from '../../src/profiles/codec.js';
import { WordCounter } from '../../src/profiles/words.js';
import { KeyCounts } from '../../src/support/key-counts.js';
import { seededRandom, shuffle } from '../../src/support/random.js';

function build(events) {
  const profile = emptyProfile('c');
  for (const event of events) addEvents(profile, [event]);
  capProfile(profile);
  return profile;
}

const random = seededRandom(1);
const many = Array.from({ length: 4000 }, (_, at) => ({
  cookieId: 'c',
  timestamp: Date.UTC(2025, 0, 1) + at * 1_000_000,
  city: `city ${Math.floor(random() * 200)}`,
  url: `https://a.example/${Math.floor(random() * 3000)}`,
}));

test('what the caps keep, and its counts, do not depend on the order of events', () => {
  const profile = build(many);
  expect(profile.bags.city.size).toBe(BAGS.city.cap);
  expect(profile.bags.url.size).toBe(BAGS.url.cap);
  expect(build(shuffle([...many], seededRandom(2)))).toEqual(profile);
  for (const [city, count] of profile.bags.city)
    expect(count).toBe(many.filter((event) => event.city === city).length);
});

test('merging capped parts gives the profile of the whole', () => {
  const merged = build(many.slice(0, 1500));
  mergeProfile(merged, build(many.slice(1500)));
  capProfile(merged);
  expect(merged).toEqual(build(many));
});

const START = Date.UTC(2025, 0, 1);
const search = (trip: number, hour: number) => ({
  cookieId: 'c',
  timestamp: START + hour * 3_600_000,
  origin: 'LHR',
  destination: `city ${trip}`,
  url: `https://a.example/${trip}`,
  conversion: trip,
});

test('a full bag keeps the newest trips, hours, sightings, pages and bookings', () => {
  const events = Array.from({ length: 600 }, (_, at) => search(at, 24 * at));
  const { bags } = build(shuffle([...events], seededRandom(3)));
  for (const name of ['trip', 'tripTime', 'hour', 'sighting', 'page', 'conversion'])
    expect([name, bags[name]]).toEqual([name, build(events.slice(-BAGS[name].cap)).bags[name]]);
});

test('which tokens stay depends neither on the order of events nor on how they were parted and stored', () => {
  const tokens = ({ bags }) => ({ ...bags, trip: new Set(bags.trip.keys()) });
  const property = fc.property(fc.nat(), fc.integer({ min: 1, max: 900 }), (seed, cut) => {
    const draw = seededRandom(seed);
    // Trips come back, and many share a time.
    const events = Array.from({ length: 1000 }, () =>
      search(Math.floor(500 * draw()), Math.floor(400 * draw())),
    );
    const whole = build(events);
    shuffle(events, draw);
    const parts = new PackedProfiles();
    for (const part of [events.slice(0, cut), events.slice(cut)]) parts.add(encodeProfiles([build(part)]));
    expect(tokens(build(events))).toEqual(tokens(whole));
    expect(tokens(parts.at(0)!)).toEqual(tokens(whole));
    expect(tokens(parts.at(0, new Set(['trip']))!).trip).toEqual(tokens(whole).trip);
  });
  fc.assert(property, { seed: 1, numRuns: 15 });
});

test('parts do not pile up with the events', () => {
  const part = encodeProfiles([build(many.slice(0, 1))]);
  const packed = new PackedProfiles();
  for (let at = 0; at < 21_000; at++) packed.add(part);
  expect(packed.slice(0, 1).encoded.cookieIds.length).toBeLessThan(2000);
  expect(packed.get('c')).toMatchObject({
    events: 21_000,
    bags: { city: new Map([[many[0].city, 21_000]]) },
  });
});

test('words ignore case and punctuation, and may be in any script', () => {
  const words = (text) => {
    const [counts, found] = [new KeyCounts(), new Map()];
    new WordCounter(counts).add(text, 1);
    counts.forEach((count, word) => found.set(word, count));
    return found;
  };
  expect(words('/LHR-jfk?to=lhr')).toEqual(words('to lhr lhr JFK'));
  expect(words('東京/大阪').size).toBe(2);
});

test('texts that start alike have the words that each has alone', () => {
  const counted = (groups) => {
    const [counts, found] = [new KeyCounts(), new Map()];
    for (const texts of groups) {
      const words = new WordCounter(counts);
      for (const text of texts) words.add(text, 2);
    }
    counts.forEach((count, word) => found.set(word, count));
    return found;
  };
  const piece = fc.string({
    unit: fc.constantFrom('a', 'B', '/', '\0', '東', 'x'.repeat(150)),
    maxLength: 7,
  });
  const property = fc.property(piece, fc.array(piece), (start, ends) => {
    const texts = ends.map((end) => start + end);
    expect(counted([texts])).toEqual(counted(texts.map((text) => [text])));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a trip survives its token, whatever its places are called', () => {
  const place = fc.string({ minLength: 1 });
  fc.assert(
    fc.property(place, place, fc.nat(9), (origin, destination, passengers) => {
      const trip = { origin, destination, passengers, returnDate: '2025-03-01' };
      expect(tripOf(tripToken(trip))).toEqual(trip);
    }),
    { seed: 1 },
  );
});

test('events added together give what they give one by one, whichever field changes between them', () => {
  const values = {
    timestamp: [Date.UTC(2025, 0, 1, 9), Date.UTC(2025, 0, 1, 10)],
    departureDate: ['2025-02-01', '2025-02-02'],
    returnDate: ['2025-02-08', undefined],
    passengers: [1, 2],
    searchLevel: [1, 2],
    attributes: [{ a: '1' }, { a: '2' }],
  };
  const texts = 'url site userAgent browser os device city country language productType productName';
  for (const name of `${texts} origin destination cabin userKey`.split(' ')) values[name] = ['one', 'other'];
  const first = {
    cookieId: 'c',
    ...Object.fromEntries(Object.entries(values).map(([name, [one]]) => [name, one])),
  };
  const changes = Object.entries(values).map(([name, [, other]]) => [
    first,
    first,
    { ...first, [name]: other },
  ]);
  for (const events of [...changes, many]) {
    const profile = emptyProfile('c');
    addEvents(profile, events);
    capProfile(profile);
    expect(profile).toEqual(build(events));
  }
});

test('flat counts give the bytes and the record that a profile gives, within the caps and beyond', () => {
  const packer = new EntryPacker(SIGNALS);
  const sorted = ({ data, ...entry }) => ({ ...entry, keys: data.slice(0, data[SIGNALS.length - 1]).sort() });
  const packed = new PackedProfiles();
  for (const size of [1, 7, 40, 900]) {
    const events = Array.from({ length: size }, (_, at) => ({
      cookieId: `c${size}`,
      timestamp: 1.7e12 + at * 3e6,
      url: `https://a.example/${at >> 1}/東京`,
      city: ['Köln', 'costarring', 'liquid'][at % 3],
      destination: `D${at % 50}`,
      userAgent: `Agent/1.${at % 9}`,
    }));
    for (const half of [0, 1])
      packed.add(
        encodeProfiles(
          [build(events.filter((_, at) => at % 2 === half))]
            .filter(({ events }) => events)
            .map((profile) => ({ ...profile, cookieId: `c${size}` })),
        ),
      );
    packed.addLogin(`c${size}`, 'someone');
    expect(decodeProfile(packed.bytesOf(`c${size}`)!)).toEqual(packed.get(`c${size}`));
  }
  // These two have one hash.
  expect(packed.get('c7')!.bags.city).toEqual(
    new Map([
      ['Köln', 3],
      ['costarring', 2],
      ['liquid', 2],
    ]),
  );
  const records = (all) => Array.from(all, (one) => sorted(packer.pack(one)));
  expect(records(packed.counts())).toEqual(records(packed));
});
