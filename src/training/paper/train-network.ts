import { trainSiamese } from './siamese.js';
import type { SiameseWeights } from '../../scoring/siamese/weights.js';
import type { Profile } from '../../profiles/profile.js';
import { type Random, seededRandom, shuffle } from '../../support/random.js';
import { type Located, Neighbours } from './neighbours.js';
import { Space } from './space.js';
import type { Vocabulary } from './views.js';

export interface NetworkOptions {
  seed: number;
  budgetMs: number;
  mostSteps: number;
  threads?: number;
  onStep?: (step: number, steps: number) => void;
}

type Member = Located & { person: number };

const WIDTH = 128;
const NEGATIVES = 40;
/** The most cookies whose nearest are looked up: they give more false pairs than training draws. */
const ANCHORS = 20_000;
/** Keeps the true pairs of a login with a great many cookies from growing as their square. */
const PARTNERS = 50;

function pick<Item>(items: readonly Item[], random: Random): Item {
  return items[Math.floor(random() * items.length)];
}

/** The paper's Siamese view, from each person's cookies. Undefined without both true and false pairs. */
export async function trainNetwork(
  people: readonly Profile[][],
  url: Vocabulary,
  { seed, budgetMs, mostSteps, threads, onStep }: NetworkOptions,
): Promise<SiameseWeights | undefined> {
  const space = new Space({ views: ['url'], vocabularies: { url } });
  const groups = people.map((profiles, person) =>
    profiles
      .map((profile) => ({ cookieId: profile.cookieId, point: space.locate(profile), person }))
      .filter(({ point }) => point.indices.length > 0),
  );
  const members = groups.flat();
  const pool = new Neighbours<Member>(space);
  for (const member of members) pool.set(member);

  const truePairs = groups.flatMap((group) =>
    group.flatMap((a, at) => group.slice(Math.max(0, at - PARTNERS), at).map((b) => [a, b])),
  );
  const anchors = shuffle(members, seededRandom(seed)).slice(0, ANCHORS);
  const strangers: { anchor: Member; others: Member[] }[] = [];
  for await (const batch of pool.withNearest(anchors, NEGATIVES, threads)) {
    for (const [anchor, nearest] of batch) {
      const others = nearest.filter(({ person }) => person !== anchor.person);
      if (others.length > 0) strangers.push({ anchor, others });
    }
  }
  if (truePairs.length === 0 || strangers.length === 0) return undefined;

  // About three passes over the false pairs.
  const steps = Math.min(mostSteps, Math.max(50, Math.ceil(members.length / 2)));
  const { weights } = await trainSiamese({
    inputs: url.tokens.length,
    width: WIDTH,
    steps,
    seed,
    budgetMs,
    onStep: (step) => onStep?.(step, steps),
    samplePair(same, random) {
      if (same) {
        const [a, b] = pick(truePairs, random);
        return [a.point, b.point];
      }
      const { anchor, others } = pick(strangers, random);
      return [anchor.point, pick(others, random).point];
    },
  });
  return weights;
}
