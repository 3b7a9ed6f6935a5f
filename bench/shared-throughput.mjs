// Ingest and matching of one backlog, with the pool in memory and with it shared, on one Redis Cluster each.
// On a busy machine, go by the processor time.
import { parseArgs } from 'node:util';
import { cpuOf, matched, scrapeAll, startMatchers, withCluster } from './cluster-support.mjs';
import { readRecords, send } from './stream-load.mjs';
import { until, withPipeline, withServers } from './stream-support.mjs';

const options = {
  labels: { type: 'string' },
  model: { type: 'string' },
  events: { type: 'string', default: '2000000' },
  matchers: { type: 'string', default: '2' },
  pools: { type: 'string', default: 'memory,shared' },
};
const { values, positionals } = parseArgs({ options, allowPositionals: true });
if (positionals.length !== 1 || !values.model) {
  console.error(
    'usage: node bench/shared-throughput.mjs EVENTS --model DIR [--labels CSV] [--events N] [--matchers N]',
  );
  process.exit(2);
}

async function measure(pipeline, info, events) {
  const { nodes } = await startMatchers(pipeline, Number(values.matchers), { model: values.model });
  const ingest = await pipeline.start({ role: 'ingest' });
  const [began, before] = [performance.now(), await cpuOf([ingest, ...nodes], info)];
  await until('ingest', async () => (await ingest.scrape())('ingest_records_total') >= events, {
    everyMs: 250,
  });
  // Rescoring goes on in the background, so the linkers need only be through with what they have now.
  await matched(pipeline, nodes, 500 * nodes.length);
  const [seconds, after] = [(performance.now() - began) / 1000, await cpuOf([ingest, ...nodes], info)];
  const metrics = await scrapeAll(nodes);
  const cookies = metrics[0]('pool_cookies');
  return {
    cookies,
    scorings: metrics.reduce((sum, metric) => sum + metric('cookies_scored_total'), 0),
    'events/s': Math.round(events / seconds),
    'CPU µs an event': Math.round((1e6 * (after.node + after.redis - before.node - before.redis)) / events),
    'of it in Redis': Math.round((1e6 * (after.redis - before.redis)) / events),
    'matcher MB': metrics
      .map((metric) => Math.round(metric('process_resident_memory_bytes') / 1e6))
      .join(' '),
    'Redis bytes a cookie': Math.round((await info('used_memory')) / cookies),
  };
}

await withServers(async (servers, folder) => {
  const records = await readRecords(positionals[0], values.labels, Number(values.events));
  const inputTopics = await withPipeline(servers, (pipeline) =>
    send(pipeline, records).then(() => pipeline.topics.events),
  );
  const rows = {};
  for (const pool of values.pools.split(',')) {
    rows[pool] = await withCluster(folder, (cluster, info) =>
      withPipeline({ ...servers, ...cluster, inputTopics, pool }, (pipeline) =>
        measure(pipeline, info, records.length),
      ),
    );
  }
  console.table(rows);
  if (rows.memory && rows.shared) {
    const ratio = (column) => (rows.shared[column] / rows.memory[column]).toFixed(2);
    console.log(
      `shared: ${ratio('events/s')} of the rate, and ${ratio('CPU µs an event')} times the processor time`,
    );
  }
});
