import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hashUserId } from '../../src/input/events/user-key.js';
import { ByteReader, ByteWriter } from '../../src/support/bytes.js';
import { EVENT_IDS_KEPT } from '../../src/profiles/apply.js';
import { decide, type Entry } from '../../src/stream/ingest/decide.js';
import { avroType } from '../../src/stream/kafka/records/avro.js';
import { EventDecoder } from '../../src/stream/kafka/records/event.js';
import { decodeMatch } from '../../src/stream/kafka/records/output.js';
import { decodeProfile, decodeStoredProfile, encodeStoredProfile } from '../../src/profiles/codec.js';
import type { Held } from '../../src/stream/redis/profile-shard.js';
import { profilesOf, simulate } from '../../src/evaluation/simulation/simulate.js';

const seeded = { seed: 7, numRuns: 200 };
const clock = { now: 1_000, expiryMs: 1_000_000 };
const { events } = simulate({ seed: 2, people: 20, crawlerShare: 0 });
const stored = profilesOf(events).map((profile) => ({
  profile,
  createdAt: 1,
  arrivedAt: 2,
  offsets: new Map([[2 ** 47, 2n ** 62n]]),
  eventIds: [-5, 7],
}));

test('numbers and any text survive being written and read', () => {
  const values = fc.array(
    fc.tuple(fc.integer({ min: -(2 ** 50), max: 2 ** 50 }), fc.string({ unit: 'binary', maxLength: 200 })),
  );
  fc.assert(
    fc.property(values, (pairs) => {
      const writer = new ByteWriter(0);
      for (const [number, text] of pairs) {
        writer.zigzag(number);
        writer.text(text);
      }
      const reader = new ByteReader(writer.take());
      expect(pairs.map(() => [reader.zigzag(), reader.text()])).toEqual(pairs);
    }),
    seeded,
  );
});

test('a stored profile survives encoding', () => {
  expect(stored.map((one) => decodeStoredProfile(encodeStoredProfile(one)))).toEqual(stored);
});

test('a profile without the later bags is stored in format 1, which earlier releases read', () => {
  const { profile } = stored[0];
  const plain = {
    ...stored[0],
    profile: { ...profile, bags: { ...profile.bags, page: undefined, tripTime: undefined } },
  };
  expect([plain, stored[0]].map((one) => encodeStoredProfile(one)[0])).toEqual([1, 2]);
  expect(decodeStoredProfile(encodeStoredProfile(plain))).toEqual(plain);
});

test('every truncation is refused, and so is a newer format', () => {
  const bytes = encodeStoredProfile(stored[0]);
  for (let length = 0; length < bytes.length; length++) {
    expect(() => decodeProfile(bytes.subarray(0, length))).toThrow(/corrupt/);
  }
  expect(() => decodeProfile(Buffer.from('{}'))).toThrow(/corrupt/);
  expect(() => decodeProfile(Buffer.from([4, 0]))).toThrow(/format 4.*upgrade/);
  expect(() => decodeMatch({ value: bytes, headers: new Map([['tripstitch-version', '2']]) })).toThrow(
    /upgrade/,
  );
});

test('no bytes make the event decoder throw', () => {
  const decoder = new EventDecoder(undefined);
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 80 }), (bytes) => {
      expect(() => decoder.decode(Buffer.from(bytes))).not.toThrow();
    }),
    { ...seeded, numRuns: 2000 },
  );
});

test('decoded strings are the ones encoded, whatever was decoded before', () => {
  const decoder = new EventDecoder(undefined);
  // With one long ending, they all compete for the same few slots.
  const city = fc.string({ unit: fc.constantFrom('a', 'b', 'é', 'Ã', '©'), maxLength: 3 });
  fc.assert(
    fc.property(city, (start) => {
      const event = { cookieId: 'a', timestamp: 1, city: start + 'x'.repeat(40) };
      expect(decoder.decode(avroType('event').toBuffer(event))).toMatchObject(event);
    }),
    seeded,
  );
});

test('however two partitions are cut into batches and redelivered, the profile is the same', () => {
  const own = events
    .slice(0, 40)
    .map((event) => ({ ...event, cookieId: 'a', userKey: event.userKey && hashUserId(event.userKey) }));
  const logs = [0, 1].map((source) =>
    own
      .filter((_, at) => at % 2 === source)
      .map((content, at): Entry => ({ source, offset: BigInt(at), content, fate: 'event' })),
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(1), fc.nat(20))), (deliveries) => {
      let held: Held = 'absent';
      for (const [source, end] of [...deliveries, [0, 20], [1, 20]]) {
        held = decide('a', held, logs[source].slice(0, end), clock).next;
      }
      expect(decodeProfile(held as Buffer)).toEqual(profilesOf(own)[0]);
    }),
    { ...seeded, numRuns: 30 },
  );
});

test('a login counts the events that carried it, wherever identify calls fall among them', () => {
  const [ann, bea] = [hashUserId('ann'), hashUserId('bea')];
  const visit = { cookieId: 'a', timestamp: 1, userKey: ann };
  const contents = [visit, visit, ann, ann, bea];
  const orders = fc.shuffledSubarray(contents, { minLength: contents.length });
  fc.assert(
    fc.property(orders, fc.nat(contents.length), (order, cut) => {
      const log = order.map((content, at): Entry => ({
        source: 0,
        offset: BigInt(at),
        content,
        fate: 'event',
      }));
      const held = decide('a', 'absent', log.slice(0, cut), clock).next;
      const { bags } = decodeProfile(decide('a', held, log.slice(cut), clock).next as Buffer);
      expect(Object.fromEntries(bags.login!)).toEqual({ [ann]: 2, [bea]: 0 });
    }),
    seeded,
  );
});

test("a busy cookie's state stops growing", () => {
  let held: Held = 'absent';
  const sizes = Array.from({ length: 10 }, (_, batch) => {
    const entries = Array.from({ length: 2000 }, (__, at): Entry => {
      const id = batch * 2000 + at;
      const content = {
        cookieId: 'a',
        timestamp: 1e12 + id * 3.6e6,
        url: `https://a.example/p${id}`,
        site: `s${id + 1e5}`,
        eventId: `e${id}`,
      };
      return { source: 0, offset: BigInt(id), content, fate: 'event' };
    });
    held = decide('a', held, entries, clock).next;
    return held.length;
  });
  expect(sizes[9]).toBeLessThan(sizes[0] * 1.05);
  expect(decodeStoredProfile(held as unknown as Buffer)).toMatchObject({
    profile: { events: 20_000 },
    eventIds: { length: EVENT_IDS_KEPT },
  });
});
