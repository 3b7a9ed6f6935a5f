// The accuracy of `match`, as the peers' scorer sees it.
// usage: node bench/accuracy.mjs ROOT [SET[:VARIANT,...[:SEED,...]]]...
// ROOT holds data/SET/{events.jsonl.gz,labels.csv,truth.csv} and peer/score.py.
import { match, read } from './batch-support.mjs';
import { dataSet } from './files-support.mjs';

const USAGE = 'usage: node bench/accuracy.mjs ROOT [SET[:VARIANT,...[:SEED,...]]]...';
/** The settings of training, and those of each linking that follows it. */
const VARIANTS = {
  default: [{}, [{}, { threshold: 0.3 }, { precision: 0.95 }]],
  'no-gaps': [{ timeGaps: false }, [{}]],
  'no-labels': [{}, [{ publishUnverified: true }, { publishUnverified: true, threshold: 0.3 }]],
  paper: [{ method: 'paper' }, [{}]],
};
const USUAL = [
  'synthetic:default,no-labels',
  'synthetic-wild:default,no-labels',
  'expedia:default,no-gaps:1,2,3',
  'browsing:default,no-gaps',
  'bookings',
  'deskdrop',
];

const [root, ...wanted] = process.argv.slice(2);
if (root === undefined) throw new Error(USAGE);
for (const one of wanted.length > 0 ? wanted : USUAL) {
  const [name, variants = 'default', seeds = '1'] = one.split(':');
  const set = dataSet(root, name);
  const labelled = variants === 'no-labels' ? undefined : await read(set.events, set.labels);
  for (const variant of variants.split(',')) {
    if (!Object.hasOwn(VARIANTS, variant)) throw new Error(`there is no variant "${variant}"`);
    const [training, linkings] = VARIANTS[variant];
    const profiles = variant === 'no-labels' ? await read(set.events) : labelled;
    for (const seed of seeds.split(',').map(Number)) {
      const { write } = await match(profiles, { ...training, seed });
      for (const linking of linkings) {
        const scores = await set.score(await write(linking));
        console.log(JSON.stringify({ set: name, variant, seed, ...linking, ...scores }));
      }
    }
  }
}
