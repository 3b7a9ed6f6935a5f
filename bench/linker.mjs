// What the linker's matcher holds for each cookie beyond its shard, and the processor time that a successor needs.
// usage: node --expose-gc bench/linker.mjs ROOT [SET] [COOKIES]
// The set is copied, under new UUIDs and logins, until there are so many cookies. It needs no server.
import { hash } from 'node:crypto';
import { scoreAll } from '../dist/batch/match-all.js';
import { hashUserId } from '../dist/input/events/user-key.js';
import { Cookies } from '../dist/linking/cookies.js';
import { matchId } from '../dist/linking/decisions.js';
import { Linker } from '../dist/linking/linker.js';
import { createOutputEncoder } from '../dist/stream/kafka/records/output.js';
import { topicsOf } from '../dist/stream/kafka/topics.js';
import { Listed } from '../dist/stream/linker/listed.js';
import { LiveQuality } from '../dist/stream/linker/live-quality.js';
import { shadowOutlet } from '../dist/stream/linker/outlet.js';
import { Published } from '../dist/stream/linker/published.js';
import { holdShortlist, NO_NUMBERS, unpackShortlist } from '../dist/stream/matcher/held-shortlist.js';
import { encodeShortlist } from '../dist/stream/matcher/shortlist-record.js';
import { trainModel } from '../dist/training/train.js';
import { read } from './batch-support.mjs';
import { dataSet } from './files-support.mjs';
import { liveBytes } from './live-bytes.mjs';

const [root, name = 'synthetic-wild', wanted = '1000000'] = process.argv.slice(2);
if (root === undefined || !globalThis.gc)
  throw new Error('usage: node --expose-gc bench/linker.mjs ROOT [SET] [COOKIES]');
const settings = { prefix: 'bench', outputFormat: 'avro', maxTravellerCookies: 25 };

async function scoreSet() {
  const { events, labels } = dataSet(root, name);
  const profiles = await read(events, labels);
  const model = await trainModel(profiles);
  const { shortlists } = await scoreAll(profiles, model, { listAtLeast: 0 });
  return { model, lists: shortlists.map((list) => ({ ...list })) };
}
const { model, lists } = await scoreSet();
const encoder = await createOutputEncoder(settings);

function copyOf(copy) {
  const uuidOf = (id) => hash('md5', `${copy} ${id}`).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  const uuids = new Map(lists.map(({ cookieId }) => [cookieId, uuidOf(cookieId)]));
  return lists.map((list) => ({
    ...list,
    cookieId: uuids.get(list.cookieId),
    login: list.login && hashUserId(`${copy} ${list.login}`),
    look: list.look && list.look ^ copy,
    candidates: list.candidates.map((one) => ({ ...one, cookieId: uuids.get(one.cookieId) })),
  }));
}

const seconds = { topics: 0, linking: 0 };
async function timed(part, work) {
  const began = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(began);
  seconds[part] += (user + system) / 1e6;
}

const before = liveBytes();
const [linker, published] = [new Linker(model, settings), new Published(topicsOf(settings))];
const listed = new Listed(published.cookies);
const quality = new LiveQuality(25, linker.cookies, (cookieId) => linker.pairsOf(cookieId));

async function addCopy(copy) {
  const shortlists = copyOf(copy);
  // As in a stream, each cookie is a traveller of its own first, and keeps that id in its history.
  for (const list of shortlists) linker.update({ ...list, login: undefined, candidates: [] });
  const first = new Map(linker.settle().memberships.map((one) => [one.cookieId, one]));
  for (const list of shortlists) linker.update(list);
  const changes = linker.settle();
  quality.take(changes);
  const moved = new Map(changes.memberships.map((one) => [one.cookieId, one]));
  const common = { type: 'match', verified: true, revision: 1, modelVersion: model.version, eventTime: 1 };
  const records = [...first].map(([cookieId, own]) => {
    const spans = [own, moved.get(cookieId)].filter(Boolean);
    const history = spans.map(({ travellerId }, at) => ({
      travellerId,
      validFrom: at,
      validTo: at + 1 < spans.length ? at + 1 : null,
    }));
    const previousTravellerId = spans.at(-2)?.travellerId ?? null;
    return encoder.traveller({ ...spans.at(-1), previousTravellerId, eventTime: 1, history });
  });
  for (const pair of changes.matches)
    records.push(
      encoder.match({
        ...pair,
        ...common,
        matchId: matchId(pair.cookieId, pair.matchedCookieId),
        evidence: [],
      }),
    );
  const stamp = { model: model.version, verified: true, profile: 1, partition: 0, poolSize: 1, lastSeen: 1 };
  const values = shortlists.map((list) => encodeShortlist({ stamp, list: JSON.stringify(list) }));
  await timed('topics', async () => {
    const early = new Cookies();
    shortlists.forEach(({ cookieId }, at) => {
      const held = holdShortlist(values[at], NO_NUMBERS);
      listed.set(cookieId, held.stamp);
      early.set(early.ensure(cookieId), unpackShortlist(cookieId, held.packed));
    });
    await shadowOutlet(published).write(records);
  });
}
for (let copy = 0; linker.cookies.size < Number(wanted); copy++) await addCopy(copy);
const bytes = liveBytes() - before;

let changed = 0;
await timed('linking', () => {
  const memberships = published.memberships.values();
  const next = new Linker(model, settings, { pairs: published.allMatches(), memberships });
  for (const cookie of linker.cookies.all()) next.update(linker.cookies.shortlistOf(cookie));
  changed = Object.values(next.settle()).flat().length;
});
const { size } = linker.cookies;
const candidates = lists.reduce((sum, list) => sum + list.candidates.length, 0) / lists.length;
console.log(
  `${size} cookies, each with ${candidates.toFixed(1)} hopeful candidates and ${(published.matches / size).toFixed(2)} links: ` +
    `${Math.round(bytes / size)} bytes a cookie.\nA successor takes ${seconds.topics.toFixed(0)} s of processor time to take in ` +
    `the topics, and ${seconds.linking.toFixed(0)} s to link again. It would publish ${changed} changes.`,
);
