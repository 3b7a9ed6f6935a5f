// The structures that stand in for plainer ones to save memory, each against the plain one.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hashUserId } from '../../src/input/events/user-key.js';
import { holdShortlist, unpackShortlist } from '../../src/stream/matcher/held-shortlist.js';
import { ProfileCopies } from '../../src/stream/matcher/profile-copies.js';
import { encodeShortlist } from '../../src/stream/matcher/shortlist-record.js';

const SEEDED = { seed: 1, numRuns: 100 };
const maybe = <Value>(value: fc.Arbitrary<Value>) => fc.option(value, { nil: undefined });
const text = fc.string({ unit: 'grapheme', minLength: 1 });
const time = fc.oneof(
  fc.maxSafeInteger(),
  fc.integer(),
  fc.constantFrom(1_736_121_696_000, 1_736_121_696_000.5),
);
const stamps = fc.record({
  model: text,
  verified: fc.boolean(),
  profile: fc.integer(),
  partition: fc.nat(),
  poolSize: fc.nat(),
  poolDigest: maybe(fc.integer()),
  lastSeen: maybe(time),
  changedAt: maybe(time),
  dueAt: maybe(time),
});
const shortlists = fc.record({
  cookieId: text,
  events: fc.nat(),
  firstSeen: time,
  lastSeen: time,
  login: maybe(text.map((login) => hashUserId(login))),
  setAside: maybe(fc.constantFrom('crawler', 'shared_device')),
  identifiers: maybe(fc.array(text)),
  look: maybe(fc.integer()),
  candidates: fc.array(
    fc.record({ cookieId: text, events: fc.nat(), score: fc.double({ min: 0, max: 1, noNaN: true }) }),
  ),
});

function poolOf(cookieIds: string[], pool = new ProfileCopies()): ProfileCopies {
  for (const cookieId of cookieIds)
    pool.put(cookieId, 0, { key: null, value: Buffer.from([1, 2, 3]), offset: 0n, timestamp: 0 });
  return pool;
}

test('a profile copy gives back what was on the topic', () => {
  const pool = new ProfileCopies();
  const [value, timestamp] = [Buffer.from([1, 0, 255]), 1_736_121_696_000];
  pool.put('a', 70_000, { key: null, value, offset: 2n ** 45n + 1n, timestamp });
  const { bytes, partition, offset, changedAt, version } = pool.get('a');
  expect([Buffer.from(bytes, 'latin1'), partition, offset, changedAt, version]).toEqual([
    value,
    70_000,
    2 ** 45 + 1,
    timestamp,
    pool.digest,
  ]);
  pool.remove('a');
  expect([pool.get('a'), pool.size, pool.bytes, pool.digest]).toEqual([undefined, 0, 0, 0]);
});

test('a held shortlist never names the cookie that took the number of one that left', () => {
  const [[stamp], [shortlist]] = [stamps, shortlists].map((one) => fc.sample(one, { seed: 1, numRuns: 1 }));
  const candidates = Object.entries({ hopeful: 0.5, stays: 0.01, leaves: 0.001 }).map(
    ([cookieId, score]) => ({ cookieId, events: 1, score }),
  );
  const pool = poolOf(['hopeful', 'stays', 'leaves']);
  const { packed } = holdShortlist(
    encodeShortlist({ stamp, list: JSON.stringify({ ...shortlist, candidates }) }),
    pool,
  );
  pool.remove('leaves');
  poolOf(['newcomer'], pool);
  const named = (within?) => unpackShortlist('a', packed, within).candidates.map(({ cookieId }) => cookieId);
  expect([named(pool), named()[0]]).toEqual([['hopeful', 'stays', ''], 'hopeful']);
});

test('a held shortlist gives back exactly what was on the topic', () => {
  const property = fc.property(stamps, maybe(shortlists), (stamp, shortlist) => {
    const pool = poolOf(shortlist?.candidates.slice(1).map(({ cookieId }) => cookieId) ?? []);
    const held = holdShortlist(
      encodeShortlist({ stamp, list: shortlist ? JSON.stringify(shortlist) : '' }),
      pool,
    )!;
    expect(held.stamp).toEqual(stamp);
    expect(unpackShortlist(shortlist?.cookieId ?? '', held.packed, pool)).toEqual(shortlist);
  });
  fc.assert(property, SEEDED);
});

test('a record that is cut short is not held, and spoils no other', () => {
  const [stamp] = fc.sample(stamps, { seed: 1, numRuns: 1 });
  expect(holdShortlist(encodeShortlist({ stamp, list: '{"cookieId":' }), poolOf([]))).toBeUndefined();
  expect(holdShortlist(encodeShortlist({ stamp, list: '' }), poolOf([]))?.stamp).toEqual(stamp);
});
