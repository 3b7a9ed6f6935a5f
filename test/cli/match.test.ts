import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { runCli, tempFolder } from '../support/cli.js';

let cwd;
let trained;
const cli = (line, options = {}) => runCli(line.split(' '), { cwd, ...options });
const lines = async (path) => (await readFile(join(cwd, path), 'utf8')).trim().split('\n');

beforeAll(async () => {
  cwd = tempFolder();
  await cli('simulate --people 300 --out .');
  trained = await cli('train events.jsonl.gz --labels labels.csv --out model');
});

test('match gives the same three files whether it trains or is given the model', async () => {
  expect(trained.stdout).toMatch(
    /precision [\d.]+% and recall [\d.]+% on held-out people\. Their 90% intervals/,
  );
  expect((await cli('match events.jsonl.gz --labels labels.csv --out a')).code).toBe(0);
  expect((await cli('match events.jsonl.gz --labels labels.csv --model model --out b')).code).toBe(0);
  const headers = {
    'matches.csv': 'cookieId,matchedCookieId,probability,basis',
    'candidates.csv': 'cookieId,candidateCookieId,rank',
    'travellers.csv': 'cookieId,travellerId,firstSeen,lastSeen,confidence',
  };
  for (const [file, header] of Object.entries(headers)) {
    const rows = await lines(`a/${file}`);
    expect([rows[0], rows.length > 100]).toEqual([header, true]);
    expect(await lines(`b/${file}`)).toEqual(rows);
  }

  const sizes = new Map();
  for (const row of (await lines('a/travellers.csv')).slice(1))
    sizes.set(row.split(',')[1], (sizes.get(row.split(',')[1]) ?? 0) + 1);
  const implied = [...sizes.values()].reduce((sum, size) => sum + (size * (size - 1)) / 2, 0);
  expect(await lines('a/matches.csv')).toHaveLength(implied + 1);
});

test.each(['', ' --state state'])(
  '--candidates false%s drops that file and changes no other',
  async (state) => {
    const match = `match events.jsonl.gz --labels labels.csv --model model --out a${state}`;
    const tables = () => Promise.all([lines('a/matches.csv'), lines('a/travellers.csv')]);
    const [before, candidates] = [await tables(), await lines('a/candidates.csv')];
    expect((await cli(`${match} --candidates false --threads 1`)).code).toBe(0);
    expect(await readdir(join(cwd, 'a'))).not.toContain('candidates.csv');
    expect((await lines('a/summary.json')).join()).not.toContain('candidates.csv');
    expect(await tables()).toEqual(before);

    expect((await cli(match)).stderr).not.toContain('kept');
    expect(await lines('a/candidates.csv')).toEqual(candidates);
  },
);

test('asking for a precision tells what recall it costs', async () => {
  const { stdout } = await cli('match events.jsonl.gz --model model --out c', {
    env: { TRIPSTITCH_PRECISION: '0.99' },
  });
  expect(stdout).toMatch(/The default threshold would give precision [\d.]+% and recall/);
});

test('a cookie that refuses consent is in no result, whenever it says so', async () => {
  const event = (cookieId, rest) =>
    JSON.stringify({ cookieId, timestamp: '2025-03-01T10:00:00Z', city: 'Oslo', ...rest });
  const input = [event('no'), event('no', { consent: false }), event('no'), event('yes')].join('\n');
  const { stderr } = await cli('match - --model model --out d', { input });
  expect(stderr).toContain('consent was refused');
  expect((await lines('d/travellers.csv')).map((row) => row.split(',')[0])).toEqual(['cookieId', 'yes']);
});

test.each([
  ['match nowhere.jsonl --out e', /nowhere\.jsonl/],
  ['match events.jsonl.gz --model nowhere --out e', /no model at nowhere/],
  ['match events.jsonl.gz --precision 95 --out e', /--precision \(TRIPSTITCH_PRECISION\)/],
  ['match events.jsonl.gz --precision 0.9 --threshold 0.5 --out e', /not both/],
  ['match events.jsonl.gz --method best --out e', /--method/],
  ['match events.jsonl.gz --labels strangers.csv --out e', /names no cookie/],
  ['match events.jsonl.gz --config typo.yaml --out e', /unknown settings: presision/],
])('%s ends in one clear line', async (line, message) => {
  await writeFile(join(cwd, 'strangers.csv'), 'cookieId,userKey\nx,y\n');
  await writeFile(join(cwd, 'typo.yaml'), 'presision: 0.9\n');
  const { code, stderr } = await cli(line);
  expect(code).toBe(1);
  expect(stderr.trim().split('\n').at(-1)).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});
