// Runs the whole service on endless synthetic traffic, with frequent refits and quick expiry, and watches its memory.
// It fails if memory in the last third of the run is more than 15% above that in the middle third.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { simulateStream } from '../dist/evaluation/simulation/simulate.js';
import { pace, redisBytes, withPipeline, withServers } from './stream-support.mjs';

const MOST_GROWTH = 1.15;
const options = {
  minutes: { type: 'string', default: '20' },
  rate: { type: 'string', default: '40' },
  method: { type: 'string', default: 'default' },
};
const { values } = parseArgs({ options });
const durationMs = 60_000 * Number(values.minutes);
const refitEveryMs = Math.min(60_000, Math.round(durationMs / 20));

function* traffic() {
  for (const { event } of simulateStream({ people: 500, endless: true, loginShare: 0.7 })) yield event;
}

async function watch(node, flags) {
  const samples = [];
  for (const end = Date.now() + durationMs; Date.now() < end; await sleep(2000)) {
    const metric = await node.scrape();
    samples.push({
      'pool cookies': metric('pool_cookies'),
      'process MB': metric('process_resident_memory_bytes') / 2 ** 20,
      'main heap MB': metric('nodejs_heap_size_used_bytes') / 2 ** 20,
      'Redis MB': (await redisBytes(flags)) / 2 ** 20,
      refits: metric('refits_total') - metric('refits_total{outcome="too_few_labels"}'),
      'failed refits': metric('refits_total{outcome="failed"}'),
      swaps: metric('model_swaps_total'),
      expired: metric('profiles_removed_total{reason="expiry"}'),
    });
  }
  return samples;
}

/** A refit's memory comes and goes, so a period is described by its lower quartile: what stays. */
function summarise(samples, periods) {
  return Array.from({ length: periods }, (_, period) => {
    const part = samples.slice(
      (period * samples.length) / periods,
      ((period + 1) * samples.length) / periods,
    );
    const sorted = (name) => part.map((sample) => sample[name]).sort((a, b) => a - b);
    const level = (name) =>
      name.endsWith('MB') ? +sorted(name)[part.length >> 2].toFixed(1) : part.at(-1)[name];
    const levels = Object.fromEntries(Object.keys(part[0]).map((name) => [name, level(name)]));
    return {
      'to minute': +(((period + 1) * durationMs) / periods / 60_000).toFixed(1),
      ...levels,
      'peak MB': Math.round(sorted('process MB').at(-1)),
    };
  });
}

await withServers((servers) =>
  withPipeline(
    {
      ...servers,
      method: values.method,
      refitEveryMs,
      profileExpiryDays: (2 * refitEveryMs) / 86_400_000,
    },
    async (pipeline) => {
      const [node, ended] = [await pipeline.start(), new AbortController()];
      const watching = watch(node, pipeline.flags).finally(() => ended.abort());
      const [samples] = await Promise.all([
        watching,
        pace(traffic(), Number(values.rate), pipeline.send, ended.signal),
      ]);
      console.table(summarise(samples, 10));
      const [, middle, last] = summarise(samples, 3);
      const growth = ['process MB', 'main heap MB', 'Redis MB'].map((name) => [
        name,
        last[name] / middle[name],
      ]);
      console.log(
        `Last third against the middle third: ${growth.map(([name, ratio]) => `${name} x${ratio.toFixed(2)}`).join(', ')}`,
      );
      const wasExercised =
        last.refits > middle.refits && last.expired > middle.expired && last['failed refits'] === 0;
      if (!wasExercised) console.log('Refits or expiry did not keep going.');
      if (!wasExercised || growth.some(([, ratio]) => ratio > MOST_GROWTH)) process.exitCode = 1;
    },
  ),
);
