import { expect, onTestFinished, test } from 'vitest';
import { connectKafka } from '../../src/stream/kafka/connect.js';
import { topicSpecs } from '../../src/stream/kafka/topics.js';
import { changeKept, readKept, withKept, writeKept } from '../../src/stream/kept-settings.js';
import { writeModel } from '../../src/training/folder.js';
import { createPipeline, type Pipeline } from '../faults/pipeline.js';
import { inspect, type Outcome } from '../faults/verifier.js';
import { createWorkload } from '../faults/workload.js';
import { tempFolder } from '../support/cli.js';
import { connectionSettings } from '../support/kafka.js';
import { freePort, HOST } from '../support/services.js';
import { waitFor } from '../support/wait.js';

const settled = (pipeline: Pipeline) =>
  pipeline.drained().then(() => waitFor('consistent output', () => inspect(pipeline), 30_000));

/** In the words of a dry run. It must not be empty. */
function difference(before: Outcome, after: Outcome) {
  const retracted = [...before.pairs.keys()].filter((key) => !after.pairs.has(key)).length;
  const added = after.pairs.size - before.pairs.size + retracted;
  const moved = [...before.ids].filter(([cookieId, id]) => after.ids.get(cookieId) !== id).length;
  expect(Math.min(retracted, moved)).toBeGreaterThan(0);
  return `retract ${retracted} of ${before.pairs.size} links, add ${added}, and give ${moved} of ${before.ids.size} cookies`;
}

test('a flag is kept, and a restart with the same flag does not undo a later change', async () => {
  const all = connectionSettings();
  const kafka = await connectKafka(all);
  onTestFinished(() => kafka.close());
  await kafka.ensureTopics(topicSpecs(all).filter(({ topic }) => topic.endsWith('.control')));
  const start = (given: object, owned = ['threshold', 'tidyIds']) =>
    withKept(kafka, { all: { ...all, ...given }, given, owned }, () => {});

  await writeKept(kafka, all, { placeholderIds: ['guest'] });
  await Promise.all([start({ precision: 0.9 }), start({ tidyIds: true })]);
  expect(await start({})).toMatchObject({ precision: 0.9, tidyIds: true, placeholderIds: ['guest'] });
  expect(await start({ threshold: 0.3 }, [])).toMatchObject({ threshold: 0.3, precision: undefined });
  expect(await readKept(kafka, all)).toEqual({ precision: 0.9, tidyIds: true, placeholderIds: ['guest'] });

  await changeKept(kafka, all, { name: 'threshold', values: { threshold: 0.7 }, by: 'ana' });
  await changeKept(kafka, all, { name: 'tidyIds', values: {}, by: 'ana' });
  expect(await start({ precision: 0.9, tidyIds: true })).toMatchObject({
    threshold: 0.7,
    precision: undefined,
    tidyIds: false,
  });
  expect(await start({ precision: 0.8 })).toMatchObject({ threshold: undefined, precision: 0.8 });
  expect(await readKept(kafka, all)).toEqual({ precision: 0.8, placeholderIds: ['guest'] });
});

test('a threshold changes live, just as its dry run said, is on record, and outlasts a restart', async () => {
  const { events, modelFolder } = await createWorkload(7, 150);
  const pipeline = await createPipeline({ model: modelFolder });
  await pipeline.send(events);
  let node = pipeline.start('all', { threshold: 0.55 });
  const threshold = () =>
    waitFor('a model', async () => (await node.ask('/v1/status')).body.model?.threshold);
  const before = await settled(pipeline);

  const { stdout } = await pipeline.cli('settings', 'set', 'threshold', '0.95', '--dry-run');
  expect(await threshold()).toBe(0.55);
  expect((await pipeline.cli('settings', 'set', 'threshold', '0.95')).code).toBe(0);
  await waitFor('the threshold', async () => (await threshold()) === 0.95);
  expect(stdout).toContain(difference(before, await settled(pipeline)));
  expect((await node.ask('/v1/audit')).body.entries).toMatchObject([
    { action: 'set', detail: 'from --threshold 0.55 to --threshold 0.95' },
  ]);

  await node.stop();
  node = pipeline.start('all');
  expect(await threshold()).toBe(0.95);
  expect(node.stdout()).toContain('Settings kept from earlier runs: --threshold 0.95');
  await pipeline.cli('settings', 'unset', 'precision');
  await waitFor('the default', async () => (await threshold()) < 0.95);
  expect(await node.metric('dead_letters_total')).toBe(0);
});

test('an import is measured here and refused if worse, has a dry run, and is on record', async () => {
  const { events, model, modelFolder } = await createWorkload(7, 150);
  const pipeline = await createPipeline();
  const models = (...args: string[]) => pipeline.cli('models', ...args);
  expect((await models('import', modelFolder)).stdout).toContain('not measured');
  await pipeline.send(events);
  pipeline.start('ingest');
  const matcher = pipeline.start('matcher');
  const before = await settled(pipeline);

  // It claims much, as a model from another site may, and links next to nothing here.
  const boastful = tempFolder();
  const quality = { precision: 0.99, recall: 0.99, f1: 0.99, averagePrecision: 0.99 };
  await writeModel(boastful, { ...model, version: 'boastful', threshold: 0.999, quality });
  const [refused, dry] = await Promise.all([
    models('import', boastful),
    models('import', boastful, '--dry-run'),
  ]);
  expect(refused).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: boastful is worse.*--force/),
  });
  expect((await models()).stdout).not.toContain('boastful');

  await models('import', boastful, '--force');
  await matcher.until('model_info{version="boastful"');
  await matcher.until('cookies_scored_total{reason="model"}');
  expect(dry.stdout).toContain(difference(before, await settled(pipeline)));
  const [imported, first] = JSON.parse((await models('list', '--json')).stdout).models;
  expect(imported.quality.f1).toBeLessThan(first.quality.f1);
  expect(imported.measuredAt).toBe(first.measuredAt);

  // With Kafka out of reach, a bad model can still be taken back.
  const nowhere = `${HOST}:${await freePort()}`;
  expect(await models('rollback', '--kafka-brokers', nowhere)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('not in the audit record'),
  });
  expect((await models('measure')).stdout).toMatch(new RegExp(`^${model.version} +pinned.*%`, 'm'));
  expect((await matcher.ask('/v1/audit')).body.entries).toMatchObject([
    { action: 'import', detail: expect.stringMatching(`^from ${model.version} to boastful; F1 .*--force`) },
    { action: 'import', detail: expect.stringMatching(`^from none to ${model.version}`) },
  ]);
});
