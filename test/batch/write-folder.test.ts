import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { clearDrafts, writeFolder } from '../../src/support/write-folder.js';
import { CLI, ROOT, run, start, tempFolder } from '../support/cli.js';
import { waitFor } from '../support/wait.js';

const OLD = { a: 'old a', b: 'old b', gone: 'old', mine: 'mine' };
const NEW = { a: 'new a', b: 'new b', added: 'new', mine: 'mine' };

function oldFolder() {
  const folder = tempFolder();
  for (const [name, text] of Object.entries(OLD)) writeFileSync(join(folder, name), text);
  return folder;
}

function contents(folder) {
  const names = readdirSync(folder).filter((name) => !name.startsWith('.') && existsSync(join(folder, name)));
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
}

/** A writer that is killed at one of its renames, or that hangs while it writes. */
const writer = (folder, { killAt = 0, hangs = false, links = true }) => [
  '--input-type=module',
  '-e',
  `import fs from 'node:fs';
   import { syncBuiltinESMExports } from 'node:module';
   const { renameSync } = fs;
   let renames = 0;
   fs.renameSync = (...paths) => (++renames === ${killAt} ? process.kill(process.pid, 'SIGKILL') : renameSync(...paths));
   if (${!links}) fs.linkSync = () => { throw new Error('no links here'); };
   syncBuiltinESMExports();
   const { writeFolder } = await import(${JSON.stringify(join(ROOT, 'dist/support/write-folder.js'))});
   await writeFolder(${JSON.stringify(folder)}, async (draft) => {
     for (const [name, text] of [['a', 'new a'], ['b', 'new b'], ['added', 'new']]) fs.writeFileSync(draft + '/' + name, text);
     if (${hangs}) await new Promise(() => { setInterval(() => {}, 1000); console.log('writing'); });
   }, { obsolete: ['gone'] });`,
];

test.each([true, false])('a kill at any step leaves the old files or the new (links: %s)', async (links) => {
  const seen = new Set();
  for (let killAt = 1, signal; signal !== null; killAt++) {
    const folder = oldFolder();
    ({ signal } = await run(process.execPath, writer(folder, { killAt, links })));
    const atOnce = contents(folder);
    clearDrafts(folder);
    const after = contents(folder);
    expect([OLD, NEW]).toContainEqual(after);
    expect(links ? atOnce : after).toEqual(after);
    expect(readdirSync(folder).filter((name) => !lstatSync(join(folder, name)).isFile())).toEqual([]);
    if (signal) seen.add(after.a);
  }
  expect([...seen]).toEqual(['old a', 'new a']);
});

test('Ctrl-C leaves the old files and no draft', async () => {
  const folder = oldFolder();
  const program = start(process.execPath, writer(folder, { hangs: true }));
  await waitFor('the writer', () => program.stdout() !== '');
  const { signal, stderr } = await program.stop('SIGINT');
  expect([signal, contents(folder), readdirSync(folder).length]).toEqual(['SIGINT', OLD, 4]);
  expect(stderr).toMatch(/stopped by SIGINT, so .* is unchanged/);
});

test('a private file stays private, and a folder in the way changes nothing', async () => {
  const folder = oldFolder();
  const write = (...names) =>
    writeFolder(folder, async (draft) =>
      names.forEach((name) => writeFileSync(join(draft, name), names.join())),
    );
  chmodSync(join(folder, 'a'), 0o600);
  await write('a');
  expect(statSync(join(folder, 'a')).mode & 0o777).toBe(0o600);
  mkdirSync(join(folder, 'c'));
  await expect(write('a', 'c')).rejects.toThrow('EISDIR');
  expect(readFileSync(join(folder, 'a'), 'utf8')).toBe('a');
});

test('a command that runs out of room names the cause and changes nothing', async () => {
  const folder = oldFolder();
  const limited = ['-c', 'ulimit -f 4; exec "$@"', '-', process.execPath, CLI];
  const { code, stderr } = await run('bash', [...limited, 'simulate', '--people', '50', '--out', folder]);
  expect(stderr).toMatch(/error: cannot write to .*limit on file size.*EFBIG/);
  expect([code, contents(folder), readdirSync(folder).length]).toEqual([1, OLD, 4]);
});
