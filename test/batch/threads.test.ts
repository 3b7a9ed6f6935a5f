// Threads run compiled code, so this tests `dist`.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { linkAll, scoreAll, withoutKnownCandidates } from '../../dist/batch/match-all.js';
import { readProfiles } from '../../dist/batch/read-profiles.js';
import { WorkerThreads } from '../../dist/batch/threads.js';
import { PackedProfiles, encodeProfiles } from '../../dist/profiles/packed.js';
import { profilesOf, simulate } from '../../dist/evaluation/simulation/simulate.js';
import { train } from '../../dist/training/train.js';
import { tempFolder } from '../support/cli.js';

const SETTINGS = { maxTravellerCookies: 25 };
const { events, truth } = simulate({ seed: 5, people: 700 });
const profiles = new PackedProfiles();
// In two parts, and with logins added afterwards, as a file's are.
for (const part of [0, 1])
  profiles.add(encodeProfiles(profilesOf(events.filter((_, at) => at % 2 === part))));
for (const [cookieId, person] of [...truth].slice(0, 200)) profiles.addLogin(cookieId, `login of ${person}`);

async function onWorkers(count, work) {
  const threads = new WorkerThreads(count);
  return work(threads).finally(() => threads.stop());
}

let alone;
beforeAll(async () => {
  alone = await train(profiles, { listAtLeast: 50 });
});

test('three workers train the model that one thread does, and give the same shortlists', async () => {
  const { model, scored } = await onWorkers(3, (threads) => train(profiles, { listAtLeast: 50, threads }));
  expect(model.version).toBe(alone.model.version);
  expect(scored.shortlists).toEqual(alone.scored.shortlists);
});

test('known cookies of a large pool get no candidates, the same after training and with a saved model', async () => {
  const known = { ...SETTINGS, many: 100 };
  const saved = await onWorkers(2, (threads) => scoreAll(profiles, alone.model, { threads, known }));
  expect(saved.shortlists).toEqual(withoutKnownCandidates(alone.scored, known).shortlists);
  expect(saved.shortlists.filter(({ login, candidates }) => login && candidates.length > 0)).toEqual([]);

  const [few, all] = [saved, alone.scored].map(
    (scored) => linkAll(scored, alone.model, SETTINGS).pairs.length,
  );
  expect(Math.abs(few - all)).toBeLessThan(0.02 * all);
});

test('workers that have ended fail the work, and do not hang it', async () => {
  const threads = new WorkerThreads(1);
  await threads.stop();
  await expect(scoreAll(profiles, alone.model, { threads })).rejects.toThrow(/worker/);
});

test('any number of threads reads the same, and each knows the order of day and month that another has seen', async () => {
  const line = (cookieId, rest) => JSON.stringify({ cookieId, timestamp: '2025-03-01T10:00:00Z', ...rest });
  const search = (cookieId, day, eventId?) =>
    line(cookieId, { url: `https://hotels.example/search?destination=Oslo&checkin=${day}`, eventId });
  const padding = 'x'.repeat(2 ** 16);
  const megabytes = (count) => Array.from({ length: 16 * count }, (_, at) => line(`c${at}`, { padding }));
  const path = join(tempFolder(), 'events.jsonl');
  const lines = [
    ...megabytes(7),
    search('clear', '25/04/2025', 'twice'),
    ...megabytes(8),
    search('doubtful', '05/04/2025'),
    '{broken',
    ...megabytes(8),
    search('clear', '25/04/2025', 'twice'),
  ];
  writeFileSync(path, lines.join('\n'));
  const read = async (threads) => {
    const shares: number[] = [];
    const result = await readProfiles({ events: path }, { threads }, ({ share }) => shares.push(share));
    expect([shares[0] < 0.5, shares.at(-1)]).toEqual([true, 1]);
    return result;
  };
  const [one, three] = [await read(1), await read(3)];
  expect(three.profiles.slice(0, Infinity)).toEqual(one.profiles.slice(0, Infinity));
  expect(three.warnings).toEqual(one.warnings);
  expect([...three.profiles.get('doubtful').bags.trip.keys()].join()).toContain('2025-04-05');
  expect(three.profiles.get('clear').events).toBe(1);
  expect(three.warnings.join()).toContain(String(lines.indexOf('{broken') + 1));
});
