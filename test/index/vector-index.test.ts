import { expect, test } from 'vitest';
import { scanBytes } from '../../src/index/vectors/cell.js';
import { TopList } from '../../src/index/vectors/top-list.js';
import { VectorIndex } from '../../src/index/vectors/vector-index.js';
import { seededRandom, shuffle } from '../../src/support/random.js';

const WIDTH = 16;
const random = seededRandom(1);

function near(centre: Int8Array, spread: number): Int8Array {
  const values = Array.from(centre, (value) => value + spread * (random() - 0.5));
  const length = Math.hypot(...values);
  return Int8Array.from(values, (value) => Math.round((127 * value) / length));
}

const topics = Array.from({ length: 200 }, () => near(new Int8Array(WIDTH), 1));
const vectors = Array.from({ length: 24_000 }, (_, at) => near(topics[at % topics.length], 30));
const slots = [...vectors.keys()];
const queries = vectors.slice(0, 50);
const centres = Int8Array.from(topics.slice(0, 2).flatMap((topic) => [...topic]));

function searched(index: VectorIndex) {
  return index
    .search(index.probesOf(queries, 2), 5)
    .map((found) => found.map(({ similarity }) => similarity));
}

test('a pool that has outgrown its cells is searched in a bounded part, which has most neighbours', () => {
  const index = new VectorIndex(WIDTH, centres);
  vectors.forEach((vector, slot) => index.set(slot, vector, true));
  const found = searched(index);
  expect(index.compared / queries.length).toBeLessThanOrEqual(1024);
  const right = queries.flatMap((query, at) => {
    const nearest = new TopList(5);
    scanBytes(query, index.vectors, slots, nearest);
    return found[at].filter((similarity) => similarity >= nearest.floor);
  });
  expect(right.length / (5 * queries.length)).toBeGreaterThan(0.85);

  // Another thread finds the same, and so does an index whose vectors came and went in another order.
  expect(searched(new VectorIndex(WIDTH, centres, index.share(slots.length)))).toEqual(found);
  const other = new VectorIndex(WIDTH, centres);
  for (const slot of slots.slice(0, 10_000)) other.set(slot, vectors[slot + 1], true);
  searched(other);
  for (const slot of shuffle([...slots], random)) {
    other.delete(slot);
    other.set(slot, vectors[slot], true);
  }
  expect(searched(other)).toEqual(found);
});
