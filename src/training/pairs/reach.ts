/** A key that is as likely as this to lead to the right cookie does so half the time. */
const EVEN_CHANCE = 1 / 30;
/** A view that brings fewer of the sampled pairs within reach may do so by chance. */
export const LEAST_PAIRS_GAINED = 8;

export interface Reach {
  /** The share of a cookie's keys that the person's next cookie holds too, beyond chance. */
  kept: number;
  keysEach: number;
  /** By true pair: roughly the chance that the rarest key which they share brings them together. */
  chances: Float32Array;
}

/**
 * Measures how well a view brings true pairs together. `people` are the cookies of some people, each of whom has
 * the others for strangers, and `poolSize` is how many strangers there really are.
 */
export function reachOf<Cookie>(
  people: readonly Cookie[][],
  poolSize: number,
  keysOf: (cookie: Cookie) => { keys: ArrayLike<number>; size: number },
): Reach {
  // By the order in which keys are first met: how many people hold each, and the last cookie that did.
  const numbers = new Map<number, number>();
  const holders: number[] = [];
  const lastCookie: number[] = [];
  // The keys of each pair's second cookie, as twice their number, plus one where the first holds them too.
  const pairs: number[][] = [];
  let [cookies, keyCount] = [0, 0];
  for (const person of people) {
    const first = cookies;
    for (const cookie of person) {
      const { keys, size } = keysOf(cookie);
      const own: number[] = [];
      for (let at = 0; at < size; at++) {
        let number = numbers.get(keys[at]);
        if (number === undefined) {
          numbers.set(keys[at], (number = holders.push(0) - 1));
          lastCookie.push(-1);
        }
        if (lastCookie[number] < first) holders[number]++;
        own.push(2 * number + Number(lastCookie[number] === cookies - 1));
        lastCookie[number] = cookies;
      }
      if (cookies++ > first) pairs.push(own);
      keyCount += size;
    }
  }

  let [once, twice, held] = [1, 1, 1];
  for (const count of holders) {
    once += Number(count === 1);
    twice += Number(count === 2);
    held += count;
  }
  // Good and Turing's estimate of how common a key is that nobody else in the sample holds.
  const unseen = Math.min(1, (2 * twice) / once);
  // Each of a person's cookies holds only some of their keys.
  const shareEach = keyCount / held / cookies;
  let [shared, others, unseens, all] = [0, 0, 0, 1];
  const rarest = pairs.map((own) => {
    let least = Infinity;
    for (const mark of own) {
      const strangers = holders[mark >> 1] - 1;
      if (mark & 1) least = Math.min(least, strangers || unseen);
      shared += mark & 1;
      others += strangers;
      unseens += Number(strangers === 0);
    }
    all += own.length;
    return least;
  });
  const byChance = (others + unseen * unseens) * shareEach;
  const kept = Math.max((shared - byChance) / Math.max(all - byChance, 1), 1e-6);
  const chances = new Float32Array(
    rarest.map((least) => kept / (kept + EVEN_CHANCE * least * shareEach * poolSize) || 0),
  );
  return { kept, keysEach: keyCount / cookies, chances };
}

/** By true pair: the best chance that any of the views gives it. */
export function together(reaches: readonly Reach[], before: Float32Array): Float32Array {
  return before.map((chance, pair) =>
    reaches.reduce((best, { chances }) => Math.max(best, chances[pair]), chance),
  );
}

export function mean(chances: Float32Array): number {
  return chances.reduce((sum, chance) => sum + chance, 0) / chances.length;
}

/** The share of true pairs that it brings within reach, less a little for each key that it costs. */
export function gainOf({ chances, keysEach }: Reach, reached: Float32Array): number {
  let gain = 0;
  for (let pair = 0; pair < chances.length; pair++) gain += Math.max(0, chances[pair] - reached[pair]);
  return gain / chances.length / (1 + keysEach / 10);
}
