// The processor time to match a cookie, and the pool's memory, as a pool of simulated cookies grows tenfold.
// usage: node --expose-gc bench/pool.mjs [SMALL_POOL]
import { createScorer } from '../dist/training/create-scorer.js';
import { addEvents, capProfile, emptyProfile } from '../dist/profiles/profile.js';
import { profilesOf, simulate, simulateStream } from '../dist/evaluation/simulation/simulate.js';
import { trainModel } from '../dist/training/train.js';
import { liveBytes } from './live-bytes.mjs';

const SMALL = Number(process.argv[2] ?? 100_000);
const QUERIES = 3000;
/** People come in crowds of this many, each over the same months, so that the pool grows denser and not longer. */
const CROWD = 11_000;

function addCrowd(scorer, seed, limit, anonymous) {
  const profiles = new Map();
  for (const { event } of simulateStream({ seed, people: CROWD })) {
    if (!profiles.has(event.cookieId)) profiles.set(event.cookieId, emptyProfile(event.cookieId));
    addEvents(profiles.get(event.cookieId), [event]);
  }
  for (const profile of profiles.values()) {
    if (scorer.size === limit) return;
    capProfile(profile);
    scorer.upsert(profile);
    if (!profile.bags.login && anonymous.length < QUERIES) anonymous.push(profile.cookieId);
  }
}

const scorer = await createScorer(await trainModel(profilesOf(simulate({ people: 3000 }).events)));
const [empty, emptyResident] = [liveBytes(), process.memoryUsage.rss()];
const queries = [];
let seed = 100;

function microsForEachQuery() {
  // As in a busy stream, where candidates' weights are mostly out of date and must be worked out again.
  scorer.refresh();
  const began = process.cpuUsage();
  scorer.shortlist(queries);
  const { user, system } = process.cpuUsage(began);
  return (user + system) / queries.length;
}

function measure(size) {
  while (scorer.size < size) addCrowd(scorer, seed++, size, queries);
  // The first searches after a bulk load also build the neighbour index.
  const [first, micros] = [microsForEachQuery(), microsForEachQuery()];
  const bytes = (liveBytes() - empty) / size;
  // FAISS's copy of the vectors is only in this, and so is what the simulation has left with the allocator.
  const resident = (process.memoryUsage.rss() - emptyResident) / size;
  console.log(
    `${size} cookies: ${micros.toFixed(0)} µs a matched cookie (${first.toFixed(0)} at first), ${bytes.toFixed(0)} bytes a cookie (${resident.toFixed(0)} resident)`,
  );
  return { first, micros, bytes };
}

const small = measure(SMALL);
const large = measure(10 * SMALL);
const times = (figure) => (large[figure] / small[figure]).toFixed(2);
console.log(
  `ten times the pool: ${times('micros')} times the time (${times('first')} at first), ${times('bytes')} times the memory a cookie`,
);
