// A matcher's memory, its time for a new cookie and its time to be ready, as a shared pool of simulated cookies grows.
//
// To score a million cookies would take hours, so most are copied and indexed by the matchers' own writer, and not
// scored. The cookies that are timed have their candidates scored and linked first, and those candidates' candidates,
// so that the linker finds a neighbourhood. They come in one burst, so they are scored exactly, as in a silent pool.
import { parseArgs } from 'node:util';
import { readToEnd } from '../dist/drivers/stream/kafka/kafka.js';
import { decodeShortlist, parseList } from '../dist/drivers/stream/matcher/shortlist-record.js';
import { connectRedis } from '../dist/drivers/stream/redis/connect.js';
import { Census } from '../dist/drivers/stream/shared/census.js';
import { Edits, Ledger } from '../dist/drivers/stream/shared/ledger.js';
import { POOL_LEDGER, readCopies, TABLE } from '../dist/drivers/stream/shared/pool-tables.js';
import { PoolWriter } from '../dist/drivers/stream/shared/pool-writer.js';
import { profilesOf, simulate } from '../dist/evaluation/simulation/simulate.js';
import { writeModel } from '../dist/model/folder.js';
import { trainModel } from '../dist/model/train.js';
import { decodeProfile, encodeStoredProfile } from '../dist/profiles/codec.js';
import { cpuOf, matched, scrapeAll, startMatchers, total, withCluster } from './cluster-support.mjs';
import { until, withPipeline, withServers } from './stream-support.mjs';

const options = {
  sizes: { type: 'string', default: '87000,1000000' },
  timed: { type: 'string', default: '1500' },
  matchers: { type: 'string', default: '2' },
  model: { type: 'string' },
};
const { values } = parseArgs({ options });
/** People come in crowds of this many, each over the same months, so that the pool grows denser and not longer. */
const CROWD = 4000;
const PARTITIONS = [0, 1, 2, 3, 4, 5];
const WRITTEN_AT_ONCE = 2000;

let arrivals = 0;
function valueOf(profile) {
  return encodeStoredProfile({
    profile,
    createdAt: 1,
    arrivedAt: ++arrivals,
    offsets: new Map(),
    eventIds: [],
  });
}

let seed = 100;
/** Adds whole crowds, but for a few cookies of the last, which it returns. */
async function grow(ledger, size) {
  const writer = new PoolWriter(ledger, new Set());
  const census = new Census(await ledger.open());
  await writer.resume(PARTITIONS, census);
  let [cookies, kept] = [census.totals.cookies, []];
  while (cookies < size) {
    const crowd = profilesOf(simulate({ seed: seed++, people: CROWD }).events);
    const every = Math.floor(crowd.length / Number(values.timed));
    if (cookies + crowd.length >= size) kept = crowd.filter((_, at) => at % every === 0);
    const added = crowd.filter((_, at) => kept.length === 0 || at % every !== 0);
    for (let at = 0; at < added.length; at += WRITTEN_AT_ONCE) {
      const records = added.slice(at, at + WRITTEN_AT_ONCE).map((profile, place) => ({
        partition: place % PARTITIONS.length,
        record: {
          key: Buffer.from(profile.cookieId),
          value: valueOf(profile),
          offset: 0n,
          timestamp: Date.now(),
        },
      }));
      await writer.copy(records, new Map());
    }
    const edits = new Edits();
    for (const partition of PARTITIONS) edits.drop(TABLE.owed(partition));
    await writer.commit(edits, new Map([[0, {}]]));
    cookies += crowd.length;
  }
  return kept;
}

async function candidatesOf({ kafka, topics }, cookieIds) {
  const [wanted, found] = [new Set(cookieIds), new Set()];
  for await (const { records } of readToEnd(kafka, [topics.shortlists])) {
    for (const { value } of records.filter((record) => record.value && wanted.has(String(record.key))))
      for (const { cookieId } of parseList(decodeShortlist(value).list).candidates) found.add(cookieId);
  }
  return [...found];
}

async function measure(pipeline, ledger, info, timed, start) {
  const { nodes, readySeconds } = await start();
  const topic = pipeline.topics.profiles;
  async function write(records) {
    await pipeline.kafka.send(records.map((record) => ({ topic, ...record })));
    await matched(pipeline, nodes);
  }
  const add = () => write(timed.map((profile) => ({ key: profile.cookieId, value: valueOf(profile) })));
  await add();
  const scored = new Set(timed.map(({ cookieId }) => cookieId));
  for (let ring = 0; ring < 2; ring++) {
    const cookieIds = (await candidatesOf(pipeline, scored)).filter((cookieId) => !scored.has(cookieId));
    const copies = await readCopies(ledger, cookieIds);
    await write(
      copies.map(({ partition, profile }, at) => ({
        key: cookieIds[at],
        partition,
        value: valueOf(decodeProfile(profile)),
      })),
    );
    for (const cookieId of cookieIds) scored.add(cookieId);
  }
  const removed = () => total(nodes, 'traveller_changes_total{change="removed"}');
  await write(timed.map(({ cookieId }) => ({ key: cookieId, value: null })));
  await until('the removals', async () => (await removed()) >= timed.length);
  await matched(pipeline, nodes);

  const [began, before, links] = [
    performance.now(),
    await cpuOf(nodes, info),
    await total(nodes, 'published_pairs'),
  ];
  await add();
  const [seconds, after, metrics] = [
    (performance.now() - began) / 1000,
    await cpuOf(nodes, info),
    await scrapeAll(nodes),
  ];
  const micros = (part) => Math.round((1e6 * (after[part] - before[part])) / timed.length);
  const row = {
    cookies: metrics[0]('pool_cookies'),
    scored: scored.size,
    'new links': (await total(nodes, 'published_pairs')) - links,
    'ready s': Number(readySeconds.toFixed(1)),
    'matcher MB': Math.round(
      Math.max(...metrics.map((metric) => metric('process_resident_memory_bytes'))) / 1e6,
    ),
    'CPU µs a cookie': micros('node') + micros('redis'),
    'of it in Redis': micros('redis'),
    'cookies/s': Math.round(timed.length / seconds),
    'Redis bytes a cookie': Math.round((await info('used_memory')) / metrics[0]('pool_cookies')),
  };
  await Promise.all(nodes.map((node) => node.stop()));
  return row;
}

await withServers(async (servers, folder) => {
  const model = values.model ?? `${folder}/model`;
  if (!values.model) await writeModel(model, await trainModel(profilesOf(simulate({ people: 3000 }).events)));
  const flags = { pool: 'shared', partitions: PARTITIONS.length, quietMs: 200, rescorePerSecond: 1 };
  await withCluster(folder, (cluster, info) =>
    withPipeline({ ...servers, ...cluster, ...flags }, async (pipeline) => {
      const start = (count = Number(values.matchers)) => startMatchers(pipeline, count, { model });
      await (await start(1)).nodes[0].stop();
      const redis = await connectRedis(cluster);
      const ledger = new Ledger(redis, pipeline.flags.prefix, POOL_LEDGER);
      const rows = [];
      for (const size of values.sizes.split(',').map(Number)) {
        rows.push(await measure(pipeline, ledger, info, await grow(ledger, size), start));
        console.table(rows);
      }
      redis.disconnect();
      const ratio = (column) => (rows.at(-1)[column] / rows[0][column]).toFixed(2);
      console.log(
        `${ratio('cookies')} times the pool: ${ratio('matcher MB')} times the memory, ${ratio('CPU µs a cookie')} times the time`,
      );
    }),
  );
});
