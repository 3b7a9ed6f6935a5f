import { describe, expect, test } from 'vitest';
import { hashUserId } from '../../src/input/events/user-key.js';
import type { Model } from '../../src/training/model.js';
import { addLogin, emptyProfile, loginOf } from '../../src/profiles/profile.js';
import { seededRandom, shuffle } from '../../src/support/random.js';
import type { Catalogue } from '../../src/stream/redis/model-store.js';
import { rolledBack, withCurrent, withModel } from '../../src/stream/catalogue.js';
import { ScoreDrift } from '../../src/stream/matcher/drift.js';
import { decodeShortlist, encodeShortlist } from '../../src/stream/matcher/shortlist-record.js';
import { WaitingCookies } from '../../src/stream/matcher/waiting.js';
import { samplePeople } from '../../src/stream/trainer/sample.js';
import { isDue } from '../../src/stream/trainer/schedule.js';

test('a cookie is due when it goes quiet, or after the longest wait if it never does', () => {
  const waiting = new WaitingCookies({ quietMs: 10, maxWaitMs: 25 });
  waiting.touch('busy', 0);
  waiting.touch('brief', 1);
  for (const now of [8, 16, 24]) waiting.touch('busy', now);
  expect([waiting.nextDueAt(), [...waiting.due(10, 9)], [...waiting.due(24, 9)]]).toEqual([
    11,
    [],
    [['brief', 11]],
  ]);
  expect(Object.fromEntries(waiting.due(25, 9))).toEqual({ busy: 25, brief: 11 });
  expect(waiting.due(25, 1).size).toBe(1);
});

test('a shortlist record is read back, junk is passed over, and a newer format is refused', () => {
  const record = {
    stamp: { model: 'm', verified: true, profile: -1, partition: 2, poolSize: 3 },
    list: '{"cookieId":"é\\n"}',
  };
  expect(decodeShortlist(encodeShortlist(record))).toMatchObject(record);
  expect(['', 'junk\n', 'null\n', '{}\n'].map((text) => decodeShortlist(Buffer.from(text)))).toEqual(
    Array(4).fill(undefined),
  );
  expect(() => decodeShortlist(Buffer.from('{"version":2}\n'))).toThrow('upgrade tripstitch');
});

test('drift stays low while scores keep their distribution, and rises when they do not', () => {
  const [drift, random] = [new ScoreDrift(), seededRandom(1)];
  for (let at = 0; at < 10_000; at++) drift.observe(random());
  expect(drift.index()).toBeLessThan(0.05);
  for (let at = 0; at < 4000; at++) drift.observe(random() ** 4);
  expect(drift.index()).toBeGreaterThan(0.25);
});

describe('the trainer', () => {
  test('samples whole people up to its cap, whatever the order of the scan and the secret', async () => {
    const scan = (seed: number, secret: string) =>
      async function* () {
        const profiles = Array.from({ length: 6000 }, (_, at) => emptyProfile(`cookie-${at}`));
        for (const [at, profile] of profiles.slice(0, 900).entries())
          addLogin(profile, hashUserId(`person-${at % 300}`, secret));
        yield shuffle(profiles, seededRandom(seed));
      };
    const sample = await samplePeople(scan(1, 'one'), 200);
    expect([sample.kept, sample.all]).toEqual([
      { labelled: 198, anonymous: 200 },
      { labelled: 900, anonymous: 5100 },
    ]);
    expect(new Set(sample.profiles.flatMap((profile) => loginOf(profile) ?? [])).size).toBe(66);
    expect(await samplePeople(scan(2, 'one'), 200)).toEqual(sample);
    const idsOf = ({ profiles }) => profiles.map(({ cookieId }) => cookieId);
    expect(idsOf(await samplePeople(scan(1, 'other'), 200))).toEqual(idsOf(sample));
  });

  test.for([
    ['promoted', [100, 100], [120, 900], 10, false],
    ['promoted', [100, 100], [126, 100], 10, true],
    ['promoted', [100, 100], [100, 100], 60, true],
    ['promoted', [100, 100], [0, 0], 60, false],
    ['promoted', [1000, 100], [5000, 100], 10, false],
    ['promoted', [0, 100], [1, 100], 10, true],
    ['promoted', [0, 100], [0, 130], 10, true],
    ['too_few_labels', [100, 100], [106, 100], 10, true],
  ] as const)(
    'after %s on %j cookies, with %j at time %i, refits: %s',
    ([outcome, before, after, now, expected]) => {
      const census = ([labelled, anonymous]: readonly number[]) => ({ labelled, anonymous });
      const lastRefit = { at: 0, outcome, message: '', census: census(before) };
      expect(isDue({ lastRefit, now, refitEveryMs: 60, sampleCookies: 1000 }, census(after))).toBe(expected);
    },
  );

  test('keeps ten models at most, and never drops one that a rollback needs', () => {
    let catalogue: Catalogue = { pinned: false, earlier: [], models: [] };
    expect(() => rolledBack(catalogue)).toThrow('no earlier model');
    for (let at = 0; at < 40; at++) {
      catalogue = withModel(catalogue, { version: `v${at}` } as Model, '');
      if (at < 8) catalogue = withCurrent(catalogue, `v${at}`);
    }
    expect(catalogue.models.map(({ version }) => version).join(' ')).toBe(
      'v39 v38 v37 v36 v7 v6 v5 v4 v3 v2',
    );
    expect(rolledBack(rolledBack(catalogue))).toMatchObject({ current: 'v5', pinned: true });
  });
});
