import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { backendStatus } from '../../src/index/vectors/backends.js';
import { dot } from '../../src/index/vectors/cell.js';
import { NeighbourIndex } from '../../src/index/vectors/neighbour-index.js';
import { TopList } from '../../src/index/vectors/top-list.js';
import { seededRandom } from '../../src/support/random.js';

const WIDTH = 18;

function vectorOf(seed, topic = seed) {
  const [noise, centre] = [seededRandom(seed + 1e6), seededRandom(topic)];
  const vector = Float32Array.from({ length: WIDTH }, () => centre() - 0.5 + 0.4 * (noise() - 0.5));
  const length = Math.hypot(...vector);
  return vector.map((value) => value / length);
}

function exact(vectors, query, count) {
  return [...vectors]
    .map(([id, vector]) => ({ id, similarity: dot(query, vector) }))
    .sort((a, b) => b.similarity - a.similarity)
    .slice(0, count);
}

describe.each(['true', 'false'])('with TRIPSTITCH_NATIVE=%s', (native) => {
  beforeEach(() => void vi.stubEnv('TRIPSTITCH_NATIVE', native));
  afterEach(() => void vi.unstubAllEnvs());

  test('uses FAISS exactly when it is reported as loaded', () => {
    const faiss = backendStatus().find(({ name }) => name === 'faiss-node');
    expect(new NeighbourIndex(WIDTH).stats().native).toBe(Number(faiss.native));
  });

  test('answers as a full scan does after any run of changes', () => {
    const run = fc.record({
      first: fc.nat(500),
      length: fc.nat(400),
      remove: fc.boolean(),
      ask: fc.boolean(),
    });
    const property = fc.property(fc.array(run, { maxLength: 8 }), (runs) => {
      const index = new NeighbourIndex(WIDTH, { cellSize: 256, probes: Infinity });
      const vectors = new Map();
      let seed = 0;
      for (const { first, length, remove, ask } of runs) {
        for (let id = first; id < first + length; id++) {
          if (remove) vectors.delete(id);
          else vectors.set(id, vectorOf(++seed));
          if (remove) index.delete(id);
          else index.set(id, vectors.get(id));
        }
        expect(index.size).toBe(vectors.size);
        if (!ask) continue;
        const query = vectorOf(++seed);
        const [found] = index.search([query], 7);
        expect(found.map(({ id }) => id)).toEqual(exact(vectors, query, 7).map(({ id }) => id));
      }
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test.each([6000, 200])(
    'finds nine in ten neighbours in a few of many cells, loaded %i at a time',
    (batch) => {
      const index = new NeighbourIndex(WIDTH, { cellSize: 192, probes: 6 });
      const vectors = new Map(Array.from({ length: 6000 }, (_, id) => [id, vectorOf(id, id % 150)]));
      for (const [id, vector] of vectors) {
        index.set(id, vector);
        if ((id + 1) % batch === 0) index.flush();
      }
      const queries = [...vectors.values()].slice(0, 100);
      const hits = index.search(queries, 10).flatMap((found, at) => {
        const wanted = exact(vectors, queries[at], 10).map(({ id }) => id);
        return found.filter(({ id }) => wanted.includes(id));
      });
      expect(index.stats().cells).toBeGreaterThan(30);
      expect(hits.length).toBeGreaterThan(900);
    },
  );

  test('stays the size of its live vectors under churn', () => {
    const index = new NeighbourIndex(WIDTH, { cellSize: 128 });
    for (let id = 0; id < 20_000; id++) {
      index.set(id, vectorOf(id, id >> 8));
      index.delete(id - 500);
      if (id % 100 === 0) index.flush();
    }
    expect(index.stats().vectors).toBe(500);
    expect(index.stats().cells).toBeLessThan(30);
    expect(index.stats().deadVectors).toBeLessThan(500);
  });

  test('copes with an empty pool, equal vectors and a count above its size', () => {
    const index = new NeighbourIndex(WIDTH, { cellSize: 128 });
    expect(index.search([vectorOf(1)], 5)).toEqual([[]]);
    for (let id = 0; id < 700; id++) index.set(id, new Float32Array(WIDTH));
    expect(index.search([vectorOf(1)], 5000)[0]).toHaveLength(700);
    expect(() => index.set(1, new Float32Array(3))).toThrow('18 values');
  });
});

test('a top list keeps the highest scores', () => {
  const property = fc.property(fc.array(fc.integer()), fc.nat(12), (scores, capacity) => {
    const list = new TopList(capacity);
    scores.forEach((score, id) => list.offer(id, score));
    expect(list.ranked().map(({ id }) => scores[id])).toEqual(
      scores.toSorted((a, b) => b - a).slice(0, capacity),
    );
  });
  fc.assert(property, { seed: 1 });
});
