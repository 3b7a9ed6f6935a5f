import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
// The built one, because it starts threads.
import { readProfiles } from '../../dist/batch/read-profiles.js';
import { EmbeddedMatcher } from '../../src/library/embedded-matcher.js';
import { decide } from '../../src/stream/ingest/decide.js';
import { LateWrites } from '../../src/stream/matcher/late-writes.js';
import { ProfileCopies } from '../../src/stream/matcher/profile-copies.js';
import { click, deployment, TIME } from '../ingest/harness.js';
import { tempFolder } from '../support/cli.js';
import { smallModel } from '../support/world.js';

/** Each cookie's records in order of arrival, as a minute and an answer, and the minutes that end up counted. */
const STORIES = {
  beforeTheBanner: ['0n 1y 2', '1 2'],
  withdrawn: ['0y 1 2n 3', ''],
  returned: ['0y 1 2n 3 4y 5', '4 5'],
  twice: ['0y 1n 2y 3n 4y', '4'],
  lateRefusal: ['2y 3 1n 0', '2 3'],
  lateGrant: ['2n 1y 3', ''],
  otherWord: ['0 1w 2 3y 4', '3 4'],
  necessaryOnly: ['0 1c 2', ''],
  sameInstant: ['1y 1n 2', ''],
};
const ANSWERS = { y: true, n: false, w: 'withdrawn', c: ['necessary'] };
const byCookie = Object.entries(STORIES).map(([cookieId, [story]]) =>
  story.split(' ').map(([minute, answer]) =>
    click(cookieId, {
      timestamp: TIME + 60_000 * Number(minute),
      city: minute,
      consent: ANSWERS[answer],
      eventId: minute + answer,
    }),
  ),
);
const rounds = [0, 1, 2, 3, 4, 5].map((at) => byCookie.flatMap((records) => records[at] ?? []));
const settings = { consentRule: 'latest' } as const;
const expected = Object.fromEntries(
  Object.entries(STORIES).map(([cookieId, [, counted]]) => [cookieId, counted]),
);
const counted = (profileOf) =>
  Object.fromEntries(
    Object.keys(STORIES).map((cookieId) => [
      cookieId,
      [...(profileOf(cookieId)?.bags.city?.keys() ?? [])].sort((a, b) => a - b).join(' '),
    ]),
  );

async function fromFile(gap: string, flags: object = settings) {
  const path = join(tempFolder(), 'events.jsonl');
  writeFileSync(
    path,
    rounds.map((round) => gap + round.map((record) => `${JSON.stringify(record)}\n`).join('')).join(''),
  );
  const profiles = [...(await readProfiles({ events: path }, flags)).profiles];
  return counted((id) => profiles.find(({ cookieId }) => cookieId === id));
}

test('a later grant lets a cookie in again, alike in files, the embedded matcher and the stream', async () => {
  const stream = await deployment({ partitions: 1 });
  stream.start(settings);
  // A refusal is remembered from one fetch to the next, and also acts within one.
  for (const records of [rounds[0], rounds.slice(1, 3).flat(), rounds.slice(3).flat()]) {
    await stream.send(records);
    await stream.drained();
  }
  for (const held of [await stream.inRedis(), await stream.onTopic()])
    expect(counted((id) => held.get(id))).toEqual(expected);

  expect(await fromFile('')).toEqual(expected);
  // Blank lines put the first refusal past where threads take over.
  expect(await fromFile(`${' '.repeat(500_000)}\n`.repeat(15))).toEqual(expected);

  const matcher = await EmbeddedMatcher.create(await smallModel(), settings);
  for (const record of rounds.flat()) matcher.add(record);
  expect(counted((id) => matcher.profile(id))).toEqual(expected);
});

test('by default a canonical false is final, and any other word is not', async () => {
  expect(Object.entries(await fromFile('', {})).filter(([, minutes]) => minutes)).toEqual([
    ['otherWord', '3 4'],
  ]);
});

test("a refusal takes its cookie out of a matcher's pool, and only a later profile puts it back", () => {
  let held: any = 'absent';
  const [visit, refusal, grant] = [undefined, false, true].map((consent, at) => {
    const content = { cookieId: 'a', timestamp: TIME + at, consent };
    const entry = { source: 0, offset: BigInt(at), content, fate: 'event' } as const;
    return (held = decide('a', held, [{ ...entry }], { now: TIME, expiryMs: 1000 }).next);
  });
  const pool = new ProfileCopies();
  const late = new LateWrites(pool, new Set());
  const sizes = [visit, refusal, visit, refusal, grant, refusal].map((value) => {
    const record: any = { value, offset: 0n, timestamp: TIME };
    if (!late.isLate('a', 0, record)) pool.put('a', 0, record);
    return pool.size;
  });
  expect(sizes).toEqual([1, 0, 0, 0, 1, 1]);
});
