// How long ordinary cookies take from their event to their traveller id, alone and beside one with a million events.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { simulateStream } from '../dist/simulation/simulate.js';
import { pace, until, withPipeline, withServers } from './stream-support.mjs';

const QUIET_MS = 500;
const NEW_COOKIES_PER_SECOND = 40;
const options = {
  events: { type: 'string', default: '1000000' },
  rate: { type: 'string', default: '20000' },
};
const { values } = parseArgs({ options });

/** Everybody's events, and so a great variety of tokens, under one cookie or each under a new one. */
function* traffic(count, cookieIdOf) {
  let sent = 0;
  for (const { event } of simulateStream({ endless: true })) {
    if (sent === count) return;
    yield { ...event, userKey: undefined, cookieId: cookieIdOf(sent++) };
  }
}

async function delaysDuring(pipeline, name, work) {
  const [sentAt, delays, ended] = [new Map(), [], new AbortController()];
  const onBatch = ({ records }) => {
    for (const { key } of records) {
      if (sentAt.has(String(key))) delays.push(performance.now() - sentAt.get(String(key)) - QUIET_MS);
      sentAt.delete(String(key));
    }
  };
  const follower = pipeline.kafka.follow({ topics: [pipeline.topics.travellers], onBatch });
  const send = (events) => {
    for (const { cookieId } of events) sentAt.set(cookieId, performance.now());
    return pipeline.send(events);
  };
  const ordinary = traffic(Infinity, (at) => `${name}-${at}`);
  await Promise.all([
    work().finally(() => ended.abort()),
    pace(ordinary, NEW_COOKIES_PER_SECOND, send, ended.signal),
  ]);
  await until('every ordinary cookie', () => sentAt.size === 0, { timeoutMs: 300_000 });
  await follower.stop();
  delays.sort((a, b) => a - b);
  const quantile = (share) => Math.round(delays[Math.floor(share * delays.length)]);
  return { cookies: delays.length, 'p50 ms past the quiet period': quantile(0.5), 'p99 ms': quantile(0.99) };
}

await withServers((servers, folder) =>
  withPipeline({ ...servers, quietMs: QUIET_MS }, async (pipeline) => {
    await pipeline.cli('simulate', '--people', '500', '--out', folder);
    await pipeline.cli(
      'train',
      `${folder}/events.jsonl.gz`,
      '--labels',
      `${folder}/labels.csv`,
      '--out',
      folder,
    );
    const node = await pipeline.start({ model: folder });
    await until('the matcher', async () => (await node.scrape())('linker_active') === 1);
    const alone = await delaysDuring(pipeline, 'alone', () => sleep(15_000));
    const flood = () =>
      pace(
        traffic(Number(values.events), () => 'hot-cookie'),
        Number(values.rate),
        pipeline.send,
      );
    console.table({ alone, 'beside the hot cookie': await delaysDuring(pipeline, 'beside', flood) });
  }),
);
