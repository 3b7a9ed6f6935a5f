// What the limits of the inverted index cost as a pool of simulated cookies grows tenfold: the same model and sample
// of cookies, with the limits and with every posting of every key read. It needs about 8 GB.
// usage: node --expose-gc --max-old-space-size=12000 bench/reach.mjs [SMALL_POOL]
import { simulateStream } from '../dist/evaluation/simulation/simulate.js';
import { keysOf } from '../dist/index/entry.js';
import { MultiViewScorer } from '../dist/scoring/multi-view-scorer.js';
import { createScorer } from '../dist/training/create-scorer.js';
import { trainModel } from '../dist/training/train.js';
import { addEvents, capProfile, emptyProfile } from '../dist/profiles/profile.js';

const SMALL = Number(process.argv[2] ?? 87_000);
const QUERIES = 1000;
/** People come in groups of this many, each over the same months, so that the pool grows denser and not longer. */
const GROUP = Math.ceil(SMALL / 30);

const personOf = new Map();
const cookiesOf = new Map();
let seed = 100;

function nextGroup() {
  const profiles = new Map();
  for (const { event, cookie } of simulateStream({ seed: seed++, people: GROUP })) {
    if (!profiles.has(event.cookieId)) {
      profiles.set(event.cookieId, emptyProfile(event.cookieId));
      personOf.set(event.cookieId, cookie.personId);
      cookiesOf.set(cookie.personId, (cookiesOf.get(cookie.personId) ?? 0) + 1);
    }
    addEvents(profiles.get(event.cookieId), [event]);
  }
  for (const profile of profiles.values()) capProfile(profile);
  return [...profiles.values()];
}

/** Runs `work` while the index lists every holder of the queries' keys, however many they are. */
function withWholeLists(shard, queries, work) {
  const { postings, views } = shard;
  const lists = new Map(
    queries.flatMap((entry) => Array.from(keysOf(entry, views.length), (key) => [key, []])),
  );
  for (const entry of shard.entries())
    if (!entry.setAside) for (const key of keysOf(entry, views.length)) lists.get(key)?.push(entry.slot);
  lists.forEach((slots, key) => lists.set(key, Int32Array.from(slots)));
  postings.slotsOf = (key) => lists.get(key);
  work();
  delete postings.slotsOf;
}

/** F1 is of the pair scores, before rivals and travellers, at the threshold that suits them best. */
function measure(name, scorer, queries) {
  const began = process.cpuUsage();
  const shortlists = scorer.shortlist(queries, 50);
  const micros = process.cpuUsage(began).user / queries.length;
  const pairs = [];
  let [truePairs, top50, withPartners] = [0, 0, 0];
  for (const { cookieId, candidates } of shortlists) {
    const partners = cookiesOf.get(personOf.get(cookieId)) - 1;
    const own = candidates.map(({ cookieId: other, score }) => ({
      score,
      right: personOf.get(other) === personOf.get(cookieId),
    }));
    pairs.push(...own);
    truePairs += partners;
    withPartners += Math.sign(partners);
    top50 += own.slice(0, 50).filter(({ right }) => right).length / partners || 0;
  }
  let [found, f1] = [0, 0];
  for (const [at, { right }] of pairs.toSorted((a, b) => b.score - a.score).entries())
    f1 = Math.max(f1, (2 * (found += Number(right))) / (at + 1 + truePairs));
  const percent = (share) => (100 * share).toFixed(1);
  console.log(
    `${scorer.size} cookies, ${name}: Top50 ${percent(top50 / withPartners)}, F1 ${percent(f1)}, ${micros.toFixed(0)} µs of CPU a cookie`,
  );
}

let first = [];
while (first.length < SMALL) first = first.concat(nextGroup());
const model = await trainModel(first);
const scorer = await createScorer(model);
for (const profile of first) scorer.upsert(profile);
const queries = first
  .filter(({ bags }) => !bags.login)
  .slice(0, QUERIES)
  .map(({ cookieId }) => cookieId);
first = [];

for (const size of [SMALL, 10 * SMALL]) {
  while (scorer.size < size) for (const profile of nextGroup()) scorer.upsert(profile);
  scorer.refresh();
  const { shard, finders } = scorer;
  const limitedTo = (limits) => new MultiViewScorer({ ...model.pairs, ...limits }, shard, finders);
  // Once beforehand, so that the first to be timed does not pay for weighing the candidates.
  scorer.shortlist(queries);
  measure('as trained', scorer, queries);
  measure('keys of at most 256 cookies', limitedTo({ postingCap: 256 }), queries);
  withWholeLists(
    shard,
    queries.map((cookieId) => shard.get(cookieId)),
    () => {
      measure('no limit', limitedTo({ postingCap: shard.size, postingBudget: 30 * shard.size }), queries);
    },
  );
}
