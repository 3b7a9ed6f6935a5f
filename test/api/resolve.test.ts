import { describe, expect, it } from 'vitest';
import { Memberships } from '../../src/engine/memberships.js';
import { tripsOf } from '../../src/engine/trips.js';
import { EmbeddedMatcher } from '../../src/library/embedded-matcher.js';
import { createApiClient } from '../../src/index.js';
import { travellerIdsFrom } from '../../src/linking/clustering/travellers.js';
import { addEvents, capProfile, emptyProfile, mergeProfile } from '../../src/profiles/profile.js';
import { parseModel } from '../../src/training/model.js';
import { fixture } from '../compatibility/fixture.js';
import { createWorld, serve, visit } from '../support/world.js';
import { caller } from './call.js';

const world = await createWorld();
const { matcher } = world;
const { url } = await serve({ directory: world.directory });
const call = caller(url);
const NOBODY = { travellerId: null, matches: [], trips: [] };
const idOf = (cookieId) => matcher.membership(cookieId)!.travellerId;
const iso = (time) => new Date(time).toISOString();

describe('resolve', () => {
  const known = visit(0, 'a1');
  world.add([...known, ...visit(1, 'b1', { userKey: 'bea' })]);

  it('places a new cookie, gives the trips of its traveller, and stores nothing', async () => {
    const events = visit(0, 'a2');
    const answer = await call('resolve', { events });
    expect(answer).toMatchObject({
      travellerId: idOf('a1'),
      matches: [{ cookieId: 'a1', basis: 'behaviour' }],
      trips: [{ destination: 'QAB', cookieId: 'a1', lastSearchedAt: iso(known[2].timestamp), events: 3 }],
    });
    expect(await matcher.resolve(events)).toEqual(answer);
    await call('cookie', { cookieId: 'a2' }, 404);
    expect(await call('resolve', { events, minProbability: 1 })).toEqual(NOBODY);
    expect(await call('resolve', { events: visit(2, 'stranger') })).toEqual(NOBODY);

    world.add(events);
    expect(matcher.pairsOf('a2')[0].probability).toBeCloseTo(answer.matches[0].probability, 1);
  });

  it('counts its hits and misses, and times them', async () => {
    const fresh = await serve({ directory: world.directory });
    for (const events of [known, known, visit(2, 'stranger')]) await caller(fresh.url)('resolve', { events });
    await caller(fresh.url)('resolve', { events: [{}] }, 400);
    const metrics = await (await fetch(`${fresh.url}/metrics`)).text();
    for (const line of [
      'resolves_total{outcome="hit"} 2',
      'resolves_total{outcome="miss"} 1',
      'resolve_seconds_count 3',
    ])
      expect(metrics).toContain(`tripstitch_${line}\n`);
    expect(metrics).not.toContain('tripstitch_resolve_seconds_sum 0\n');
  });

  it('counts no event of a held cookie twice', async () => {
    const { matches } = await call('cookie', { cookieId: 'a1' });
    expect(await call('resolve', { events: known })).toMatchObject({ matches, trips: [{ events: 6 }] });
    const later = await call('resolve', { events: visit(0, 'a1') });
    expect(later).toMatchObject({ travellerId: idOf('a1'), matches: [{ cookieId: 'a2' }] });
  });

  it("uses a login, in a vendor's format too, and keeps different logins apart", async () => {
    const identify = { type: 'identify', userId: 'carl', timestamp: '2025-01-21T00:00:00Z' };
    world.add([...visit(3, 'c1'), { ...identify, anonymousId: 'c1' }]);
    expect(await call('resolve', { events: [{ ...identify, anonymousId: 'new' }] })).toMatchObject({
      travellerId: idOf('c1'),
      matches: [{ cookieId: 'c1', probability: 1, basis: 'login' }],
    });
    expect((await call('resolve', { events: visit(1, 'new') })).travellerId).toBe(idOf('b1'));
    expect(await call('resolve', { events: visit(1, 'new', { userKey: 'other' }) })).toEqual(NOBODY);
  });

  it("gives nobody's trips for a device that a second login has used", async () => {
    world.add([...visit(14, 'home', { userKey: 'ann' }), ...visit(14, 'work', { userKey: 'ann' })]);
    for (const cookieId of ['home', 'work'])
      expect(await call('resolve', { events: visit(15, cookieId, { userKey: 'ben' }) })).toEqual(NOBODY);
    expect((await call('resolve', { events: visit(14, 'work', { userKey: 'ann' }) })).travellerId).toBe(
      idOf('home'),
    );
  });

  it('does not give the id of a traveller that a login takes the cookie out of', async () => {
    world.add([...visit(16, 'hers', { userKey: 'ida' }), ...visit(16, 'mistaken')]);
    expect(idOf('mistaken')).toBe(idOf('hers'));
    const answer = await call('resolve', { events: visit(16, 'mistaken', { userKey: 'joe' }) });
    expect(answer).toMatchObject({ travellerId: null, matches: [], trips: [{ cookieId: 'mistaken' }] });
  });

  it('lets only a token for privacy requests link by a login or an identifier', async () => {
    const own = await EmbeddedMatcher.create(world.model, { identifierTypes: ['email=proof'] });
    const secrets = [{ userKey: 'kim' }, { identifiers: { email: 'kim@mail.example' } }];
    for (const event of visit(17, 'kim-1', Object.assign({}, ...secrets))) own.add(event);
    own.settle();
    const httpTokens = ['read', 'privacy'].map((name) => ({ name, scopes: ['read', name], secret: name }));
    const served = await serve({ directory: own.directory }, { httpTokens });
    const [reader, officer] = httpTokens.map(({ secret: token }) =>
      createApiClient({ url: served.url, token }),
    );
    for (const guess of secrets) {
      const events = visit(18, 'guesser', guess);
      expect(await reader.resolve({ events })).toEqual(NOBODY);
      expect((await officer.resolve({ events })).trips).toMatchObject([{ cookieId: 'kim-1' }]);
    }
    // Nor can it tell a right guess from a wrong one.
    expect((await reader.resolve({ events: visit(17, 'alike'), minProbability: 0.5 })).matches).toHaveLength(
      1,
    );
    for (const userKey of ['kim', 'not-kim'])
      expect(await reader.resolve({ events: visit(17, 'alike', { userKey }), minProbability: 0.5 })).toEqual(
        NOBODY,
      );
  });

  it('leaves out the trips that have departed', async () => {
    const ask = (timestamp) => call('resolve', { events: visit(0, 'a1', { timestamp }) });
    expect((await ask('2025-03-01T23:00:00Z')).trips).toHaveLength(1);
    expect(await ask('2025-03-02T01:00:00Z')).toMatchObject({ travellerId: idOf('a1'), trips: [] });
  });

  it("gives no match under 0.9 unless asked, and none under the operator's floor", async () => {
    const { url: strict } = await serve({ directory: world.directory }, { resolveFloor: 0.8 });
    const probabilities = async (ask, minProbability?) => {
      const found: number[] = [];
      for (const event of world.events.filter((_, at) => at % 70 === 0)) {
        const events = [{ ...event, cookieId: 'new', userKey: undefined }];
        found.push(
          ...(await ask('resolve', { events, minProbability })).matches.map((one) => one.probability),
        );
      }
      return Math.min(...found);
    };
    const least = [
      await probabilities(call, 0),
      await probabilities(caller(strict), 0),
      await probabilities(call),
    ];
    expect(least.map((one) => [0.5, 0.8, 0.9, 1.01].findLastIndex((bound) => one >= bound))).toEqual([
      0, 1, 2,
    ]);
  });

  it('honours consent, erasure and rulings', async () => {
    world.add([...visit(4, 'd1'), ...visit(4, 'd2'), ...visit(4, 'd3')]);
    const ask = (cookieId, fields = {}) => call('resolve', { events: visit(4, cookieId, fields) });
    expect(await ask('new', { consent: false })).toEqual(NOBODY);
    expect((await ask('new')).matches).toHaveLength(3);

    world.add(visit(4, 'paused', { consent: false, consentRule: 'latest' }));
    expect(await ask('paused')).toEqual(NOBODY);
    expect((await ask('paused', { consent: true })).matches).toHaveLength(3);
    expect(await ask('paused')).toEqual(NOBODY);

    matcher.forget('d3');
    expect(await ask('d3')).toEqual(NOBODY);
    expect(JSON.stringify(await ask('new'))).not.toContain('"d3"');
    await call('unlink', { cookieId: 'd1', otherCookieId: 'd2' });
    expect(await ask('d2')).toMatchObject({ travellerId: idOf('d2'), matches: [] });
  });

  it('links nobody in a crowd', async () => {
    world.add(visit(5, 'sale-0'));
    expect((await call('resolve', { events: visit(5, 'new') })).matches).toHaveLength(1);
    world.add(Array.from({ length: 60 }, (_, at) => visit(5, `sale-${at + 1}`)).flat());
    expect(await call('resolve', { events: visit(5, 'new'), minProbability: 0 })).toEqual(NOBODY);
  });

  it.each([
    [{ events: [] }, 'at least one'],
    [{ events: [{ cookieId: 'x' }] }, 'events/0: '],
    [{ events: [...visit(0, 'x'), ...visit(0, 'y')] }, 'several cookies'],
    [{ events: visit(0, 'x'), minProbability: 90 }, 'from 0 to 1'],
    [{ events: Array(1001).fill({}) }, 'at most 1000'],
  ])('refuses bad input, and says why (%#)', async (input, message) => {
    expect((await call('resolve', input, 400)).message).toContain(message);
  });

  it('leaves every later score and decision exactly as it would have been', async () => {
    const [quiet, asked] = await Promise.all(
      [0, 1].map(() => EmbeddedMatcher.create(world.model, { resolveFloor: 0 })),
    );
    const step = Math.ceil(world.events.length / 6);
    let answered = 0;
    for (let at = 0; at < world.events.length; at += step) {
      const events = world.events.slice(at, at + step);
      for (const event of events.filter((_, index) => index % 12 === 0))
        answered += (await asked.resolve([event], { minProbability: 0.1 })).matches.length;
      for (const event of events) for (const one of [quiet, asked]) one.add(event);
      expect(asked.settle()).toEqual(quiet.settle());
      for (const { cookieId } of events.slice(0, 20))
        expect(asked.candidates(cookieId, 5)).toEqual(quiet.candidates(cookieId, 5));
    }
    expect(answered).toBeGreaterThan(20);
  });
});

it.each(['siamese', 'paper'])(
  'resolves under a released %s model, and leaves its pool as it was',
  async (name) => {
    const old = await EmbeddedMatcher.create(parseModel(fixture(`model-${name}`).text), { resolveFloor: 0 });
    for (const event of [...world.events.slice(0, 600), ...visit(11, 'old', { userKey: 'olga' })])
      old.add(event);
    old.settle();
    const before = old.candidates('old', 10);
    const { matches } = await old.resolve(visit(11, 'new'), { minProbability: 0.05 });
    expect(matches[0].cookieId).toBe('old');
    expect(old.candidates('old', 10)).toEqual(before);
  },
);

it('resolves by an identifier that is proof', async () => {
  const own = await EmbeddedMatcher.create(world.model, { identifierTypes: ['email=proof'] });
  const identifiers = { email: 'kim@mail.example' };
  for (const event of visit(12, 'laptop', { identifiers })) own.add(event);
  own.settle();
  const { matches } = await own.resolve(visit(13, 'phone', { identifiers }));
  expect(matches).toMatchObject([{ cookieId: 'laptop', probability: 1, basis: 'identifier' }]);
});

describe('trips', () => {
  const search = (cookieId, destination, timestamp) => ({ cookieId, destination, timestamp });
  function profileOf(...events) {
    const profile = emptyProfile(events[0].cookieId);
    addEvents(profile, events);
    capProfile(profile);
    return profile;
  }
  const noon = Date.UTC(2025, 0, 5, 12);
  const day = 86_400_000;

  it('come most recent first, each with its time and its cookie', () => {
    const phone = profileOf(search('phone', 'LIS', noon + 9), search('phone', 'LIS', noon + 1));
    const laptop = profileOf(search('laptop', 'LIS', noon), search('laptop', 'OSL', noon + day));
    expect(tripsOf([phone, laptop])).toMatchObject([
      { destination: 'OSL', cookieId: 'laptop', lastSearchedAt: iso(noon + day), events: 1 },
      { destination: 'LIS', cookieId: 'phone', lastSearchedAt: iso(noon + 9), events: 3 },
    ]);
  });

  it('keep their exact times past the cap, however the profile was put together', () => {
    const events = Array.from({ length: 900 }, (_, at) => search('busy', `P${at % 400}`, noon + at));
    const merged = profileOf(...events.slice(500));
    mergeProfile(merged, profileOf(...events.slice(0, 500)));
    capProfile(merged);
    // A trip that was dropped and is searched again starts its count anew.
    const uncounted = ({ bags }) => ({ ...bags, trip: new Set(bags.trip.keys()) });
    expect(uncounted(merged)).toEqual(uncounted(profileOf(...events)));
    for (const { destination, lastSearchedAt } of tripsOf([merged]))
      expect(lastSearchedAt).toBe(iso(events.findLast((one) => one.destination === destination)!.timestamp));
  });

  it('are dated to the day in a profile that was stored without times', () => {
    const profile = profileOf(search('old', 'LIS', noon), search('old', 'OSL', noon + 3 * day));
    profile.bags.tripTime = undefined;
    expect(tripsOf([profile]).map((trip) => trip.lastSearchedAt)).toEqual([iso(noon + 3 * day), iso(noon)]);
  });
});

it('leaves out the links and trips below minProbability, in every call', async () => {
  world.add([
    ...visit(6, 'e1', { userKey: 'eve' }),
    ...visit(6, 'e2'),
    ...visit(7, 'e3', { userKey: 'eve' }),
  ]);
  const sure = { cookieId: 'e1', minProbability: 1 };
  expect((await call('traveller', { cookieId: 'e1' })).cookieIds.sort()).toEqual(['e1', 'e2', 'e3']);
  expect(await call('traveller', sure)).toMatchObject({ cookieIds: ['e1', 'e3'], events: 6 });
  expect((await call('traveller', { ...sure, cookieId: 'e2' })).cookieIds).toEqual(['e2']);
  expect((await call('search', { id: idOf('e1'), minProbability: 1 })).traveller.events).toBe(6);
  expect((await call('cookie', sure)).matches).toMatchObject([{ cookieId: 'e3' }]);
  expect((await call('export', sure)).cookies[0].matches).toMatchObject([{ cookieId: 'e3' }]);
  expect((await call('lookup', { ...sure, includeLinked: true })).cookieIds).toEqual(['e1', 'e3']);
  const { decisions } = await call('feed', { minProbability: 1 });
  expect(decisions.filter(({ type, probability }) => type === 'match' && probability < 1)).toEqual([]);
  for (const minProbability of ['', 'high', '2']) await call('cookie', { ...sure, minProbability }, 400);
});

describe('a traveller id that was merged away', () => {
  it('leads to the survivor through several merges, until its cookie is erased', async () => {
    world.add([...visit(8, 'f1'), ...visit(9, 'f2'), ...visit(10, 'f3')]);
    const [first, second, third] = ['f1', 'f2', 'f3'].map(idOf);
    await call('link', { cookieId: 'f2', otherCookieId: 'f3' });
    await call('link', { cookieId: 'f1', otherCookieId: 'f2' });
    for (const travellerId of [second, third]) {
      expect((await call('traveller', { travellerId })).travellerId).toBe(first);
      expect((await call('similar', { travellerId })).travellerId).toBe(first);
      expect((await call('lookup', { id: travellerId })).travellerIds).toEqual([first]);
    }
    await call('forget', { cookieId: 'f3' });
    await call('traveller', { travellerId: third }, 404);
    await call('forget', { travellerId: second });
    for (const travellerId of [first, second]) await call('traveller', { travellerId }, 404);
  });

  it("is found from each cookie's latest record alone", () => {
    const ids = new Memberships();
    ids.set({
      cookieId: 'c',
      travellerId: 't_last',
      since: 0,
      change: 'merged',
      previousTravellerId: 't_between',
    });
    for (const id of [travellerIdsFrom('c')[0], 't_between']) expect(ids.heirsOf(id)).toEqual(['c']);
    ids.delete('c');
    expect(ids.heirsOf('t_between')).toEqual([]);
  });
});
