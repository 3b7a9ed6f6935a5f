import type { Headway } from '../../support/headway.js';
import { TripstitchError } from '../../support/errors.js';
import { CompiledForest, type Forest, sigmoid } from '../../support/ml/forest.js';
import {
  averagePrecision,
  bestPoint,
  type CurvePoint,
  precisionRecallCurve,
} from '../../support/ml/quality.js';
import type { Table } from '../../support/ml/table.js';
import type { Profile } from '../../profiles/profile.js';
import type { Threads } from '../../scoring/threads.js';
import { isAvailable } from './features.js';
import { fitForests } from './forests.js';
import { type PaperPart, type Recipe, RECIPES } from './model.js';
import { pairTable } from './pair-table.js';
import { isHeldOut, peopleOf, type Person, samplePeople, truePairsOf } from './people.js';
import { Space, type SpaceModel } from './space.js';
import { trainNetwork } from './train-network.js';
import { fitVocabulary, type View } from './views.js';

export interface PaperOptions {
  method: keyof typeof RECIPES;
  seed?: number;
  /** 0 leaves the Siamese view out. */
  siameseBudgetMs?: number;
  mostSiameseSteps?: number;
  /** False leaves out the days for which both cookies were alive. */
  timeGaps?: boolean;
  /** Any number gives the same model. */
  threads?: Pick<Threads, 'count'>;
  onProgress?: (stage: string, headway?: Headway) => void;
}

export interface TrainedPaper {
  paper: PaperPart;
  threshold: number;
  /** On held-out people. Its recall counts the true pairs that were never candidates. */
  curve: CurvePoint[];
  /** Each feature's share of the trees' gain. */
  importance: Record<string, number>;
}

const SIAMESE_BUDGET_MS = 90_000;
const MOST_SIAMESE_STEPS = 3000;
const MOST_COOKIES = 150_000;
const LEAST_PAIRS = { training: 20, heldOut: 5 };
const LEAVES = [7, 31];

function tooFewLabels(method: string, found: string): TripstitchError {
  return new TripstitchError(
    'TRIPSTITCH_TOO_FEW_LABELS',
    `too few labels for --method ${method}: ${found}. Add logins, or use the default method`,
  );
}

/** The people to learn from. Throws if they are too few. */
export function labelledPeople(profiles: readonly Profile[], method: string): Person[] {
  const people = samplePeople(peopleOf(profiles), MOST_COOKIES, 'training');
  const heldOut = truePairsOf(people.filter(isHeldOut));
  const training = truePairsOf(people) - heldOut;
  if (training >= LEAST_PAIRS.training && heldOut >= LEAST_PAIRS.heldOut) return people;
  throw tooFewLabels(
    method,
    `it needs ${LEAST_PAIRS.training} pairs of cookies with one login to learn from and ` +
      `${LEAST_PAIRS.heldOut} among held-out people, and found ${training} and ${heldOut}`,
  );
}

/** Fits IDF on all cookies and the network on labelled ones. A view with no data drops out. */
export async function fitViews(
  profiles: readonly Profile[],
  people: readonly Person[],
  options: PaperOptions,
): Promise<SpaceModel> {
  const { method, seed = 1, siameseBudgetMs: budgetMs = SIAMESE_BUDGET_MS, onProgress } = options;
  const wanted: readonly View[] = RECIPES[method].views;
  const model: SpaceModel = { views: [], vocabularies: {} };
  onProgress?.('Weighing tokens');
  for (const view of wanted.filter((name) => name !== 'siamese')) {
    const vocabulary = fitVocabulary(view, profiles);
    if (vocabulary) model.vocabularies[view] = vocabulary;
  }
  if (wanted.includes('siamese') && model.vocabularies.url && budgetMs > 0) {
    const stage = 'Training the Siamese network';
    onProgress?.(stage);
    const teachers = people.filter((person) => !isHeldOut(person)).map((person) => person.profiles);
    const siamese = await trainNetwork(teachers, model.vocabularies.url, {
      seed,
      budgetMs,
      threads: options.threads?.count,
      mostSteps: options.mostSiameseSteps ?? MOST_SIAMESE_STEPS,
      onStep: (step, steps) => onProgress?.(stage, { done: step, total: steps, unit: 'step' }),
    });
    if (siamese) model.siamese = siamese;
  }
  model.views = wanted.filter((view) => (view === 'siamese' ? model.siamese : model.vocabularies[view]));
  if (model.views.length > 0) return model;
  throw new TripstitchError(
    'TRIPSTITCH_NO_VIEWS',
    `no event has ${method === 'paper' ? 'a URL, trip, user agent or city' : 'a trip or site'}, which ` +
      `--method ${method} needs. Check the input with tripstitch parse`,
  );
}

function curveOf(forest: Forest, { rows, width, labels, weights }: Table, truePairs: number): CurvePoint[] {
  const compiled = new CompiledForest(forest);
  const judged = Array.from(labels, (label, row) => ({
    probability: sigmoid(compiled.logOdds(rows, row * width)),
    right: label === 1,
    weight: weights?.[row],
  }));
  return precisionRecallCurve(judged, truePairs);
}

/** Fits the trees on candidate pairs, and chooses their size (by AUCPR) and the threshold on held-out people. */
export async function fitClassifier(
  views: SpaceModel,
  wanted: Recipe['features'],
  people: readonly Person[],
  { method, seed = 1, timeGaps = true, threads, onProgress }: PaperOptions,
): Promise<TrainedPaper> {
  const features = wanted.filter(
    (name) => isAvailable(name, views.views) && (timeGaps || name !== 'overlapDays'),
  );
  const stage = 'Finding candidates';
  onProgress?.(stage);
  const pairs = await pairTable(people, new Space(views), features, threads?.count, (headway) =>
    onProgress?.(stage, headway),
  );
  const training = pairs.table(({ heldOut }) => !heldOut);
  const heldOut = pairs.table((tag) => tag.heldOut);
  if (!training.labels.includes(1) || !training.labels.includes(0) || !heldOut.labels.includes(1)) {
    throw tooFewLabels(method, "the labelled cookies' candidates must hold both true and false pairs");
  }
  onProgress?.('Training the trees');
  const truePairs = truePairsOf(people.filter(isHeldOut));
  const tasks = LEAVES.map((leaves) => ({ training, heldOut, leaves, seed }));
  const [{ forest, gains, curve }] = (await fitForests(tasks, threads?.count))
    .map((fitted) => ({ ...fitted, curve: curveOf(fitted.forest, heldOut, truePairs) }))
    .sort((a, b) => averagePrecision(b.curve) - averagePrecision(a.curve));
  const total = gains.reduce((sum, gain) => sum + gain, 0) || 1;
  return {
    paper: { ...views, features, forest },
    threshold: bestPoint(curve).threshold,
    curve,
    importance: Object.fromEntries(features.map((name, at) => [name, gains[at] / total])),
  };
}

/** Trains the paper's method, or its reduced model, on the cookies that have a login. */
export async function trainPaper(profiles: readonly Profile[], options: PaperOptions): Promise<TrainedPaper> {
  const people = labelledPeople(profiles, options.method);
  const views = await fitViews(profiles, people, options);
  return fitClassifier(views, RECIPES[options.method].features, people, options);
}
