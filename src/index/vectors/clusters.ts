import { dot } from './cell.js';

const SAMPLE = 128;
const ROUNDS = 4;

/** The mean direction of some of the vectors, at unit length. */
export function centreOf(vectors: readonly Float32Array[], members: readonly number[]): Float32Array {
  const centre = new Float32Array(vectors[0].length);
  for (const member of members) {
    const vector = vectors[member];
    for (let at = 0; at < centre.length; at++) centre[at] += vector[at];
  }
  const length = Math.sqrt(dot(centre, centre)) || 1;
  return centre.map((value) => value / length);
}

function cutAtMedian(vectors: readonly Float32Array[], members: number[], axis: Float32Array): number[][] {
  const places = Float32Array.from(members, (member) => dot(axis, vectors[member]));
  const median = places.toSorted()[members.length >> 1];
  const low = members.filter((_, at) => places[at] < median);
  const high = members.filter((_, at) => places[at] > median);
  // Equal vectors are dealt to both sides, so that any list can be halved.
  members.forEach((member, at) => {
    if (places[at] === median) (low.length < high.length ? low : high).push(member);
  });
  return [low, high];
}

/** Two halves, along an axis found by balanced 2-means on a sample. */
function halve(vectors: readonly Float32Array[], members: number[]): number[][] {
  const stride = Math.ceil(members.length / SAMPLE);
  const sample = members.filter((_, at) => at % stride === 0);
  let axis = vectors[sample[0]];
  for (let round = 0; round < ROUNDS; round++) {
    const [low, high] = cutAtMedian(vectors, sample, axis).map((half) => centreOf(vectors, half));
    axis = high.map((value, at) => value - low[at]);
  }
  return cutAtMedian(vectors, members, axis);
}

/** Groups of at most `most` similar vectors, as positions in `vectors`. */
export function cluster(vectors: readonly Float32Array[], most: number): number[][] {
  const divide = (members: number[]): number[][] =>
    members.length <= most ? [members] : halve(vectors, members).flatMap(divide);
  return divide(vectors.map((_, at) => at));
}
