// What each family of signals, and the Siamese encoder, adds: F1 and Top50 of `match` without it.
// usage: node bench/ablation.mjs ROOT SET[:SEED,...]... [--families NAME,...]
// ROOT holds data/SET/{events.jsonl.gz,labels.csv,truth.csv} and peer/score.py.
import { parseArgs } from 'node:util';
import { match, read } from './batch-support.mjs';
import { dataSet } from './files-support.mjs';

/** The names that each family covers. A compound goes with any of its parts. */
const FAMILIES = {
  searches: /^(place|exactPlace|origin|destination|route.*|dates?|fortnight|stay|passengers|cabin|party)$/,
  pages: /^(url|site|product.*)$/,
  devices: /^(userAgent|os|device.*)$/,
  home: /^(city|country|language)$/,
  attributes: /^attribute/,
  'co-activity': /^(day|hour|weeks|pageDay|sighting)$/,
  kinds: /^kinds$/,
  compounds: /^\(/,
};

const { values, positionals } = parseArgs({
  options: { families: { type: 'string', default: ['encoder', ...Object.keys(FAMILIES)].join() } },
  allowPositionals: true,
});
const families = values.families.split(',');
const [root, ...wanted] = positionals;
if (wanted.length === 0)
  throw new Error('usage: node bench/ablation.mjs ROOT SET[:SEED,...]... [--families NAME,...]');

for (const [name, seeds = '1'] of wanted.map((one) => one.split(':'))) {
  const set = dataSet(root, name);
  const profiles = await read(set.events, set.labels);
  /** Prints the mean over the seeds, and returns the names of all that the models used. */
  const measure = async (variant, options) => {
    const scores = [];
    const used = [];
    for (const seed of seeds.split(',').map(Number)) {
      const { model, write } = await match(profiles, { ...options, seed });
      scores.push(await set.score(await write()));
      used.push(...model.pairs.views, ...model.pairs.kinds.map(() => 'kinds'));
    }
    const means = Object.keys(scores[0]).map((key) => [
      key,
      +(scores.reduce((sum, score) => sum + score[key], 0) / scores.length).toFixed(1),
    ]);
    console.log(JSON.stringify({ set: name, variant, ...Object.fromEntries(means) }));
    return used;
  };

  if (families.includes('encoder')) await measure('everything', {});
  // The encoder reads all views, and so would blur what each adds.
  const used = await measure('without the encoder', { siameseBudgetMs: 0 });
  for (const [family, names] of Object.entries(FAMILIES)) {
    const leaveOut = (view) => names.test(view);
    if (families.includes(family) && used.some(leaveOut))
      await measure(`without the encoder and ${family}`, { siameseBudgetMs: 0, leaveOut });
  }
}
