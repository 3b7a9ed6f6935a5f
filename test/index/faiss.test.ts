// Each case has a process of its own, since an addon is loaded only once.
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';

const BACKENDS = new URL('../../dist/index/vectors/backends.js', import.meta.url).href;

function run(before, after) {
  const script = `${before}; import('${BACKENDS}').then(({ loadFaiss, sendNoticesTo }) => { ${after} })`;
  const env = { ...process.env, TRIPSTITCH_NATIVE: 'true' };
  return execFileSync(process.execPath, ['--eval', script], { env, encoding: 'utf8' });
}

test('the FAISS that is used frees the queries of a search', () => {
  const grown = run(
    '',
    `const index = new (loadFaiss().IndexFlatIP)(4096);
    const query = Array(4096).fill(1);
    index.add(query);
    const search = () => { for (let left = 2048; left > 0; left--) index.search(query, 1); };
    search();
    const before = process.memoryUsage.rss();
    search();
    console.log((process.memoryUsage.rss() - before) / 2 ** 20);`,
  );
  // The queries come to 32 MiB.
  expect(Number.parseFloat(grown)).toBeLessThan(16);
});

test('a build that is not known to do so is left unused', () => {
  const said = run(
    "delete require('faiss-node').freesQueries",
    'sendNoticesTo(console.log); console.log(loadFaiss())',
  );
  expect(said).toMatch(/leaks memory.*plain JavaScript.*\nundefined\n$/);
});
