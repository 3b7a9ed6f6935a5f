// How many new cookies `POST /v1/resolve` places, how honestly, and how fast.
// usage: node bench/resolve.mjs SET_DIR [LABELS_CSV]
// SET_DIR holds events.jsonl.gz in time order, labels.csv and truth.csv. The model and the pool start from all that
// happened before the last 30% of the cookies came. Up to 3,000 of those are resolved, each from its first events, against the
// pool of that morning. Its events then join the pool. The truth is used only for scoring.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { pino } from 'pino';
import { Registry } from 'prom-client';
import { createHttpServer } from '../dist/api/http/server.js';
import { EmbeddedMatcher } from '../dist/index.js';
import { createEventReader } from '../dist/input/sources/reader.js';
import { trainModel } from '../dist/training/train.js';
import { addEvents, addLogin, capProfile, emptyProfile } from '../dist/profiles/profile.js';

const [set, labelsPath = join(set ?? '', 'labels.csv')] = process.argv.slice(2);
if (set === undefined) throw new Error('usage: node bench/resolve.mjs SET_DIR [LABELS_CSV]');

const DAY_MS = 86_400_000;
const VISIT_GAP_MS = 1_800_000;
const LEAST_PROBABILITY = 0.3;
/** Only so many requests go through HTTP, and are timed. */
const TIMED_REQUESTS = 2000;
const MOST_NEW_COOKIES = 3000;

function readPeople(path) {
  const rows = readFileSync(path, 'utf8').trim().split(/\r?\n/).slice(1);
  return new Map(rows.map((row) => row.split(',').slice(0, 2)));
}

function firstVisit(events) {
  const end = events.findIndex(
    (event, at) => at > 0 && event.timestamp - events[at - 1].timestamp > VISIT_GAP_MS,
  );
  return end < 0 ? events : events.slice(0, end);
}

const CUTS = {
  '1 event': (events) => events.slice(0, 1),
  '2 events': (events) => events.slice(0, 2),
  '5 events': (events) => events.slice(0, 5),
  'first visit': firstVisit,
  'all events': (events) => events,
};

const [truth, labels] = [join(set, 'truth.csv'), labelsPath].map(readPeople);
const reader = createEventReader();
const lines = gunzipSync(readFileSync(join(set, 'events.jsonl.gz')))
  .toString()
  .trim()
  .split('\n');
const events = lines.flatMap((line) => reader.read(line).event ?? []);
const byCookie = new Map();
for (const event of events)
  if (!byCookie.get(event.cookieId)?.push(event)) byCookie.set(event.cookieId, [event]);
const cookies = [...byCookie.values()];
const known = Math.floor(0.7 * cookies.length);
const newcomers = cookies.slice(known, known + MOST_NEW_COOKIES);
const start = newcomers[0][0].timestamp;

const model = await trainModel(
  cookies.slice(0, known).map((own) => {
    const profile = emptyProfile(own[0].cookieId);
    addEvents(
      profile,
      own.filter(({ timestamp }) => timestamp <= start),
    );
    if (labels.has(profile.cookieId)) addLogin(profile, labels.get(profile.cookieId));
    capProfile(profile);
    return profile;
  }),
);
const matcher = await EmbeddedMatcher.create(model, { resolveFloor: LEAST_PROBABILITY });
const present = new Set();
let added = 0;

function advanceTo(time) {
  for (; events[added].timestamp < time; added++) {
    const { cookieId } = events[added];
    matcher.add({ ...events[added], userKey: labels.get(cookieId) });
    present.add(truth.get(cookieId));
  }
  matcher.settle();
}

const healthy = () => ({ ok: true });
const server = createHttpServer({
  settings: { httpHost: '127.0.0.1', httpPort: 0, resolveFloor: LEAST_PROBABILITY },
  registry: new Registry(),
  logger: pino({ level: 'error' }),
  live: healthy,
  ready: healthy,
  directory: matcher.directory,
});
const url = `${await server.listen()}/v1/resolve`;
const times = { wallMs: [], cpuMs: [] };

async function ask(sent) {
  const options = { minProbability: LEAST_PROBABILITY };
  if (times.wallMs.length === TIMED_REQUESTS) return matcher.resolve(sent, options);
  const body = JSON.stringify({ events: sent, ...options });
  const [began, cpu] = [performance.now(), process.cpuUsage()];
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body,
  });
  const answer = await response.json();
  const { user, system } = process.cpuUsage(cpu);
  times.wallMs.push(performance.now() - began);
  times.cpuMs.push((user + system) / 1000);
  if (!response.ok) throw new Error(answer.message);
  return answer;
}

const results = Object.fromEntries(Object.keys(CUTS).map((cut) => [cut, []]));
let [morning, returning] = [-Infinity, 0];
for (const own of newcomers) {
  if (own[0].timestamp >= morning + DAY_MS) advanceTo((morning = own[0].timestamp));
  const person = truth.get(own[0].cookieId);
  returning += Number(present.has(person));
  for (const [name, cut] of Object.entries(CUTS)) {
    const [best] = (await ask(cut(own).slice(0, 500))).matches;
    if (best)
      results[name].push({ probability: best.probability, right: truth.get(best.cookieId) === person });
  }
}
await server.close();

const percent = (part, whole) => Math.round((1000 * part) / whole) / 10;
const sum = (answers, field) => answers.reduce((total, answer) => total + Number(answer[field]), 0);

/** The most returning people that any one `minProbability` resolves with nine answers in ten right. */
function reachAt90(answers) {
  let [right, best] = [0, 0];
  for (const [at, answer] of answers.toSorted((a, b) => b.probability - a.probability).entries())
    if ((right += Number(answer.right)) >= 0.9 * (at + 1)) best = right;
  return percent(best, returning);
}

console.log(JSON.stringify({ newCookies: newcomers.length, returning, threshold: matcher.threshold }));
for (const [cut, answers] of Object.entries(results)) {
  const line = { cut, resolvedAt90Right: reachAt90(answers) };
  for (const least of [0.3, 0.5, 0.9]) {
    const given = answers.filter(({ probability }) => probability >= least);
    line[`from ${least}`] = {
      answers: given.length,
      claimed: percent(sum(given, 'probability'), given.length),
      right: percent(sum(given, 'right'), given.length),
      resolved: percent(sum(given, 'right'), returning),
    };
  }
  console.log(JSON.stringify(line));
}
for (const [clock, values] of Object.entries(times)) {
  values.sort((a, b) => a - b);
  const [p50, p99] = [0.5, 0.99].map((share) => Number(values[Math.floor(share * values.length)].toFixed(1)));
  console.log(JSON.stringify({ clock, p50, p99 }));
}
