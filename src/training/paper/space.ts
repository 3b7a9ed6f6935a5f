import { dot } from '../../index/vectors/cell.js';
import { Embedder, type SiameseWeights } from '../../scoring/siamese/weights.js';
import type { Profile } from '../../profiles/profile.js';
import { KeyCounts } from '../../support/key-counts.js';
import { TOKEN_VIEWS, TOKENS, type TokenView, type View, type Vocabulary } from './views.js';

export interface SpaceModel {
  /** The views whose cosines are averaged. */
  views: View[];
  vocabularies: Partial<Record<TokenView, Vocabulary>>;
  siamese?: SiameseWeights;
}

/** A cookie in all views: their unit TF-IDF vectors end to end, and its embedding. */
export interface Point {
  indices: Int32Array;
  values: Float32Array;
  /** Where the entries of each token view start, then where the last ends. */
  starts: number[];
  embedding: Float32Array;
}

interface Axis {
  view: TokenView;
  vocabulary: Vocabulary;
  places: Map<number, number>;
  offset: number;
}

/** Tokens outside an open vocabulary share this many dimensions, by hash. */
const UNSEEN_DIMENSIONS = 1 << 15;

/** Turns profiles into points, and compares one point, the focus, with others. */
export class Space {
  readonly views: readonly View[];
  readonly dimensions: number = 0;
  readonly embedder: Embedder | undefined;
  private readonly axes: Axis[] = [];
  private readonly urlAxis: Axis | undefined;
  private readonly spread: Float32Array;
  private point: Point | undefined;

  constructor({ views, vocabularies, siamese }: SpaceModel) {
    this.views = views;
    for (const view of TOKEN_VIEWS) {
      const vocabulary = vocabularies[view];
      if (vocabulary === undefined) continue;
      const places = new Map(vocabulary.tokens.map((token, at) => [token, at]));
      const axis = { view, vocabulary, places, offset: this.dimensions };
      if (view === 'url') this.urlAxis = axis;
      if (!views.includes(view)) continue;
      this.axes.push(axis);
      this.dimensions += places.size + (vocabulary.unseenIdf === undefined ? 0 : UNSEEN_DIMENSIONS);
    }
    this.embedder = siamese && views.includes('siamese') ? new Embedder(siamese) : undefined;
    this.spread = new Float32Array(this.dimensions);
  }

  locate(profile: Profile): Point {
    const { embedder, urlAxis } = this;
    const starts = [0];
    for (const axis of this.axes) starts.push(weigh(axis, profile, starts[starts.length - 1]));
    const length = starts[this.axes.length];
    // The garbage collector's work grows with the number of buffers, so a point has one.
    const memory = new ArrayBuffer(8 * length + 4 * (embedder?.width ?? 0));
    const indices = new Int32Array(memory, 0, length);
    const values = new Float32Array(memory, 4 * length, length);
    const embedding = new Float32Array(memory, 8 * length);
    indices.set(weighed.indices.subarray(0, length));
    values.set(weighed.values.subarray(0, length));
    if (embedder !== undefined && urlAxis !== undefined) {
      // The URL view comes first, so its indices are the network's inputs.
      const end = this.axes[0] === urlAxis ? starts[1] : weigh(urlAxis, profile, 0);
      embedder.embed(
        { indices: weighed.indices.subarray(0, end), values: weighed.values.subarray(0, end) },
        embedding,
      );
    }
    return { indices, values, starts, embedding };
  }

  focus(point: Point): void {
    if (point === this.point) return;
    for (const index of this.point?.indices ?? []) this.spread[index] = 0;
    point.indices.forEach((index, at) => (this.spread[index] = point.values[at]));
    this.point = point;
  }

  /** The mean of all views' cosines. */
  fused(other: Point): number {
    return (this.product(other, 0, other.indices.length) + this.cosine('siamese', other)) / this.views.length;
  }

  cosine(view: View, other: Point): number {
    if (view === 'siamese') return dot(other.embedding, this.focused().embedding);
    const axis = this.axisOf(view);
    return this.product(other, other.starts[axis], other.starts[axis + 1]);
  }

  jaccard(view: TokenView, other: Point): number {
    const axis = this.axisOf(view);
    const { starts } = this.focused();
    let shared = 0;
    for (let at = other.starts[axis]; at < other.starts[axis + 1]; at++) {
      if (this.spread[other.indices[at]] !== 0) shared++;
    }
    const total = starts[axis + 1] - starts[axis] + other.starts[axis + 1] - other.starts[axis];
    return shared / (total - shared || 1);
  }

  private axisOf(view: TokenView): number {
    let at = 0;
    while (this.axes[at].view !== view) at++;
    return at;
  }

  private focused(): Point {
    return this.point as Point;
  }

  private product({ indices, values }: Point, from: number, to: number): number {
    const { spread } = this;
    let sum = 0;
    for (let at = from; at < to; at++) sum += values[at] * spread[indices[at]];
    return sum;
  }
}

const weights = new KeyCounts();
const weighed = { indices: new Int32Array(0), values: new Float32Array(0) };

/**
 * Writes one view's unit TF-IDF vector into `weighed` from `start` on, and returns where it ends. It is sorted by
 * index, so that sums do not depend on the order of events.
 */
function weigh({ view, vocabulary, places, offset }: Axis, profile: Profile, start: number): number {
  weights.clear();
  TOKENS[view](profile).forEach((times, token) => {
    const place = places.get(token);
    const idf = place === undefined ? vocabulary.unseenIdf : vocabulary.idf[place];
    if (idf !== undefined)
      weights.add(offset + (place ?? places.size + (token & (UNSEEN_DIMENSIONS - 1))), times * idf);
  });
  const end = start + weights.size;
  if (end > weighed.indices.length) {
    const old = { ...weighed };
    (weighed.indices = new Int32Array(2 * end)).set(old.indices);
    (weighed.values = new Float32Array(2 * end)).set(old.values);
  }
  const indices = weighed.indices.subarray(start, end);
  const values = weighed.values.subarray(start, end);
  for (let at = 0; at < indices.length; at++) indices[at] = weights.keys[at];
  indices.sort();
  for (let at = 0; at < indices.length; at++) values[at] = weights.counts[weights.add(indices[at], 0)];
  const length = Math.sqrt(dot(values, values));
  for (let at = 0; at < values.length; at++) values[at] /= length;
  return end;
}
