// The accuracy of `match`, as the peers' scorer sees it.
// usage: node bench/accuracy.mjs ROOT [SET[:VARIANT,...]]...
// ROOT holds data/SET/{events.jsonl.gz,labels.csv,truth.csv} and peer/score.py.
import { join } from 'node:path';
import { dataSet, scratch, tripstitch } from './files-support.mjs';

const VARIANTS = {
  default: [],
  'no-gaps': ['--time-gaps', 'false'],
  'precision-0.95': ['--precision', '0.95'],
  'no-labels': [],
  paper: ['--method', 'paper'],
};
const USUAL = [
  'synthetic:default,precision-0.95,no-labels',
  'synthetic-wild:default,precision-0.95,no-labels',
  'expedia:default,no-gaps',
  'browsing:default,no-gaps',
  'bookings',
  'deskdrop',
];

const [root, ...wanted] = process.argv.slice(2);
if (root === undefined) throw new Error('usage: node bench/accuracy.mjs ROOT [SET[:VARIANT,...]]...');
for (const [name, variants = 'default'] of (wanted.length > 0 ? wanted : USUAL).map((one) =>
  one.split(':'),
)) {
  const set = dataSet(root, name);
  for (const variant of variants.split(',')) {
    const out = join(scratch, `${name}-${variant}`);
    const labels = variant === 'no-labels' ? [] : ['--labels', set.labels];
    await tripstitch(['match', set.events, ...labels, ...VARIANTS[variant], '--out', out]);
    console.log(JSON.stringify({ set: name, variant, ...(await set.score(out)) }));
  }
}
