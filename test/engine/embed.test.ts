import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { writeModel } from '../../src/training/folder.js';
import { runCli, tempFolder } from '../support/cli.js';
import { smallModel, visit } from '../support/world.js';

const jsonLines = (events) => events.map((event) => JSON.stringify(event)).join('\n');
const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);

function table(csv) {
  const [header, ...rows] = csv
    .trimEnd()
    .split('\n')
    .map((line) => line.split(','));
  return { header, vectors: Object.fromEntries(rows.map(([id, ...values]) => [id, values.map(Number)])) };
}

it('gives each cookie a unit vector, nearer for like searches, with no model', async () => {
  const refused = { cookieId: 'refused', timestamp: Date.UTC(2025, 1), consent: false };
  const input = jsonLines([
    ...visit(0, 'a1'),
    ...visit(0, 'a2'),
    ...visit(1, '=b()'),
    ...visit(2, 'refused'),
    refused,
  ]);
  const { header, vectors } = table((await runCli(['embed', '-'], { input })).stdout);
  expect(header.slice(0, 3)).toEqual(['cookieId', 'v0', 'v1']);
  expect(Object.keys(vectors)).toEqual(["'=b()", 'a1', 'a2']);
  expect(vectors.a1).toHaveLength(header.length - 1);
  expect(dot(vectors.a1, vectors.a1)).toBeCloseTo(1, 3);
  expect(dot(vectors.a1, vectors.a2)).toBeGreaterThan(dot(vectors.a1, vectors["'=b()"]) + 0.3);
});

it('gives travellers the ids that match gives them', async () => {
  const cwd = tempFolder();
  await writeModel(join(cwd, 'model'), await smallModel());
  writeFileSync(
    join(cwd, 'events.jsonl'),
    jsonLines([...visit(0, 'a1'), ...visit(1, 'a2'), ...visit(2, 'c1')]),
  );
  writeFileSync(join(cwd, 'labels.csv'), 'cookieId,userKey\na1,first\na2,first\nc1,second\n');
  const common = ['events.jsonl', '--labels', 'labels.csv', '--model', 'model'];
  expect(
    (await runCli(['embed', ...common, '--per', 'traveller', '--out', 'new/vectors.csv'], { cwd })).code,
  ).toBe(0);
  await runCli(['match', ...common, '--out', 'matched'], { cwd });
  const { header, vectors } = table(readFileSync(join(cwd, 'new/vectors.csv'), 'utf8'));
  const ids = new Set(readFileSync(join(cwd, 'matched/travellers.csv'), 'utf8').match(/t_\w+/g));
  expect(header[0]).toBe('travellerId');
  expect(ids.size).toBe(2);
  expect(new Set(Object.keys(vectors))).toEqual(ids);
});
