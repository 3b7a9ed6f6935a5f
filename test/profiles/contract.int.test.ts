import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
// The built one, because it starts threads.
import { readProfiles } from '../../dist/batch/read-profiles.js';
import { EmbeddedMatcher } from '../../src/library/embedded-matcher.js';
import { simulate } from '../../src/evaluation/simulation/simulate.js';
import { EVENT_IDS_KEPT } from '../../src/profiles/apply.js';
import { capProfile } from '../../src/profiles/profile.js';
import { click, deployment, TIME } from '../ingest/harness.js';
import { tempFolder } from '../support/cli.js';
import { parseModel } from '../../src/training/model.js';
import { fixture } from '../compatibility/fixture.js';

const { events } = simulate({ seed: 5, people: 60, crawlerShare: 0 });
const firsts = events.map((event, at) => ({ ...event, eventId: at % 5 === 0 ? undefined : `e${at}` }));
const withIds = firsts.filter(({ eventId }) => eventId);
/** A retry may differ from its first copy, so it shows which of them counted. */
const retry = (event) => ({ ...event, timestamp: event.timestamp + 5000, city: 'Retried' });
const busy = Array.from({ length: EVENT_IDS_KEPT + 1 }, (_, at) => click('busy', { eventId: `b${at}` }));

const records = [
  { type: 'identify', anonymousId: 'early', userId: 'ann', timestamp: new Date(TIME).toISOString() },
  { type: 'identify', anonymousId: 'unseen', userId: 'bea', timestamp: new Date(TIME).toISOString() },
  click('refuser'),
  ...firsts.flatMap((event, at) => (at % 10 === 1 ? [event, retry(event)] : [event])),
  ...withIds.toReversed().map(retry),
  ...busy,
  // The first is too far back to be known, and the last is not.
  busy[0],
  busy.at(-1)!,
  click('early', { eventId: 'shared' }),
  click('other', { eventId: 'shared' }),
  click('refuser', { consent: false }),
  click('refuser'),
];
const secret = { userKeySecret: 'one for all three' };
const lines = records.map((record) => JSON.stringify(record));

/** Cookies that are known only by a login are held for later, and are in no result. */
const seen = (profiles) =>
  new Map(
    [...profiles].filter((profile) => profile?.events > 0).map((profile) => [profile.cookieId, profile]),
  );

async function fromFile(lineLength: number) {
  const path = join(tempFolder(), 'events.jsonl');
  writeFileSync(path, lines.map((line) => line.padEnd(lineLength)).join('\n'));
  return { ...(await readProfiles({ events: path }, secret)), bytes: statSync(path).size };
}

test('files, the embedded matcher and the stream make the same profiles of the same records', async () => {
  const stream = await deployment({ partitions: 1 });
  await stream.send(records);
  stream.start(secret);

  const small = await fromFile(0);
  const expected = seen(small.profiles);
  expect(small.profiles.length).toBe(expected.size);
  const counted = [...expected.values()].reduce((sum, profile) => sum + profile.events, 0);
  expect(counted).toBe(events.length + busy.length + 1 + 2);
  expect([...expected.values()].filter(({ bags }) => bags.city?.has('Retried'))).toEqual([]);
  expect(expected.get('early').bags.login.size).toBe(1);
  expect(['refuser', 'unseen'].filter((cookieId) => expected.has(cookieId))).toEqual([]);
  expect(small.warnings.join()).toMatch(/left out [\d,]+ events: the cookie has had that eventId/);

  // Blanks make the file so large that copies of one event fall to different threads.
  const large = await fromFile(Math.ceil(40e6 / lines.length));
  expect(small.bytes).toBeLessThan(6e6);
  expect(seen(large.profiles)).toEqual(expected);

  const matcher = await EmbeddedMatcher.create(parseModel(fixture('model-default').text), secret);
  for (const line of lines) matcher.add(line);
  const held = seen([...expected.keys(), 'refuser', 'unseen'].map((cookieId) => matcher.profile(cookieId)));
  held.forEach(capProfile);
  expect(held).toEqual(expected);
  expect(matcher.add(withIds[0])).toMatchObject({ kind: 'event', repeated: true });

  await stream.drained();
  expect(seen((await stream.inRedis()).values())).toEqual(expected);
});
