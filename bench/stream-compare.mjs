// This build against another, end to end: in turns, each ingests and matches the same backlog.
// On a busy machine, go by the processor time.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import avro from 'avsc';
import { readRecords, send, timeBacklog, train } from './stream-load.mjs';
import { withPipeline, withServers } from './stream-support.mjs';

const TRAINING_EVENTS = 25_000;

const options = {
  labels: { type: 'string' },
  against: { type: 'string' },
  events: { type: 'string', default: '150000' },
  rounds: { type: 'string', default: '3' },
};
const { values, positionals } = parseArgs({ options, allowPositionals: true });
if (positionals.length !== 1 || !values.against) {
  console.error(
    'usage: node bench/stream-compare.mjs EVENTS --against CHECKOUT [--labels CSV] [--events N] [--rounds N]',
  );
  process.exit(2);
}

const CLIS = { other: resolve(values.against, 'dist/cli/main.js'), this: undefined };
const median = (numbers) => {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
};

await withServers(async (servers, folder) => {
  // The other build's schema and model, since the newer of two builds can read those of the older.
  const type = avro.Type.forSchema(
    JSON.parse(readFileSync(join(values.against, 'schemas/event.avsc'), 'utf8')),
  );
  const records = await readRecords(positionals[0], values.labels, Number(values.events), type);
  const model = join(folder, 'model');
  const prepare = async (pipeline) => {
    await train(pipeline, records.slice(0, TRAINING_EVENTS), model, type);
    await send(pipeline, records);
    return pipeline.topics.events;
  };
  const inputTopics = await withPipeline(servers, prepare, CLIS.other);
  const rows = [];
  for (let round = 1; round <= Number(values.rounds); round++) {
    for (const build of round % 2 ? ['other', 'this'] : ['this', 'other']) {
      // With the default quiet period, a run this short would mostly wait.
      const time = (pipeline) => timeBacklog(pipeline, model, records.length, { quietMs: 1000 });
      const { seconds, cpu } = await withPipeline({ ...servers, inputTopics }, time, CLIS[build]);
      const [ingest, matcher] = cpu.map((used) => Math.round((1e6 * used) / records.length));
      const rate = Math.round(records.length / seconds);
      rows.push({ build, 'events/s': rate, 'CPU µs an event': ingest + matcher, ingest, matcher });
    }
  }
  console.table(rows);
  for (const column of ['events/s', 'CPU µs an event']) {
    const of = (build) => median(rows.filter((row) => row.build === build).map((row) => row[column]));
    console.log(
      `${column}: ${of('this')} against ${of('other')}, or ${(of('this') / of('other')).toFixed(2)} times`,
    );
  }
});
