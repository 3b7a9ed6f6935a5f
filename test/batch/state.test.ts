import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readProfiles } from '../../dist/batch/read-profiles.js';
import { absorb } from '../../dist/batch/state/absorb.js';
import { reportChanges } from '../../dist/batch/state/changes.js';
import { expire } from '../../dist/batch/state/expire.js';
import { rescore } from '../../dist/batch/state/rescore.js';
import { saveState, withState } from '../../dist/batch/state/store.js';
import { tempFolder } from '../support/cli.js';
import { smallModel } from '../support/world.js';

const DAY = 86_400_000;
const START = Date.UTC(2025, 2, 1);
const NOW = Date.UTC(2026, 0, 1);
const model = await smallModel();
const event = (cookieId, day, rest = {}) => ({
  cookieId,
  timestamp: START + day * DAY,
  city: `City ${day}`,
  ...rest,
});

function file(content) {
  const path = join(tempFolder(), typeof content === 'string' ? 'labels.csv' : 'events.jsonl');
  writeFileSync(
    path,
    typeof content === 'string' ? content : content.map((one) => JSON.stringify(one)).join('\n'),
  );
  return path;
}

/** A run for each day, through the disk. Returns the state that is then stored, and what each run noted. */
async function runDays(days, settings = {}, folder = tempFolder()) {
  const notes = [];
  for (const { events, labels } of days.map((day) => (Array.isArray(day) ? { events: day } : day))) {
    await withState(folder, 'create', async (state) => {
      const { changed } = await absorb(
        state,
        { events: file(events), labels: labels && file(labels) },
        settings,
        NOW,
      );
      state.linking = { maxTravellerCookies: 25 };
      const note = (text) => notes.push(text);
      await rescore(state, changed, state.linking, { given: model, note, onMatching: () => undefined });
      state.link();
      reportChanges(state, new Map());
      await saveState(folder, state);
    });
  }
  return { folder, notes, state: await withState(folder, 'read', async (state) => state) };
}

test.each([
  ['final', { kept: 2, repeated: 2, known: 1 }],
  ['latest', { kept: 2, repeated: 2, known: 1, back: 1 }],
])('day by day, profiles end as in one reading (consent rule %s)', async (consentRule, counts) => {
  const identify = {
    type: 'identify',
    anonymousId: 'known',
    userId: 'u7',
    timestamp: '2025-03-01T00:00:00Z',
  };
  const days = [
    [event('kept', 0), event('no', 0), event('back', 0), event('repeated', 0, { eventId: 'e1' })],
    [identify],
    [
      event('no', 1, { consent: false }),
      event('back', 1, { consent: false }),
      event('repeated', 0, { eventId: 'e1' }),
    ],
    [event('no', 2), event('back', 2), event('repeated', 2, { eventId: 'e2' }), event('known', 2)],
    [event('back', 3, { consent: true }), event('kept', 3)],
    [event('back', 0.5)],
  ];
  const { state, folder } = await runDays(days, { consentRule });
  const profiles = [...state.profiles()];
  expect(Object.fromEntries(profiles.map(({ cookieId, events }) => [cookieId, events]))).toEqual(counts);
  expect(profiles).toEqual([...(await readProfiles({ events: days.map(file) }, { consentRule })).profiles]);
  expect(state.cookies.get('known').shortlist.login).toMatch(/^u1_/);
  expect(readFileSync(join(folder, 'state.json'), 'utf8')).not.toContain('"no"');
});

test('a label reaches a cookie of an earlier day, and the merge is reported', async () => {
  const labels = 'cookieId,userKey\na,ann\nb,ann\n';
  const { state } = await runDays([[event('a', 0), event('b', 90)], { events: [event('c', 91)], labels }]);
  expect(state.cookies.get('b').reported).toBe(state.cookies.get('a').reported);
  state.forget(new Set(['a']));
  const retired = state.cookies.get('b').mergedFrom;
  state.link();
  expect(reportChanges(state, new Map()).rows).toEqual([['b', retired, '', 'created']]);
});

test("a label that gave a source's user id meets that id's hash on a later day", async () => {
  const labels = 'cookieId,userKey\na,ann\nb,bob\n';
  const identify = { type: 'identify', anonymousId: 'c', userId: 'ann', timestamp: '2025-03-02T00:00:00Z' };
  const { state } = await runDays([
    { events: [event('a', 0), event('b', 0), event('c', 0)], labels },
    { events: [identify], labels },
  ]);
  const [a, b, c] = state.shortlists().map(({ login }) => login);
  expect([a, b]).toEqual([c, expect.stringMatching(/^u1_/)]);
});

test('everything is scored again only when the cookies have grown by a quarter', async () => {
  const some = (from, to) => Array.from({ length: to - from }, (_, at) => event(`c${from + at}`, from));
  const { notes, folder } = await runDays([some(0, 20), some(20, 23), some(23, 25)]);
  expect(notes).toHaveLength(1);
  expect((await runDays([some(25, 26)], {}, folder)).notes).toEqual([
    expect.stringContaining('grown by a quarter'),
  ]);
});

test('cookies expire by the time of their events and of their reading, but not by one wrong clock', async () => {
  const { state } = await runDays([[event('old', 0), event('a', 40), event('b', 41), event('clock', 250)]]);
  const expired = expire(state, 30, NOW, new Set());
  expect(reportChanges(state, expired).rows).toEqual([['old', '', expect.stringMatching(/^t_/), 'expired']]);
  expect(expire(state, 30, NOW + 31 * DAY, new Set()).size).toBe(3);
});

test('a state that is newer, damaged, missing or under another secret is refused', async () => {
  const { folder } = await runDays([[event('a', 0)]]);
  const altered = (name, change) => {
    const copy = tempFolder();
    cpSync(folder, copy, { recursive: true });
    writeFileSync(join(copy, name), change(readFileSync(join(copy, name), 'latin1')), 'latin1');
    return withState(copy, 'create', async () => undefined);
  };
  await expect(altered('state.json', (text) => text.replace('"format":1', '"format":2'))).rejects.toThrow(
    'upgrade',
  );
  await expect(altered('state.json', (text) => text.slice(0, 50))).rejects.toThrow('damaged');
  await expect(altered('cookies.avro', (text) => text.slice(0, -1))).rejects.toThrow('damaged');
  await expect(withState(tempFolder(), 'read', async () => undefined)).rejects.toThrow('no state');
  await expect(runDays([[event('b', 0)]], { userKeySecret: 'other' }, folder)).rejects.toThrow(
    'another user-key secret',
  );
});
