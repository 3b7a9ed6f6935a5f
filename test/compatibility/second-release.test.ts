import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, runCli, tempFolder } from '../support/cli.js';
import { fixture, restoreState } from './fixture.js';
import { scorePairs } from './program.mjs';

test('a model of format 2 scores pairs as it did', async () => {
  const { text, events, scores } = fixture('second-model');
  expect(JSON.parse(text).format).toBe(2);
  expect(new Set(scores.map(([, , score]) => score.toFixed(6))).size).toBeGreaterThan(10);
  const today = await scorePairs(ROOT, text, events, scores);
  expect(today.filter(([, , score], at) => !(Math.abs(score - scores[at][2]) < 1e-6))).toEqual([]);
});

test('a state folder keeps its traveller ids, rulings and erasure', async () => {
  const { travellers, latest } = fixture('second-state');
  const cwd = tempFolder();
  restoreState(join(cwd, 'state'));
  const { text } = fixture('second-model');
  writeFileSync(join(cwd, 'model.json'), text);
  const events = ['erased', 'newcomer'].map((cookieId) => JSON.stringify({ cookieId, timestamp: latest }));
  writeFileSync(join(cwd, 'events.jsonl'), events.join('\n'));
  // The state grows older with every day on which this test runs.
  const flags = '--state state --model . --out out --profile-expiry-days 36500'.split(' ');
  // That release linked from the model's own threshold.
  flags.push('--threshold', String(JSON.parse(text).threshold));
  const { code, stderr } = await runCli(['match', 'events.jsonl', ...flags], { cwd });
  expect({ code, stderr }).toMatchObject({ code: 0 });
  const rows = readFileSync(join(cwd, 'out', 'travellers.csv'), 'utf8')
    .trim()
    .split('\n')
    .slice(1);
  expect(Object.fromEntries(rows.map((row) => row.split(',').slice(0, 2)))).toEqual({
    ...travellers,
    newcomer: expect.any(String),
  });
  expect(readFileSync(join(cwd, 'out', 'changes.csv'), 'utf8')).toMatch(
    /^cookieId.*\nnewcomer,t_\w+,,created\n$/,
  );
  expect(readFileSync(join(cwd, 'state', 'cookies.avro'), 'latin1')).not.toContain('raw-');
  const found = await runCli('lookup --login raw-lee --state state --json'.split(' '), { cwd });
  expect(JSON.parse(found.stdout).travellerIds).toEqual([travellers['early-1']]);
});
