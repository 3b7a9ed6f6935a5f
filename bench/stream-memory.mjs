// What a cookie costs: live memory in each part of a matcher, bytes on each topic, and CPU time. It needs no server.
import { parseArgs } from 'node:util';
import { readModel } from '../dist/training/folder.js';
import { readProfiles } from '../dist/batch/read-profiles.js';
import { createOutputEncoder } from '../dist/stream/kafka/records/output.js';
import { topicsOf } from '../dist/stream/kafka/topics.js';
import { matchId } from '../dist/linking/decisions.js';
import { Linker } from '../dist/linking/linker.js';
import { createScorer } from '../dist/training/create-scorer.js';
import { decodeProfile, encodeStoredProfile } from '../dist/profiles/codec.js';
import { shadowOutlet } from '../dist/stream/linker/outlet.js';
import { Published } from '../dist/stream/linker/published.js';
import { ProfileCopies } from '../dist/stream/matcher/profile-copies.js';
import { holdShortlist, unpackShortlist } from '../dist/stream/matcher/held-shortlist.js';
import { encodeShortlist, LEAST_LISTED } from '../dist/stream/matcher/shortlist-record.js';
import { liveBytes } from './live-bytes.mjs';

const options = { labels: { type: 'string' }, model: { type: 'string' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
if (positionals.length !== 1 || !values.model || !globalThis.gc) {
  console.error('usage: node --expose-gc bench/stream-memory.mjs EVENTS --model DIR [--labels CSV]');
  process.exit(2);
}

async function readEncoded() {
  const { profiles } = await readProfiles({ events: positionals[0], labels: values.labels }, {});
  const stored = { createdAt: 0, arrivedAt: 0, offsets: new Map([[0, 0n]]), eventIds: [] };
  return new Map(
    Array.from(profiles, (profile) => [profile.cookieId, encodeStoredProfile({ ...stored, profile })]),
  );
}

const [model, encoded] = [await readModel(values.model), await readEncoded()];
const settings = { prefix: 'bench', outputFormat: 'avro', maxTravellerCookies: 25 };
const [pool, scorer, shortlists] = [new ProfileCopies(), await createScorer(model), new Map()];
const [linker, published] = [new Linker(model, settings), new Published(topicsOf(settings))];
const rows = {};

/** `work` returns the bytes that it puts on a topic. */
async function measure(name, work) {
  const before = liveBytes();
  const began = process.cpuUsage();
  const written = (await work()) ?? 0;
  const { user, system } = process.cpuUsage(began);
  const each = (total) => Math.round(total / encoded.size);
  rows[name] = {
    'memory, bytes': each(liveBytes() - before),
    'topic, bytes': each(written),
    'CPU, µs': each(user + system),
  };
}

await measure('profile', () => {
  for (const [cookieId, value] of encoded)
    pool.put(cookieId, 0, { value, offset: 0n, timestamp: Date.now() });
  return pool.bytes;
});
await measure('index', () => encoded.forEach((value) => scorer.upsert(decodeProfile(value))));
await measure('shortlist', () => {
  let written = 0;
  for (const cookieId of encoded.keys()) {
    const [shortlist] = scorer.shortlist([cookieId], LEAST_LISTED);
    const basis = {
      model: model.version,
      verified: true,
      profile: pool.get(cookieId).version,
      partition: 0,
      poolSize: pool.size,
    };
    const stamp = { ...basis, poolDigest: pool.digest, lastSeen: shortlist.lastSeen };
    const value = encodeShortlist({ stamp, list: JSON.stringify(shortlist) });
    shortlists.set(cookieId, holdShortlist(value, pool));
    written += value.length;
  }
  return written;
});
await measure('linker', () => {
  for (const [cookieId, { packed }] of shortlists) linker.update(unpackShortlist(cookieId, packed));
  linker.settle();
});
await measure('output', async () => {
  const encoder = await createOutputEncoder(settings);
  const common = {
    type: 'match',
    verified: true,
    revision: 1,
    modelVersion: model.version,
    eventTime: Date.now(),
  };
  const records = [...encoded.keys()].flatMap((cookieId) => [
    encoder.traveller({
      ...linker.membership(cookieId),
      change: 'created',
      previousTravellerId: null,
      eventTime: Date.now(),
    }),
    ...linker
      .pairsOf(cookieId)
      .filter((pair) => pair.cookieId === cookieId)
      .map((pair) => {
        const evidence = scorer.explain(cookieId, pair.matchedCookieId).evidence.slice(0, 5);
        return encoder.match({
          ...pair,
          ...common,
          matchId: matchId(cookieId, pair.matchedCookieId),
          evidence,
        });
      }),
  ]);
  await shadowOutlet(published).write(records);
  return records.reduce((sum, { key, value }) => sum + key.length + value.length, 0);
});
console.log(`Each of ${scorer.size} cookies, with ${published.matches} pairs:`);
const sum = (column) => [column, Object.values(rows).reduce((total, row) => total + row[column], 0)];
console.table({ ...rows, all: Object.fromEntries(Object.keys(rows.profile).map(sum)) });
