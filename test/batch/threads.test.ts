// Threads run compiled code, so this tests `dist`.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { beforeAll, expect, test } from 'vitest';
import { linkAll, scoreAll } from '../../dist/batch/match-all.js';
import { readProfiles } from '../../dist/batch/read-profiles.js';
import { WorkerThreads } from '../../dist/batch/threads.js';
import { csvLine } from '../../dist/input/files/csv.js';
import { readEvents } from '../../dist/input/files/events.js';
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

test('the same workers serve one pool after another', async () => {
  const [first, second] = [0, 100].map((start) => [...profiles.between(start, start + 200)]);
  const shortlistsOn = async (threads?) => [
    (await scoreAll(first, alone.model, { threads })).shortlists,
    (await scoreAll(second, alone.model, { threads })).shortlists,
  ];
  expect(await onWorkers(1, shortlistsOn)).toEqual(await shortlistsOn());
});

test('known cookies of a large pool get no candidates, the same after training and with a saved model', async () => {
  const known = { ...SETTINGS, many: 100 };
  const saved = await onWorkers(2, (threads) => scoreAll(profiles, alone.model, { threads, known }));
  const anonymous = ({ shortlists }) => shortlists.filter(({ login }) => login === undefined);
  expect(anonymous(saved)).toEqual(anonymous(alone.scored));
  expect(saved.shortlists).toHaveLength(alone.scored.shortlists.length);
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

/** More than is ever read in one thread, in few rows. */
const ROWS = Array.from({ length: 1200 }, (_, at) => ({
  cookieId: `c${at % 700}`,
  timestamp: at === 1100 ? 'never' : new Date(1.7e12 + at * 1e6).toISOString(),
  city: `town ${at % 11}`,
  note: `${at} says "yes",\n${'x'.repeat(3000)}\n${'y'.repeat(3000)}`,
}));

function fileOf(name, content) {
  const path = join(tempFolder(), name);
  writeFileSync(path, content);
  return path;
}

/** What threads read must be what one reader makes of the whole file. */
async function expectAsInOrder(path) {
  const outcomes = [];
  for await (const batch of readEvents(path)) outcomes.push(...batch);
  const whole = profilesOf(outcomes.flatMap(({ event }) => event ?? []));
  const { profiles: read, warnings } = await readProfiles({ events: path }, { threads: 2 });
  expect(new Map([...read].map((one) => [one.cookieId, one]))).toEqual(
    new Map(whole.map((one) => [one.cookieId, one])),
  );
  expect(warnings.join()).toContain(`at line ${outcomes.find(({ kind }) => kind === 'refused').line}:`);
}

test('threads read CSV whose values span lines, even where stray quotes hide which do', async () => {
  const header = `${Object.keys(ROWS[0]).join()}\n`;
  const lines = ROWS.map((row) => csvLine(Object.values(row)));
  await expectAsInOrder(fileOf('quoted.csv', header + lines.join('')));
  const strays = lines.map((line) => line.replace(/,"?town (\d+)"?,/, ',town 5",'));
  await expectAsInOrder(fileOf('strays.csv', header + strays.join('')));
  const unclosed = fileOf('unclosed.csv', `${header}${lines.join('')}c1,1700000000,"Oslo\n`);
  await expect(readProfiles({ events: unclosed }, { threads: 2 })).rejects.toThrow(
    /line 3602: a quote is never closed/,
  );
});

test('threads read Parquet, in row groups of any size', async () => {
  const rows = Array.from({ length: 140_000 }, (_, at) => ({
    ...ROWS[at % 1200],
    note: at < 1200 ? ROWS[at].note : '',
  }));
  rows.forEach((row, at) => at !== 137_900 && (row.timestamp = ROWS[at % 1000].timestamp));
  const columnData = Object.keys(ROWS[0]).map((name) => ({ name, data: rows.map((row) => row[name]) }));
  const bytes = parquetWriteBuffer({ columnData, rowGroupSize: [1200, 138_000], codec: 'UNCOMPRESSED' });
  expect(bytes.byteLength).toBeGreaterThan(6 * 2 ** 20);
  await expectAsInOrder(fileOf('events.parquet', new Uint8Array(bytes)));
});

test('a large file in which a cookie refuses consent and grants it again keeps only what came after', async () => {
  const answer = (day, consent) => ({
    cookieId: 'back',
    timestamp: 1.7e12 + day * 864e5,
    consent,
    consentRule: 'latest',
  });
  const rows = [answer(0), answer(1, false), ...ROWS, answer(2, true)];
  const events = fileOf('events.jsonl', rows.map((row) => JSON.stringify(row)).join('\n'));
  const { profiles: read, erased } = await readProfiles({ events }, { threads: 2 });
  expect(read.get('back')).toMatchObject({ events: 1, firstSeen: answer(2).timestamp });
  expect([...erased]).toEqual(['back']);
  const labels = fileOf('labels.csv', 'some,thing\n');
  await expect(readProfiles({ events, labels }, { threads: 2 })).rejects.toThrow(
    /labels.csv: needs a header/,
  );
});
