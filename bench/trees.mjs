// Our tree trainer against LightGBM, on one table of candidate pairs and with the same size of forest.
// usage: node bench/trees.mjs PYTHON SET...
// PYTHON has numpy and lightgbm, and each SET is a folder with events.jsonl.gz and labels.csv.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readSample } from '../dist/evaluation/read-sample.js';
import { withLogin } from '../dist/evaluation/sample.js';
import { trainForest } from '../dist/support/ml/boosting.js';
import { CompiledForest, sigmoid } from '../dist/support/ml/forest.js';
import { averagePrecision, precisionRecallCurve } from '../dist/support/ml/quality.js';
import { isAvailable } from '../dist/training/paper/features.js';
import { RECIPES } from '../dist/training/paper/model.js';
import { pairTable } from '../dist/training/paper/pair-table.js';
import { peopleOf } from '../dist/training/paper/people.js';
import { Space } from '../dist/training/paper/space.js';
import { fitViews } from '../dist/training/paper/train.js';

const FOREST = { trees: 300, leaves: 31, learningRate: 0.05 };
const MOST_COOKIES = 20_000;
const TOLERANCE = 0.01;

async function tablesOf(set) {
  const settings = { labels: join(set, 'labels.csv'), evaluateCookies: MOST_COOKIES, seed: 1 };
  const { cookies } = await readSample(join(set, 'events.jsonl.gz'), settings);
  const profiles = cookies.map(({ profile, login }) => withLogin(profile, login));
  const people = peopleOf(profiles);
  const views = await fitViews(profiles, people, { method: 'paper', siameseBudgetMs: 0 });
  const features = RECIPES.paper.features.filter((name) => isAvailable(name, views.views));
  const pairs = await pairTable(people, new Space(views), features);
  return { training: pairs.table(({ heldOut }) => !heldOut), test: pairs.table(({ heldOut }) => heldOut) };
}

function ours({ training, test }) {
  const started = process.cpuUsage();
  const forest = new CompiledForest(trainForest(training, FOREST));
  const { user, system } = process.cpuUsage(started);
  const probabilities = Array.from(test.labels, (_, row) =>
    sigmoid(forest.logOdds(test.rows, row * test.width)),
  );
  return { seconds: (user + system) / 1e6, probabilities };
}

function lightgbm(python, tables) {
  const folder = mkdtempSync(join(tmpdir(), 'tripstitch-trees-'));
  try {
    for (const [name, { rows, labels }] of Object.entries(tables)) {
      writeFileSync(join(folder, `${name}.rows`), rows);
      writeFileSync(join(folder, `${name}.labels`), labels);
    }
    const script = fileURLToPath(new URL('trees.py', import.meta.url));
    const settings = JSON.stringify({ ...FOREST, width: tables.test.width });
    return JSON.parse(execFileSync(python, [script, folder, settings], { maxBuffer: 1 << 28 }));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function aucpr({ labels, weights }, probabilities) {
  const judged = probabilities.map((probability, row) => ({
    probability,
    right: labels[row] === 1,
    weight: weights[row],
  }));
  return averagePrecision(precisionRecallCurve(judged, judged.filter(({ right }) => right).length));
}

const [python, ...sets] = process.argv.slice(2);
if (sets.length === 0) {
  console.error('usage: node bench/trees.mjs PYTHON SET...');
  process.exit(2);
}
const results = {};
for (const set of sets) {
  const tables = await tablesOf(set);
  const runs = [ours(tables), lightgbm(python, tables)];
  const [own, peer] = runs.map(({ probabilities }) => aucpr(tables.test, probabilities));
  results[basename(set)] = {
    'training rows': tables.training.labels.length,
    AUCPR: Number(own.toFixed(4)),
    "LightGBM's": Number(peer.toFixed(4)),
    [`within ${TOLERANCE}`]: own >= peer - TOLERANCE,
    'CPU time, ours to its': Number((runs[0].seconds / runs[1].seconds).toFixed(1)),
  };
  if (own < peer - TOLERANCE) process.exitCode = 1;
}
console.table(results);
