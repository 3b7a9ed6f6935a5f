// How the neighbour index's cost and recall change with the size of the pool, on synthetic clustered vectors.
// usage: node bench/paper-neighbours.mjs [SIZE...]
import { dot } from '../dist/index/vectors/cell.js';
import { NeighbourIndex } from '../dist/index/vectors/neighbour-index.js';
import { TopList } from '../dist/index/vectors/top-list.js';
import { seededRandom } from '../dist/support/random.js';

const WIDTH = 64;
const VECTORS_PER_TOPIC = 200;
const COUNT = 10;
const TIMED_QUERIES = 8000;
const CHECKED_QUERIES = 50;

function vectorsOf(size) {
  const random = seededRandom(size);
  const noise = () => Float32Array.from({ length: WIDTH }, () => random() - 0.5);
  const themes = Array.from({ length: 30 }, noise);
  const near = (centres, spread) => {
    const centre = centres[Math.floor(random() * centres.length)];
    return centre.map((value) => value + spread * (random() - 0.5));
  };
  const topics = Array.from({ length: size / VECTORS_PER_TOPIC }, () => near(themes, 0.8));
  return Array.from({ length: size }, () => {
    const vector = near(topics, 0.8);
    const length = Math.sqrt(dot(vector, vector));
    return vector.map((value) => value / length);
  });
}

function cpuMicroseconds(work) {
  const started = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(started);
  return user + system;
}

function recallOf(index, vectors) {
  const queries = vectors.slice(0, CHECKED_QUERIES);
  const hits = index.search(queries, COUNT).flatMap((found, at) => {
    const exact = new TopList(COUNT);
    vectors.forEach((vector, id) => exact.offer(id, dot(queries[at], vector)));
    return found.filter(({ id }) => exact.members().includes(id));
  });
  return hits.length / (COUNT * queries.length);
}

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [87_000, 870_000];
const results = sizes.map((size) => {
  const vectors = vectorsOf(size);
  const index = new NeighbourIndex(WIDTH);
  const build = cpuMicroseconds(() => {
    vectors.forEach((vector, id) => index.set(id, vector));
    index.flush();
  });
  const queries = vectors.slice(0, TIMED_QUERIES);
  // The first search copies the cells to FAISS.
  const [first, second] = [0, 1].map(() => cpuMicroseconds(() => index.search(queries, COUNT)));
  return {
    vectors: size,
    FAISS: index.stats().native === 1,
    'build, CPU µs a vector': Math.round((build + Math.max(0, first - second)) / size),
    'search, CPU µs a query': Math.round(second / queries.length),
    [`recall at ${COUNT}`]: recallOf(index, vectors),
  };
});
console.table(results);
