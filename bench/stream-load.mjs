// The backlog that the stream's speed is measured on: reading it, training on it, and working it off.
import { createWriteStream } from 'node:fs';
import { pipeline as pipe } from 'node:stream/promises';
import { readProfiles } from '../dist/batch/read-profiles.js';
import { avroType } from '../dist/stream/kafka/records/avro.js';
import { readEvents } from '../dist/input/files/events.js';
import { readLabels } from '../dist/input/files/labels.js';
import { readModel, writeModel } from '../dist/training/folder.js';
import { trainModel } from '../dist/training/train.js';
import { until } from './stream-support.mjs';

/** As in a whole data set, cookies that first come after this share of the events have no login. */
const LOGIN_SHARE = 0.7;

/** The first `limit` events as plain Avro, with the logins of `labelsPath` put on them. */
export async function readRecords(path, labelsPath, limit, type = avroType('event')) {
  const { labels } = labelsPath ? await readLabels(labelsPath, {}) : { labels: [] };
  const logins = new Map(labels.map(({ cookieId, userKey }) => [cookieId, userKey]));
  const [records, seen] = [[], new Set()];
  for await (const outcomes of readEvents(path)) {
    for (const event of outcomes.flatMap((outcome) => outcome.event ?? [])) {
      const { cookieId } = event;
      if (records.length < LOGIN_SHARE * limit) seen.add(cookieId);
      else if (!seen.has(cookieId)) logins.delete(cookieId);
      records.push({
        cookieId,
        value: type.toBuffer({ ...event, userKey: event.userKey ?? logins.get(cookieId) }),
      });
    }
    if (records.length >= limit) break;
  }
  return records.slice(0, limit);
}

export const send = (pipeline, records) => pipeline.send(records, ({ value }) => value);

async function writeEvents(records, path, type = avroType('event')) {
  // A whole data set is longer than a string may be.
  function* lines() {
    for (const { value } of records) yield `${JSON.stringify(type.fromBuffer(value))}\n`;
  }
  await pipe(lines, createWriteStream(path));
  return path;
}

export async function train(pipeline, records, folder, type) {
  await pipeline.cli('train', await writeEvents(records, `${folder}.jsonl`, type), '--out', folder);
}

/** Trains as the service does, which prefers the views of the model in use. */
export async function refit(records, folder, inUse) {
  const { profiles } = await readProfiles({ events: await writeEvents(records, `${folder}.jsonl`) }, {});
  const viewsInUse = (await readModel(inUse)).pairs?.views;
  await writeModel(folder, await trainModel(profiles, { viewsInUse }));
}

/** Until so many events have been ingested, and their cookies scored and decided. */
export async function workedOff(ingest, matcher, events) {
  const options = { everyMs: 250 };
  await until('ingest', async () => (await ingest.scrape())('ingest_records_total') >= events, options);
  const isScored = (metric) =>
    metric('matcher_lag_records{topic="profiles"}') + metric('waiting_cookies') === 0;
  await until('matching', async () => isScored(await matcher.scrape()), options);
  // Rescoring goes on in the background, so the linker need only be through with what it has now.
  await until('linking', async () => (await matcher.scrape())('linker_pending') < 500);
}

/** Starts a matcher and an ingester, and times them on the `events` that wait in the input. */
export async function timeBacklog(pipeline, model, events, flags = {}) {
  await pipeline.cli('models', 'import', model);
  const matcher = await pipeline.start({ role: 'matcher', publishUnverified: true, ...flags });
  await until('the matcher', async () => (await matcher.scrape())('linker_active') === 1);
  const ingest = await pipeline.start({ role: 'ingest', ...flags });
  const cpuSeconds = async () =>
    [await ingest.scrape(), await matcher.scrape()].map((metric) => metric('process_cpu_seconds_total'));
  const [began, cpuBefore] = [performance.now(), await cpuSeconds()];
  await workedOff(ingest, matcher, events);
  const seconds = (performance.now() - began) / 1000;
  const cpu = (await cpuSeconds()).map((used, at) => used - cpuBefore[at]);
  if ((await ingest.scrape())('dead_letters_total') > 0) throw new Error('some events became dead letters');
  if ((await matcher.scrape())('cookies_scored_total') === 0) throw new Error('no cookie was scored');
  return { ingest, matcher, seconds, cpu };
}
