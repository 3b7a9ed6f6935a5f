import { Committee, type Members, within } from '../../support/ml/committee.js';
import { logit } from '../../support/ml/forest.js';
import { type Linear, meanLinear } from '../../support/ml/linear.js';
import type { TableBuilder } from '../../support/ml/table.js';
import { packBackground } from '../../index/background.js';
import { HitMemo } from '../../index/hit-memo.js';
import { Comparer } from './comparer.js';
import { ONE_THREAD, type Threads } from '../../scoring/threads.js';
import type { Entry } from '../../index/entry.js';
import type { PairPart } from '../../scoring/part.js';
import { MultiViewScorer } from '../../scoring/multi-view-scorer.js';
import { neighbourly } from '../../index/neighbourly.js';
import { type Feature, pairFeatures } from '../../scoring/pair-features.js';
import type { Pool } from './pool.js';
import type { Scorer } from '../../scoring/scorer.js';
import { evenSample } from './choose-views.js';
import { type EncoderOptions, trainEncoder } from './encoder-stage.js';
import { EncoderIndex } from '../../scoring/siamese/encoder-index.js';
import type { ProfileList } from '../../profiles/packed.js';
import { learnSearch } from './search-stage.js';
import { type People, type Plan, trainCommittee, trainLinears } from './folds.js';
import { Coverage } from './coverage.js';
import type { Labels } from './labels.js';
import { LoginRates } from './login-rates.js';
import { estimateLoginShare, type Kept, Site } from '../../linking/login-share.js';
import { collectFirstRows, collectRows, collectSightings, type RowSource } from './pair-rows.js';

/** The most cookies that the linear model learns from. */
const LINEAR_COOKIES = 7000;
const SIGHTING_COOKIES = 3000;
const IMPORTANCE_ROWS = 1000;
/** Fewer people than this with several cookies are soon learnt by heart, so the linear model is held tighter, and has fewer trees. */
const FEW_PEOPLE = 100;

export interface PairStage {
  part: PairPart;
  scorer: Scorer;
  importance: Record<string, number>;
}

/** How far each feature moves the score, summed over a sample of candidate pairs, as a share of all. */
function importanceOf(
  features: Feature[],
  classifier: Members,
  rows: TableBuilder<People>,
): Record<string, number> {
  const committee = new Committee(classifier);
  const gains = new Float64Array(features.length);
  for (const index of evenSample([...rows.tags.keys()], IMPORTANCE_ROWS)) {
    committee
      .contributions(rows.row(index))
      .byFeature.forEach((part, column) => (gains[column] += Math.abs(part)));
  }
  const total = gains.reduce((sum, gain) => sum + gain, 0) || 1;
  const shares = features.map(
    ({ name }, column) => [name, Number((gains[column] / total).toFixed(4))] as const,
  );
  return Object.fromEntries(shares.filter(([, share]) => share > 0).sort((a, b) => b[1] - a[1]));
}

/** Fits all that scores a pair by itself: the search, the Siamese encoder and the classifier. */
export async function trainPairStage(
  pool: Pool,
  profiles: ProfileList,
  labels: Labels,
  plan: Plan,
  options: EncoderOptions & {
    leaveOut(name: string): boolean;
    timeGaps: boolean;
    threads: Threads;
    kept: Kept;
    loginShare?: number;
    /** The cookies that will be scored next. */
    toScore: readonly Entry[];
  },
): Promise<PairStage> {
  const { seed, timeGaps, threads } = options;
  const [lambda, trees] = labels.peopleWithSeveral < FEW_PEOPLE ? [150, 40] : [30, 80];
  const pruneBelow = logit(plan.pruneBelow);
  const queries = labels.entries.filter(({ person }) => plan.pairFolds.some((fold) => !within(person, fold)));
  const search = learnSearch(pool, queries, plan.postingBudget, !options.leaveOut('kinds'));
  const [few, many] = [evenSample(queries, LINEAR_COOKIES), queries].map((some) =>
    neighbourly(some, pool.views),
  );
  const { shard } = pool;
  const memo = new HitMemo(shard.records.slots);
  const index = new Comparer(pool, { ...search, timeGaps }, { memo });
  // Fitting takes one thread, so the others get on with the searches that will be needed next.
  const meanwhile = <Result>(next: readonly Entry[], work: () => Result | Promise<Result>): Promise<Result> =>
    threads.rankMeanwhile(shard, memo, search, next, async () => work());
  const encoder = await meanwhile([...few, ...many], () =>
    trainEncoder({ pool, profiles, labelled: labels.entries, ...search, comparer: index }, options),
  );
  const siamese = encoder && new EncoderIndex(encoder, pool.views);
  if (siamese) await threads.encode(shard, siamese);
  const features = pairFeatures(pool.views, { ...search, encoder });
  const monotone = features.map(({ direction }) => direction);
  options.onProgress('Learning from labelled pairs');
  const source: RowSource = {
    pool,
    options: { ...search, timeGaps, encoder },
    finders: { siamese, memo },
    threads,
    labels,
    width: features.length,
    plan,
  };
  const halfway = features.map((feature) => feature.halfway ?? 0);
  const later = [...many, ...options.toScore];
  const fitLinears = (sample: TableBuilder<People>): Promise<Linear[]> =>
    meanwhile(later, () => trainLinears(sample, plan.pairFolds, { monotone, halfway, lambda }));
  let linears = await fitLinears(await collectFirstRows(source, few));

  // Where few people log in, labelled pairs alone give odds that are too high, and show too few strangers.
  const rates = await meanwhile(later, () => new LoginRates(labels.entries, labels.anonymous));
  const site = new Site(rates.overall, options.kept);
  const sightings = await collectSightings(source, evenSample(few, SIGHTING_COOKIES), linears, rates);
  const { estimate } = estimateLoginShare(sightings, site, options.loginShare);
  const coverage = new Coverage(rates, site, estimate);
  if (coverage.isSparse) {
    const rough = meanLinear(linears);
    rough.bias += Math.log(site.shareInPool(estimate));
    linears = await fitLinears(await collectRows(source, coverage, few, rough, 'thinned'));
  }

  const rows = await collectRows(source, coverage, many, meanLinear(linears));
  const positives = rows.labels.reduce((sum, label) => sum + label, 0);
  const boosting = {
    trees,
    // More examples bear more detail, and more people longer steps.
    leaves: Math.round(Math.min(24, Math.max(12, Math.sqrt(positives) / 7))),
    learningRate: Math.min(0.2, Math.max(0.115, Math.sqrt(labels.peopleWithSeveral) / 400)),
    maxDepth: 6,
    lambda: 10,
    minHessian: 0.3,
    featureShare: 0.3,
    sampleRows: Math.min(20_000, 1500 + 1.5 * positives),
    seed,
  };
  const fit = (fitter: Threads): Promise<Members> =>
    trainCommittee(rows, plan.pairFolds, linears, boosting, fitter);
  const classifier = await (plan.pairFolds.length > 1
    ? fit(threads)
    : meanwhile(options.toScore, () => fit(ONE_THREAD)));
  const views = pool.views.map(({ name }) => name);
  const background = packBackground(pool.size, shard.postings.commonKeys(2));
  const names = features.map(({ name }) => name);
  const part = {
    views,
    ...search,
    timeGaps,
    features: names,
    background,
    pruneBelow,
    classifier,
    encoder,
    learntFromAnonymous: coverage.isSparse,
    foldsByCookie: shard.foldsByCookie,
  };
  return {
    part,
    scorer: new MultiViewScorer(part, shard, { siamese, memo }),
    importance: importanceOf(features, classifier, rows),
  };
}
