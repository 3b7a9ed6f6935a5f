// Processor time and peak memory of `restore` and `snapshot`, on a state of simulated profiles under made-up ids.
// usage: node bench/portable.mjs [COOKIES]
// It needs the Kafka and Redis of `npm run services:up`, and deletes what it has written there.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import kafkajs from 'kafkajs';
import { Redis } from 'ioredis';
import { writeUnscored } from '../dist/batch/state/cookie-file.js';
import { writeIndex } from '../dist/batch/state/index-file.js';
import { profilesOf, simulate } from '../dist/evaluation/simulation/simulate.js';
import { keyedHash } from '../dist/input/events/user-key.js';
import { fingerprint } from '../dist/input/files/inputs.js';
import { firstTravellerIdFrom } from '../dist/linking/clustering/travellers.js';
import { encodeStoredProfile } from '../dist/profiles/codec.js';
import { settleSecret } from '../dist/profiles/secret.js';
import { writeModel } from '../dist/training/folder.js';
import { trainModel } from '../dist/training/train.js';
import { scratch, tripstitch } from './files-support.mjs';

const cookies = Number(process.argv[2] ?? 1_000_000);
const [state, prefix, now, salt] = [join(scratch, 'state'), `bench-${process.pid}`, Date.now(), 'bench'];
const profiles = profilesOf(simulate({ seed: 3, people: 300, days: 30 }).events);
const model = await trainModel(profiles, { siameseBudgetMs: 0 });

async function* stored() {
  for (let at = 0; at < cookies; at++) {
    const profile = { ...profiles[at % profiles.length], cookieId: keyedHash(String(at)) };
    const travellerId = firstTravellerIdFrom(profile.cookieId);
    yield {
      cookieId: profile.cookieId,
      profile: encodeStoredProfile({
        profile,
        createdAt: now,
        arrivedAt: now,
        offsets: new Map(),
        eventIds: [],
      }),
      hasEvents: true,
      membership: { travellerId, since: profile.firstSeen, change: 'created' },
      history: [[travellerId, now]],
    };
  }
}

mkdirSync(state);
await writeUnscored(join(state, 'cookies.avro'), stored());
await writeModel(state, model);
await writeIndex(state, {
  salt,
  secretRecord: settleSecret('new', undefined, 'the state').record,
  cookiesSha256: await fingerprint(join(state, 'cookies.avro')),
  modelVersion: model.version,
  barred: Array.from({ length: cookies / 10 }, (_, at) => keyedHash(`erased-${at}`, salt)),
  ...{ settings: {}, runs: [], hasRawLogins: false, rulings: [], audit: [], files: [], consents: [] },
});

try {
  for (const args of [
    ['restore', state],
    ['snapshot', '--out', join(scratch, 'snapshot')],
  ]) {
    const { stdout, ...measures } = await tripstitch([...args, '--prefix', prefix]);
    console.log(JSON.stringify({ said: stdout.trim(), ...measures, stderr: undefined }));
  }
} finally {
  const admin = new kafkajs.Kafka({
    brokers: ['127.0.0.1:9092'],
    logLevel: kafkajs.logLevel.NOTHING,
  }).admin();
  await admin.deleteTopics({
    topics: (await admin.listTopics()).filter((topic) => topic.startsWith(`${prefix}.`)),
  });
  await admin.disconnect();
  const redis = new Redis({ host: '127.0.0.1' });
  await redis.del(`${prefix}:{models}`);
  redis.disconnect();
}
