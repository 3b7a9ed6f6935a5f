import { expect, onTestFinished, test } from 'vitest';
import { connectKafka } from '../../src/stream/kafka/connect.js';
import { topicSpecs } from '../../src/stream/kafka/topics.js';
import { changeKept, readKept, withKept, writeKept } from '../../src/stream/kept-settings.js';
import { createPipeline } from '../faults/pipeline.js';
import { inspect } from '../faults/verifier.js';
import { createWorkload } from '../faults/workload.js';
import { connectionSettings } from '../support/kafka.js';
import { waitFor } from '../support/wait.js';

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
  const settled = () =>
    pipeline.drained().then(() => waitFor('consistent output', () => inspect(pipeline), 30_000));
  await pipeline.send(events);
  let node = pipeline.start('all', { threshold: 0.55 });
  const threshold = () =>
    waitFor('a model', async () => (await node.ask('/v1/status')).body.model?.threshold);
  const before = await settled();

  const { stdout } = await pipeline.cli('settings', 'set', 'threshold', '0.95', '--dry-run');
  expect(await threshold()).toBe(0.55);
  expect((await pipeline.cli('settings', 'set', 'threshold', '0.95')).code).toBe(0);
  await waitFor('the threshold', async () => (await threshold()) === 0.95);
  const after = await settled();
  const retracted = [...before.pairs.keys()].filter((key) => !after.pairs.has(key)).length;
  const added = after.pairs.size - before.pairs.size + retracted;
  const moved = [...before.ids].filter(([cookieId, id]) => after.ids.get(cookieId) !== id).length;
  expect(Math.min(retracted, moved)).toBeGreaterThan(0);
  expect(stdout).toContain(
    `retract ${retracted} of ${before.pairs.size} links, add ${added}, and give ${moved} of ${before.ids.size} cookies`,
  );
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
