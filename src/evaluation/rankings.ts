import { dot } from '../index/vectors/cell.js';
import { RECIPES } from '../training/paper/model.js';
import { Space, type SpaceModel } from '../training/paper/space.js';
import { type Counts, VIEWS, type View } from '../training/paper/views.js';
import { doc2vec } from './doc2vec.js';
import { type Measured, type Standing, topN } from './measures.js';
import type { KnownCookie } from './sample.js';
import type { Trial } from './trial.js';
import { tfIdfCosines, urlLevels } from './url-levels.js';

const LABELS = {
  levels: 'Multi-level TF-IDF',
  doc2vec: 'Doc2Vec',
  url: 'URL',
  siamese: 'Siamese URL',
  ond: 'Origin and destination',
  dates: 'Dates',
  userAgent: 'User agent',
  city: 'City',
  site: 'Site',
};

type Signal = keyof typeof LABELS;

/** What the paper's two baselines know of each cookie. They use no labels, so all runs share them. */
export type Baselines = Map<string, { levels: Counts; vector: Float32Array }>;

export function fitBaselines(cookies: readonly KnownCookie[], seed: number): Baselines | undefined {
  const levels = cookies.map(({ events }) => urlLevels(events));
  if (levels.every(({ size }) => size === 0)) return undefined;
  const vectors = doc2vec(levels, seed);
  return new Map(
    cookies.map(({ profile }, at) => [profile.cookieId, { levels: levels[at], vector: vectors[at] }]),
  );
}

/** For each signal that has data, the cosines of one cookie of the pool with all of them. */
function comparers(
  { pool }: Trial,
  model: SpaceModel,
  baselines?: Baselines,
): Map<Signal, (query: number) => Float32Array> {
  const compare = new Map<Signal, (query: number) => Float32Array>();
  const scan = <Item>(items: Item[], cosine: (item: Item) => number): Float32Array =>
    new Float32Array(items.map(cosine));
  if (baselines) {
    const known = pool.flatMap(({ cookieId }) => baselines.get(cookieId) ?? []);
    compare.set('levels', tfIdfCosines(known.map(({ levels }) => levels)));
    compare.set('doc2vec', (query) => scan(known, ({ vector }) => dot(known[query].vector, vector)));
  }
  const space = new Space(model);
  const points = pool.map((profile) => space.locate(profile));
  for (const view of VIEWS.filter((name) => model.views.includes(name))) {
    compare.set(view, (query) => {
      space.focus(points[query]);
      return scan(points, (point) => space.cosine(view, point));
    });
  }
  return compare;
}

/** A cookie that shares nothing with the query is not found, at any rank. */
function standingOf(scores: Float32Array, match: number): Standing {
  const score = scores[match];
  if (score <= 0) return { ahead: Infinity, level: 1 };
  const standing = { ahead: 0, level: 0 };
  for (let at = 0; at < scores.length; at++) {
    if (scores[at] > score) standing.ahead++;
    else if (scores[at] === score) standing.level++;
  }
  return standing;
}

function fusionsOf(views: readonly View[]): { id: string; label: string; signals: Signal[] }[] {
  const present = (wanted: readonly View[]): View[] => wanted.filter((view) => views.includes(view));
  const steps = present(RECIPES.paper.views).map((view, at, all) => ({
    id: all.slice(0, at + 1).join('+'),
    label: `${at > 0 ? '+ ' : ''}${LABELS[view]}`,
    signals: all.slice(0, at + 1),
  }));
  const reduced = { id: 'reduced', label: "Reduced model's views", signals: present(RECIPES.reduced.views) };
  return reduced.signals.length > 0 ? [...steps, reduced] : steps;
}

/** TopN of each baseline and view alone, and of cumulative fusions, by comparing queries with the whole pool. */
export function rankViews(
  trial: Trial,
  model: SpaceModel,
  baselines?: Baselines,
): { views: Measured[]; fusion: Measured[] } {
  const compare = comparers(trial, model, baselines);
  const alone = (Object.keys(LABELS) as Signal[])
    .filter((signal) => compare.has(signal))
    .map((signal) => ({ id: signal, label: LABELS[signal], signals: [signal] }));
  const rankings = [...alone, ...fusionsOf(model.views)].map((one) => ({
    ...one,
    standings: [] as Standing[][],
  }));
  const places = new Map(trial.pool.map(({ cookieId }, at) => [cookieId, at]));
  const scores = new Float32Array(trial.pool.length);
  for (const cookieId of trial.queries) {
    const [query, ...matches] = [cookieId, ...trial.truth.matchesOf(cookieId)].map(
      (id) => places.get(id) as number,
    );
    const cosines = new Map(Array.from(compare, ([signal, cosinesOf]) => [signal, cosinesOf(query)]));
    for (const { signals, standings } of rankings) {
      scores.fill(0);
      for (const part of signals.map((signal) => cosines.get(signal) as Float32Array)) {
        for (let at = 0; at < scores.length; at++) scores[at] += part[at];
      }
      scores[query] = -Infinity;
      standings.push(matches.map((match) => standingOf(scores, match)));
    }
  }
  const measured = rankings.map(({ id, label, standings }) => ({ id, label, measures: topN(standings) }));
  return { views: measured.slice(0, alone.length), fusion: measured.slice(alone.length) };
}
