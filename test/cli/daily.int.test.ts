import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { beforeAll, expect, test } from 'vitest';
import { simulateStream } from '../../dist/evaluation/simulation/simulate.js';
import { CLI, ROOT, run, runCli, start, tempFolder } from '../support/cli.js';
import { waitFor } from '../support/wait.js';

const cwd = tempFolder();
const cli = (line) => runCli(line.split(' '), { cwd });
const text = (path) => readFileSync(join(cwd, path), 'utf8');
const rows = (path) =>
  text(path)
    .trim()
    .split('\n')
    .slice(1)
    .map((row) => row.split(','));
const files = (folder) =>
  Object.fromEntries(
    readdirSync(join(cwd, folder)).map((name) => [name, readFileSync(join(cwd, folder, name), 'latin1')]),
  );
const copy = (from, to) => cpSync(join(cwd, from), join(cwd, to), { recursive: true });
const write = (path, events) =>
  writeFileSync(join(cwd, path), events.map((event) => JSON.stringify(event)).join('\n'));
const [matching, requests] = Array.from(
  readFileSync(join(ROOT, 'docs/daily.md'), 'utf8').matchAll(/```sh\n([^`]+)```/g),
  ([, block]) => block.trim().split('\n'),
);
const shell = (line) =>
  run('bash', ['-c', line.replace('tripstitch', 'exec "$0" "$1"'), process.execPath, CLI], { cwd });

// Without their bookings, so that the customer's is the only one.
const events = Array.from(simulateStream({ seed: 1, people: 250 }), ({ event }) => ({
  ...event,
  conversion: undefined,
}));
const customer = ['customer-phone', 'customer-laptop'];
let second;

async function query(sql): Promise<unknown[][]> {
  const connection = await (await DuckDBInstance.create(':memory:')).connect();
  return (await connection.runAndReadAll(sql.replaceAll('@', `${cwd}/`))).getRowsJson();
}

beforeAll(async () => {
  const { timestamp } = events.at(-1);
  const own = { userKey: 'customer-1042', city: 'Ultima Thule' };
  const phone = { ...own, cookieId: customer[0], timestamp: timestamp - 864e5, device: 'mobile' };
  const laptop = { ...own, cookieId: customer[1], timestamp, device: 'desktop', conversion: 250.5 };
  const [half, most] = [0.5, 0.95].map((share) => Math.floor(share * events.length));
  mkdirSync(join(cwd, 'exports/day-1'), { recursive: true });
  write('exports/history-1.jsonl', events.slice(0, half));
  write('exports/history-2.jsonl', [...events.slice(half, most), phone]);
  write('exports/day-1/part-0.jsonl', events.slice(most));
  write('exports/day-1/part-1.jsonl', [laptop]);
  for (const line of matching) {
    second = await shell(line);
    if (second.code !== 0) throw new Error(second.stderr);
  }
  copy('state', 'day-1');
});

test('a day is added without training, and DuckDB finds every changed id in the changes', async () => {
  expect(second.stderr).not.toContain('Training');
  const [scored, held] = /Scored (\d+) of the (\d+)/.exec(second.stdout).slice(1).map(Number);
  expect(held).toBe(new Set(events.map(({ cookieId }) => cookieId)).size + 2);
  expect(scored).toBeLessThan(held / 4);
  const differences = await query(`
    select cookieId, now.travellerId, was.travellerId from '@results/day-1/travellers.parquet' now
    left join '@results/history/travellers.csv' was using (cookieId)
    where now.travellerId is distinct from was.travellerId order by 1`);
  expect(differences.length).toBeGreaterThan(5);
  expect(await query(`select * exclude (change) from '@results/day-1/changes.parquet' order by 1`)).toEqual(
    differences,
  );
  expect(
    await query(
      `select epoch_ms(lastSeen)::double, confidence from '@results/day-1/travellers.parquet' where cookieId = '${customer[1]}'`,
    ),
  ).toEqual([[events.at(-1).timestamp, 1]]);
  const summary = JSON.parse(text('results/day-1/summary.json'));
  expect(summary).toMatchObject({
    cookies: held,
    bookings: { count: 1, value: 250.5, beganOnAnotherDevice: 1 },
  });
  expect(Math.abs(summary.estimatedPeople / 251 - 1)).toBeLessThan(0.1);
  expect(text('results/day-1/summary.html')).toContain(`<strong>${summary.estimatedPeople}</strong>`);
});

test('files that were read before change nothing, and CSV takes the place of Parquet with the same rows', async () => {
  copy('day-1', 'again');
  copy('results/day-1', 'again-out');
  writeFileSync(join(cwd, 'again-out/notes.txt'), 'mine');
  expect((await cli('match exports --state again --out again-out')).stderr).toContain('left out 4 files');
  expect(files('again')['cookies.avro'].length).toBe(files('day-1')['cookies.avro'].length);
  expect(rows('again-out/changes.csv')).toEqual([]);
  expect(Object.keys(files('again-out')).filter((name) => !/^summary|csv$/.test(name))).toEqual([
    'notes.txt',
  ]);
  for (const table of ['matches', 'candidates']) {
    const parquet = await query(`select * from '@results/day-1/${table}.parquet'`);
    const asTexts = (all) => all.map((row) => row.join()).sort();
    expect(asTexts(parquet)).toEqual(asTexts(rows(`again-out/${table}.csv`)));
  }
});

test('the documented requests work, and an erasure leaves nothing and lasts', async () => {
  const [[travellerId]] = await query(
    `select travellerId from '@results/day-1/travellers.parquet' where cookieId = '${customer[0]}'`,
  );
  const traces = () =>
    [...customer, 'customer-1042', 'Ultima Thule', travellerId].filter((trace) =>
      Object.values(files('state')).join().includes(trace),
    );
  const [answers, left] = [[], []];
  for (const line of requests) {
    answers.push(await shell(line));
    left.push(traces().length);
  }
  expect(answers.map(({ stderr }) => stderr).join('')).toBe('');
  expect(answers.slice(0, 4).every(({ stdout }) => customer.every((id) => stdout.includes(id)))).toBe(true);
  expect(answers[4].stdout).toMatch(/forget[^]*export/);
  // The login itself is never stored.
  expect(left).toEqual([4, 4, 4, 0, 0]);

  const [[cookieId, otherId]] = await query(
    `select * from '@results/day-1/matches.parquet' where basis = 'behaviour' order by all`,
  );
  expect((await cli(`unlink ${String(cookieId)} ${String(otherId)} --state state`)).code).toBe(0);
  write('late.jsonl', [{ cookieId: customer[0], timestamp: events.at(-1).timestamp }]);
  await cli('match late.jsonl --state state --out late');
  expect(traces()).toEqual([]);
  expect(Object.values(files('late')).join()).not.toContain('customer-');
  const ids = new Map(rows('late/travellers.csv'));
  expect(ids.get(cookieId)).not.toBe(ids.get(otherId));
  expect(rows('late/changes.csv').map((row) => row[3])).toContain('split');
});

test("a second run is refused, a killed run's lock blocks nothing, and a full disk changes nothing", async () => {
  copy('day-1', 'busy');
  const before = files('busy');
  const first = start(
    'bash',
    ['-c', 'mkfifo pipe; exec "$0" "$1" match pipe --state busy --out busy-out', process.execPath, CLI],
    { cwd },
  );
  await waitFor('the first run', () => first.stderr().includes('Reading events'));
  expect((await cli('match exports --state busy --out other')).stderr).toContain('in use by another run');
  await first.stop('SIGKILL');
  const limited = ['-c', 'ulimit -f 8; exec "$@"', '-', process.execPath, CLI];
  const { stderr } = await run(
    'bash',
    [...limited, ...'match exports --state busy --out results/history'.split(' ')],
    { cwd },
  );
  expect(stderr).toMatch(/cannot write to busy.*EFBIG/);
  expect(files('busy')).toEqual(before);
});
