import { TripstitchError } from '../support/errors.js';
import { type Recipe, RECIPES } from '../training/paper/model.js';
import type { Person } from '../training/paper/people.js';
import { createPaperScorer } from '../training/paper/scorer.js';
import type { SpaceModel } from '../training/paper/space.js';
import { fitClassifier, fitViews, labelledPeople, type PaperOptions } from '../training/paper/train.js';
import { assess, type MethodRun, RANKED } from './method-run.js';
import type { Trial } from './trial.js';

/** Enough for a few thousand cookies, on which the network soon stops gaining. */
export const SIAMESE_STEPS = 200;

/** All methods are compared at one threshold. */
type Options = Omit<PaperOptions, 'method'> & { threshold: number };

export interface PaperRuns {
  methods: MethodRun[];
  /** Every view that has data. */
  views: SpaceModel;
  notes: string[];
}

async function run(
  trial: Trial,
  people: Person[],
  views: SpaceModel,
  recipe: Recipe,
  options: PaperOptions & Options,
): Promise<Omit<MethodRun, 'id' | 'label'>> {
  const { paper, importance } = await fitClassifier(views, recipe.features, people, options);
  const scorer = createPaperScorer(paper);
  for (const profile of trial.pool) scorer.upsert(profile);
  const shortlists = scorer.shortlist([...trial.truth.tested], RANKED);
  const ranked = new Map(
    shortlists.map(({ cookieId, candidates }) => [cookieId, candidates.map((one) => one.cookieId)]),
  );
  const scored = shortlists.flatMap(({ cookieId, candidates }) =>
    candidates.map((other) => ({ cookieId, matchedCookieId: other.cookieId, probability: other.score })),
  );
  const linked = scored.filter(({ probability }) => probability >= options.threshold);
  return { ...assess(trial, { linked, scored, ranked }), importance };
}

/** The paper's three models. One that this data cannot train is left out, with a note. */
export async function runPaperMethods(trial: Trial, given: Options): Promise<PaperRuns> {
  const runs: PaperRuns = { methods: [], views: { views: [], vocabularies: {} }, notes: [] };
  for (const [method, label] of [
    ['paper', 'Paper, all views'],
    ['reduced', 'Paper, reduced'],
  ] as const) {
    const options = { ...given, method, mostSiameseSteps: SIAMESE_STEPS };
    try {
      const people = labelledPeople(trial.training, method);
      const views = await fitViews(trial.training, people, options);
      runs.views = {
        views: [...new Set([...runs.views.views, ...views.views])],
        vocabularies: { ...runs.views.vocabularies, ...views.vocabularies },
        siamese: runs.views.siamese ?? views.siamese,
      };
      runs.methods.push({
        id: method,
        label,
        ...(await run(trial, people, views, RECIPES[method], options)),
      });
      if (views.siamese === undefined) continue;
      const alone: Recipe = { views: ['siamese'], features: ['siameseCosine'] };
      const result = await run(trial, people, { ...views, views: alone.views }, alone, options);
      runs.methods.push({ id: 'siamese', label: 'Paper, Siamese URL only', ...result });
    } catch (error) {
      if (!(error instanceof TripstitchError) || error.code === 'TRIPSTITCH_BACKEND') throw error;
      const cause =
        error.code === 'TRIPSTITCH_NO_VIEWS' ? 'none of its views has data' : 'its labels were too few';
      runs.notes.push(`"${label}" is left out of the runs in which ${cause}.`);
    }
  }
  return runs;
}
