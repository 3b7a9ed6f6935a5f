import { once } from 'node:events';
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { writeModel } from '../../src/training/folder.js';
import { CLI, output, ROOT, run, tempFolder } from '../support/cli.js';
import { IS_LONG } from '../support/form.js';
import { smallModel } from '../support/world.js';

const NODES = { 'this Node': dirname(process.execPath), 'the newest LTS': join(ROOT, '.tools/node-lts/bin') };
const PEOPLE = '400';
const sample = tempFolder();
const [events, labels, model] = ['events.jsonl.gz', 'labels.csv', 'model'].map((name) => join(sample, name));

const TYPED_USE = `
import { type ClickEvent, EmbeddedMatcher, type Pair, readModel } from 'tripstitch';
const matcher = await EmbeddedMatcher.create(await readModel('model'), { precision: 0.95 });
matcher.add({ cookieId: 'a', timestamp: 0 } satisfies ClickEvent);
export const pairs: Pair[] = matcher.settle().matches;
// @ts-expect-error
matcher.forget(1);
`;

// The native back ends' installers are sent here, so they fail as they do on a closed network.
const refusing = createServer((_, response) => response.writeHead(404).end());
afterAll(() => void refusing.close());

beforeAll(async () => {
  await once(refusing.listen(0, '127.0.0.1'), 'listening');
  await output(process.execPath, [CLI, 'simulate', '--people', PEOPLE, '--out', sample]);
  await writeModel(model, await smallModel());
});

function environment(nodeFolder: string) {
  const downloads = `http://127.0.0.1:${(refusing.address() as AddressInfo).port}/`;
  // `npm test` puts the checkout's programs on PATH, where they could stand in for missing ones.
  const path = process.env.PATH!.split(delimiter).filter((folder) => !folder.includes('node_modules'));
  return {
    PATH: [nodeFolder, ...path].join(delimiter),
    TFJS_NODE_BASE_URI: downloads,
    npm_config_faiss_node_binary_host: downloads,
    GIT_ALLOW_PROTOCOL: 'file',
    npm_config_prefer_offline: 'true',
  };
}

const readCsv = (path: string) => parse<Record<string, string>>(readFileSync(path), { columns: true });

/** Pairs drawn by chance would almost never be right. */
function expectMostlyRight(pairs: Record<string, string>[]) {
  const truth = readCsv(join(sample, 'truth.csv')).map((row) => Object.values(row));
  const person = new Map(truth.map(([cookieId, personId]) => [cookieId, personId]));
  const right = pairs.filter((pair) => person.get(pair.cookieId) === person.get(pair.matchedCookieId));
  expect(right.length).toBeGreaterThan(Math.max(50, pairs.length / 2));
}

async function tarball() {
  const folder = tempFolder();
  // Other tests are running from dist, so it must not be built again.
  const args = ['pack', '--ignore-scripts', '--json', '--pack-destination', folder];
  const [{ filename }] = JSON.parse(await output('npm', args, { cwd: ROOT }));
  return join(folder, filename);
}

describe.each([
  { from: 'a tarball', node: 'the newest LTS', source: tarball },
  // It installs every development package again, and builds, which takes minutes.
  ...(IS_LONG
    ? [{ from: 'a git URL', node: 'this Node', source: () => `git+${pathToFileURL(ROOT).href}` }]
    : []),
])('installed from $from by $node', ({ node, source }) => {
  const cwd = tempFolder();
  const tripstitch = (...args: string[]) =>
    output(join(cwd, 'node_modules/.bin/tripstitch'), args, { cwd, env: environment(NODES[node]) });

  beforeAll(async () => {
    writeFileSync(join(cwd, 'package.json'), '{ "private": true, "type": "module" }');
    const install = ['install', '--no-audit', '--no-fund', await source()];
    await output(join(NODES[node], 'npm'), install, { cwd, env: environment(NODES[node]) });
  }, 600_000);

  test('demo trains and streams', async () => {
    expect(await tripstitch('demo', '--people', PEOPLE)).toMatch(/precision/i);
  });

  test('match finds right links', async () => {
    const out = tempFolder();
    await tripstitch('match', events, '--labels', labels, '--model', model, '--out', out);
    expectMostlyRight(readCsv(join(out, 'matches.csv')));
  });

  test('the embedded example runs, and the library is typed', async () => {
    const options = { cwd, env: environment(NODES[node]) };
    copyFileSync(join(ROOT, 'examples/embedded.mjs'), join(cwd, 'embedded.mjs'));
    const input = gunzipSync(readFileSync(events));
    const printed = await output(join(NODES[node], 'node'), ['embedded.mjs', model], { ...options, input });
    expectMostlyRight(
      printed
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line)),
    );

    writeFileSync(join(cwd, 'typed.ts'), TYPED_USE);
    const types = ['--types', 'node', '--typeRoots', join(ROOT, 'node_modules/@types')];
    const check = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', ...types, 'typed.ts'];
    expect(await run(join(ROOT, 'node_modules/.bin/tsc'), check, options)).toMatchObject({
      code: 0,
      stdout: '',
    });
  });

  test('it holds the schemas and the review page, and no sources or tests', () => {
    const resolve = createRequire(join(cwd, 'package.json')).resolve;
    expect(JSON.parse(readFileSync(resolve('tripstitch/schemas/match.avsc'), 'utf8')).type).toBe('record');
    const folders = readdirSync(join(cwd, 'node_modules/tripstitch'), { withFileTypes: true })
      .filter((entry) => entry.isDirectory() && entry.name !== 'node_modules')
      .map((entry) => entry.name);
    expect(folders.sort()).toEqual(['dist', 'schemas', 'scripts', 'web']);
  });
});
