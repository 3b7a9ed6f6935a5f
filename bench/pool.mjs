// What a search costs, and the pool's memory, as a pool of simulated cookies grows tenfold. With --service the profiles
// also go to Redis and Kafka, and a matcher then loads them all as its shard.
// usage: node --expose-gc bench/pool.mjs [SMALL_POOL] [--service]
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { createScorer } from '../dist/training/create-scorer.js';
import { addEvents, capProfile, emptyProfile } from '../dist/profiles/profile.js';
import { profilesOf, simulate, simulateStream } from '../dist/evaluation/simulation/simulate.js';
import { scanBytes } from '../dist/index/vectors/cell.js';
import { configureNativeLibraries } from '../dist/index/vectors/backends.js';
import { TopList } from '../dist/index/vectors/top-list.js';
import { askAlone } from '../dist/scoring/steps.js';
import { holdShortlist, NO_NUMBERS } from '../dist/stream/matcher/held-shortlist.js';
import { encodeShortlist, LEAST_LISTED } from '../dist/stream/matcher/shortlist-record.js';
import { writeModel } from '../dist/training/folder.js';
import { trainModel } from '../dist/training/train.js';
import { liveBytes } from './live-bytes.mjs';
import { measureService } from './pool-service.mjs';
import { withPipeline, withServers } from './stream-support.mjs';

const { values, positionals } = parseArgs({
  options: { service: { type: 'boolean' } },
  allowPositionals: true,
});
const SMALL = Number(positionals[0] ?? 100_000);
const QUERIES = 3000;
/** So many are compared with every vector, to see which neighbours a search misses. */
const CHECKED = 100;
/** People come in crowds of this many, each over the same months, so that the pool grows denser and not longer. */
const CROWD = 11_000;

function crowdOf(seed) {
  const profiles = new Map();
  for (const { event } of simulateStream({ seed, people: CROWD })) {
    if (!profiles.has(event.cookieId)) profiles.set(event.cookieId, emptyProfile(event.cookieId));
    addEvents(profiles.get(event.cookieId), [event]);
  }
  for (const profile of profiles.values()) capProfile(profile);
  return [...profiles.values()];
}

configureNativeLibraries();
const model = await trainModel(profilesOf(simulate({ people: 3000 }).events));
const scorer = await createScorer(model);
const { shard, steps, search, finders } = scorer;
const empty = liveBytes();
const queries = [];
let seed = 100;

async function growTo(size, store) {
  while (scorer.size < size) {
    const profiles = crowdOf(seed++).slice(0, size - scorer.size);
    for (const profile of profiles) {
      scorer.upsert(profile);
      if (!profile.bags.login && queries.length < QUERIES) queries.push(profile.cookieId);
    }
    await store?.(profiles);
  }
}

function microsForEachQuery() {
  const began = process.cpuUsage();
  scorer.shortlist(queries, LEAST_LISTED);
  const { user, system } = process.cpuUsage(began);
  return (user + system) / queries.length;
}

/** How much a search reads, and what a shard of a shared pool keeps of its result. */
function counts() {
  const tally = { postings: 0, pairs: 0, compared: finders.siamese.index.compared };
  const { postings } = shard;
  const [slotsOf, describe] = [postings.slotsOf.bind(postings), steps.describe.bind(steps)];
  postings.slotsOf = (key) => {
    tally.postings += slotsOf(key).length;
    return slotsOf(key);
  };
  steps.describe = (query, slot) => {
    tally.pairs++;
    return describe(query, slot);
  };
  const shortlists = scorer.shortlist(queries, LEAST_LISTED);
  [postings.slotsOf, steps.describe] = [slotsOf, describe];
  const stamp = { model: model.version, verified: true, profile: 0, partition: 0, poolSize: scorer.size };
  const heldBytes = (list) =>
    holdShortlist(encodeShortlist({ stamp, list: JSON.stringify(list) }), NO_NUMBERS).packed.length;
  return {
    'postings read': tally.postings / queries.length,
    'pairs scored': tally.pairs / queries.length,
    'vectors compared': (finders.siamese.index.compared - tally.compared) / queries.length,
    'bytes of a shortlist': shortlists.reduce((sum, list) => sum + heldBytes(list), 0) / queries.length,
  };
}

function percentOfNeighboursFound() {
  const { siamese } = finders;
  const { neighbours, index } = siamese;
  const entries = queries.slice(0, CHECKED).map((cookieId) => shard.get(cookieId));
  const probes = siamese.probesOf(askAlone(steps, search.count(entries)));
  const slots = Array.from({ length: shard.records.slots }, (_, slot) => slot);
  const found = siamese.search(probes, neighbours + 1, 1).flatMap((near, at) => {
    const nearest = new TopList(neighbours + 1);
    scanBytes(probes[at].vector, index.vectors, slots, nearest);
    return near.filter(({ id, similarity }) => id !== entries[at].slot && similarity >= nearest.floor);
  });
  return (100 * found.length) / (CHECKED * neighbours);
}

async function measure(size, store) {
  await growTo(size, store);
  microsForEachQuery();
  // As in a busy stream, where candidates' weights are mostly out of date and must be worked out again.
  shard.useBackground(shard.background);
  scorer.refresh();
  const row = {
    'µs a search, with stale weights': microsForEachQuery(),
    'µs a search': Math.min(microsForEachQuery(), microsForEachQuery()),
    ...counts(),
    '% of nearest vectors found': percentOfNeighboursFound(),
    'bytes a cookie': (liveBytes() - empty) / size,
  };
  return Object.fromEntries(Object.entries(row).map(([name, value]) => [name, Math.round(value)]));
}

async function measureBoth(store) {
  const [small, large] = [await measure(SMALL, store), await measure(10 * SMALL, store)];
  const rows = Object.keys(small).map((name) => [name, { [SMALL]: small[name], [10 * SMALL]: large[name] }]);
  console.log(`The model was trained on ${model.pairs.background.cookies} cookies.`);
  console.table(Object.fromEntries(rows));
}

if (values.service)
  await withServers(async (servers, folder) => {
    await writeModel(join(folder, 'model'), model);
    const flags = { ...servers, model: join(folder, 'model'), pool: 'shared', publishUnverified: true };
    console.table(await withPipeline(flags, (pipeline) => measureService(pipeline, measureBoth)));
  });
else await measureBoth();
