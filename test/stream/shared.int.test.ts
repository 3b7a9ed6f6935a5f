import { serialize } from 'node:v8';
import { expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../src/api/http/client.js';
import { withCurrent, withModel } from '../../src/stream/catalogue.js';
import { profileTombstone } from '../../src/stream/kafka/records/profile.js';
import { decodeMatch } from '../../src/stream/kafka/records/output.js';
import { connectRedis } from '../../src/stream/redis/connect.js';
import { ModelStore } from '../../src/stream/redis/model-store.js';
import { createPipeline, type Node } from '../faults/pipeline.js';
import { expectSame, inspect } from '../faults/verifier.js';
import { createWorkload } from '../faults/workload.js';
import { compacted } from '../support/kafka.js';
import { waitFor } from '../support/wait.js';

const httpToken = 'shared-by-the-matchers';
const httpTokens = 'kim:read+review:the-secret-of-kim';

const clientOf = async (node: Node, token = httpToken) =>
  createClient({ apiUrl: await node.url(), httpHost: '', httpPort: 0, httpToken: token });

test('three matchers hold a third each, and answer as one, through a new model, an expiry and a loss', async () => {
  const workload = await createWorkload(7, 150);
  const pipeline = await createPipeline({
    pool: 'shared',
    partitions: 6,
    httpToken,
    httpTokens,
    outputFormat: 'json',
  });
  const { kafka, topics, settings } = pipeline;
  const redis = await connectRedis(settings);
  onTestFinished(() => redis.disconnect());
  const promote = (model) =>
    new ModelStore(redis, settings.prefix).update(
      (all) => withCurrent(withModel(all, model, ''), model.version),
      { model },
    );
  const settled = async () => {
    await pipeline.drained();
    return waitFor(
      'the result of a batch run',
      async () => {
        const outcome = await inspect(pipeline);
        expectSame(outcome, workload.unruled);
        return outcome;
      },
      30_000,
    );
  };
  await promote(workload.model);
  await pipeline.send(workload.events);
  pipeline.start('ingest');
  const nodes = [1, 2, 3].map(() => pipeline.start('matcher'));
  await pipeline.sharedOut();
  const before = await settled();

  const { size } = workload.unruled.profiles;
  const held = await Promise.all(nodes.map((node) => node.metric('pool_cookies')));
  expect([held.reduce((a, b) => a + b), Math.max(...held) < 0.45 * size]).toEqual([size, true]);
  const events = [...(await compacted(kafka, topics.matches)).values()].map((record) => decodeMatch(record)!);
  const modelled = events.filter(({ type, source }) => type === 'match' && source === 'model');
  expect(modelled.filter(({ evidence }) => evidence.length === 0)).toEqual([]);

  const { cookieId, matchedCookieId } = modelled.toSorted((a, b) => b.probability - a.probability)[0];
  const visit = workload.events.flatMap((event) =>
    event.cookieId === cookieId ? { ...event, cookieId: 'new', userKey: undefined } : [],
  );
  const answers = [];
  for (const node of nodes) {
    const api = await clientOf(node);
    answers.push({
      cookies: (await api('status', {})).cookies,
      traveller: (await api('traveller', { cookieId })).cookieIds,
      resolved: (await api('resolve', { events: visit, minProbability: 0.5 })).travellerId,
      evidence: (await api('explain', { cookieId, otherCookieId: matchedCookieId })).evidence.length > 0,
    });
  }
  const traveller = expect.arrayContaining([cookieId, matchedCookieId]);
  expect(answers).toEqual(
    Array(3).fill({ cookies: size, traveller, resolved: before.ids.get(cookieId), evidence: true }),
  );

  // A request that is passed on keeps its caller, and a call between matchers takes every scope.
  const linker = await pipeline.linker();
  const [other, last] = nodes.filter((node) => node !== linker);
  const asKim = await clientOf(other, 'the-secret-of-kim');
  await expect(asKim('forget', { cookieId })).rejects.toThrow('needs the privacy scope');
  const call = async (token: string, partitions: number[]) => {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/octet-stream' };
    const body = serialize({ partitions, call: 'stored', args: [[cookieId]] });
    return (await fetch(`${await other.url()}/peer/2`, { method: 'POST', headers, body })).status;
  };
  expect([
    await call('wrong', []),
    await call('the-secret-of-kim', []),
    await call(httpToken, [0, 1, 2]),
  ]).toEqual([401, 403, 503]);

  await promote({ ...workload.model, version: 'second' });
  await Promise.all(nodes.map((node) => node.until('model_info{version="second"')));
  expect((await settled()).records).toBe(before.records);

  // Until its partitions have moved, nothing is answered or published from the rest of the pool.
  await last.stop('SIGKILL');
  const api = await clientOf(other);
  await expect(api('resolve', { events: visit })).rejects.toMatchObject({ code: 'TRIPSTITCH_NOT_READY' });
  await pipeline.sharedOut();
  const after = await settled();
  expect([after.ids, after.records, await pipeline.linker()]).toEqual([before.ids, before.records, linker]);

  await asKim('unlink', { cookieId, otherCookieId: matchedCookieId, force: true });
  expect((await api('rulings', {})).rulings).toMatchObject([{ by: 'kim' }]);

  const expired = [...new Set(modelled.slice(0, 6).map((pair) => pair.cookieId))];
  await kafka.send(expired.map((id) => profileTombstone(topics.profiles, id, Infinity)));
  await waitFor('no topic to name an expired cookie', async () => {
    const all = await Promise.all(
      [topics.shortlists, topics.matches, topics.travellers].map((topic) => compacted(kafka, topic)),
    );
    const text = all.flatMap((records) => [...records.values()].map(({ value }) => String(value))).join('\n');
    return expired.every((id) => !text.includes(`"${id}"`));
  });
});

test('a matcher that the others could not call does not start', async () => {
  const pipeline = await createPipeline({ pool: 'shared', httpTokens });
  const { code, stdout, stderr } = await pipeline.cli('run', '--role', 'matcher');
  expect([code, stdout + stderr]).toEqual([
    1,
    expect.stringContaining('give them all the same TRIPSTITCH_HTTP_TOKEN'),
  ]);
});
