import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { writeModel } from '../../src/training/folder.js';
import { createClient } from '../../src/api/http/client.js';
import { connectKafka } from '../../src/stream/kafka/connect.js';
import { replayLetters } from '../../src/stream/ingest/dead-letters.js';
import { deadLetterRecord } from '../../src/stream/kafka/records/dead-letter.js';
import { decodeMatch, decodeTraveller } from '../../src/stream/kafka/records/output.js';
import { topicsOf } from '../../src/stream/kafka/topics.js';
import { avroType, createApiClient, type MatchUpdate, subscribeToMatches } from '../../src/index.js';
import { travellerIdsFrom } from '../../src/linking/clustering/travellers.js';
import { matchId } from '../../src/linking/decisions.js';
import { launchChromium, newPage } from '../support/chromium.js';
import { output, ROOT, runCli, startCli, tempFolder } from '../support/cli.js';
import { compacted, connectionSettings, readTopic, eventRecord } from '../support/kafka.js';
import { keysNaming } from '../support/redis.js';
import { startRedis } from '../support/services.js';
import { waitFor } from '../support/wait.js';
import { background, smallModel, visit } from '../support/world.js';

const settings = connectionSettings({ partitions: 2 });
const topics = topicsOf(settings);
const kafka = await connectKafka(settings);
const redis = await startRedis();
afterAll(() => Promise.all([kafka.close(), redis.stop()]));
const model = join(tempFolder(), 'model');
await writeModel(model, await smallModel());

async function startService() {
  const flags = `--prefix ${settings.prefix} --partitions 2 --pool shared --redis-url ${redis.url} --http-port 0 --quiet-ms 100 --enrich --user-key-secret a-secret-for-this-test`;
  const program = startCli(['run', '--model', model, ...flags.split(' ')]);
  const url = await waitFor('the service', () => /"url":"([^"]+)"/.exec(program.stdout())?.[1]);
  await waitFor('readiness', async () => (await fetch(`${url}/readyz`)).ok);
  return { program, url, api: createClient({ apiUrl: url, httpHost: '127.0.0.1', httpPort: 0 }) };
}
let service = await startService();

function send(events) {
  return kafka.send(events.map((event) => eventRecord(topics.events, event)));
}

async function command(...args) {
  const { code, stdout, stderr } = await runCli([...args, '--api-url', service.url]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout;
}

/** Waits for what is published: `explain` may know of a link a moment sooner. */
function linked(cookieId, otherCookieId) {
  return waitFor('a published link', async () => {
    const one = await service.api('cookie', { cookieId });
    const matched = one.matches.some((match) => match.cookieId === otherCookieId);
    return matched && one.travellerId !== undefined && one.travellerId === (await travellerId(otherCookieId));
  });
}

async function travellerId(cookieId) {
  return (await service.api('cookie', { cookieId })).travellerId;
}

async function recordsOf(topic, key) {
  return (await readTopic(kafka, topic)).filter((record) => String(record.key) === key);
}

/** What a subscriber has seen of a pair. A tombstone is null. */
async function pairHistory(cookieId, otherCookieId) {
  return (await recordsOf(topics.matches, matchId(cookieId, otherCookieId))).map(decodeMatch);
}

async function lastMove(cookieId) {
  return (await recordsOf(topics.travellers, cookieId)).map(decodeTraveller).at(-1);
}

/** The stores that would still name a cookie with this text in its id, after compaction. */
async function tracesOf(text) {
  const traces: string[] = [];
  for (const topic of ['profiles', 'shortlists', 'matches', 'travellers', 'control']) {
    for (const [key, { value }] of await compacted(kafka, topics[topic])) {
      if (!key.startsWith('forget:') && (key.includes(text) || value!.includes(text))) traces.push(topic);
    }
  }
  if ((await keysNaming(text, { ...settings, redisUrl: redis.url })).length > 0) traces.push('redis');
  if (JSON.stringify(await service.api('feed', {})).includes(text)) traces.push('feed');
  return traces;
}

function erased(text) {
  return expect.poll(() => tracesOf(text), { timeout: 120_000 }).toEqual([]);
}

async function ingested() {
  await waitFor('ingest to catch up', async () => {
    const done = await kafka.committed(`${settings.prefix}.ingest`, [topics.events]);
    const ends = await kafka.offsets([topics.events], 'end');
    return ends.every((end) =>
      done.some(({ partition, offset }) => partition === end.partition && offset >= end.offset),
    );
  });
}

describe('travellers, as a user of the service sees them', () => {
  const personal = { attributes: { email: 'kim@mail.example', tier: 'gold' } };
  const leaving = [...visit(3, 'leaving-1'), ...visit(3, 'leaving-2')];

  it('gives the cookies of one person one id, and explains why', async () => {
    await send([
      ...background(),
      ...visit(0, 'a1', personal),
      ...visit(0, 'a2'),
      ...visit(1, 'b1'),
      ...leaving,
    ]);
    await linked('a1', 'a2');
    expect(await command('explain', 'a1', 'a2')).toMatch(/^Linked, as traveller t_[^]*before any evidence/);
    expect(await command('lookup', 'a2')).toContain(`${(await lastMove('a1'))!.travellerId} (2 cookies)`);
    expect((await service.api('similar', { cookieId: 'a1' })).travellerId).toBe(await travellerId('a2'));
  });

  it('shows the nearest cookies that are not linked, however hopeless', async () => {
    const { candidates } = await service.api('cookie', { cookieId: 'a1' });
    const scores = candidates.map(({ score }) => score);
    expect(scores).toHaveLength(5);
    expect(scores).toEqual(scores.toSorted((a, b) => b - a));
    expect(candidates.map(({ cookieId }) => cookieId)).not.toContain('a2');
  });

  it('exports what is held, which is without the email', async () => {
    const { cookies } = JSON.parse(
      (await runCli(['export', 'a1', '--include-linked', '--api-url', service.url])).stdout,
    );
    expect(cookies).toMatchObject([
      { cookieId: 'a1', events: 3, matches: [{ cookieId: 'a2' }] },
      { cookieId: 'a2' },
    ]);
    expect(cookies[0].counts.attribute).toEqual([{ value: 'tier=gold', events: 3 }]);
  });

  it('resolves a new cookie in the request, as the manual and the example do', async () => {
    const api = createApiClient({ url: service.url });
    const events = visit(0, 'a-new');
    const answer = await api.resolve({ events });
    expect(answer.travellerId).toBe(await travellerId('a1'));
    expect(answer.trips).toMatchObject([{ destination: 'QAB', cookieId: 'a2' }]);
    expect(await tracesOf('a-new')).toEqual([]);
    await expect(api.cookie({ cookieId: 'a-new' })).rejects.toMatchObject({ code: 'TRIPSTITCH_NOT_FOUND' });

    const input = events.map((event) => JSON.stringify(event)).join('\n');
    const options = { cwd: ROOT, env: { TRIPSTITCH_API_URL: service.url }, input };
    expect(await output(process.execPath, ['examples/personalise.mjs'], options)).toBe(
      'Still thinking of QAB?\n',
    );
    const [, request] = /--json '([^']+)'/.exec(readFileSync(join(ROOT, 'docs/personalise.md'), 'utf8'))!;
    expect(await api.resolve(JSON.parse(request))).toEqual({ travellerId: null, matches: [], trips: [] });
  });

  it('does not resolve a cookie while its consent is withdrawn', async () => {
    await send(visit(0, 'paused', { consent: false, consentRule: 'latest' }));
    const ask = async (fields) =>
      (await service.api('resolve', { events: visit(0, 'paused', fields) })).travellerId;
    await expect.poll(() => ask({}), { timeout: 120_000 }).toBeNull();
    expect(await ask({ consent: true })).toBe(await travellerId('a1'));
  });

  it('tells a subscriber of the link, and puts the traveller on later events', async () => {
    const updates: MatchUpdate[] = [];
    const subscription = await subscribeToMatches((update) => updates.push(update), {
      prefix: settings.prefix,
    });
    await subscription.caughtUp();
    await subscription.stop();
    expect(updates.findLast((update) => update.matchId === matchId('a1', 'a2'))?.type).toBe('match');

    await send(visit(0, 'a2').slice(0, 1));
    await ingested();
    const written = (await recordsOf(topics.enriched, 'a2')).map(({ value }) =>
      avroType('enriched').fromBuffer(value!),
    );
    expect(written.map((event) => event.travellerId)).toEqual([null, null, null, await travellerId('a1')]);
  });

  it('announces a merge under the older id, and undoes it', async () => {
    const [older, newer] = [await travellerId('a1'), await waitFor('an id', () => travellerId('b1'))];
    expect(await command('link', 'b1', 'a1')).toContain(`Linked, as traveller ${older}`);
    expect((await pairHistory('a1', 'b1')).at(-1)).toMatchObject({ type: 'match', source: 'manual' });
    expect(await lastMove('b1')).toMatchObject({
      change: 'merged',
      travellerId: older,
      previousTravellerId: newer,
    });

    expect(await command('unlink', 'a1', 'b1')).toMatch(/^Not linked/);
    expect((await pairHistory('a1', 'b1')).at(-1)).toMatchObject({ type: 'retraction' });
    expect(await lastMove('b1')).toMatchObject({
      change: 'split',
      travellerId: newer,
      previousTravellerId: older,
    });
  });

  it('takes a rejection from the review page', async () => {
    await send([...visit(2, 'twin-1'), ...visit(2, 'twin-2')]);
    await linked('twin-1', 'twin-2');
    const browser = await launchChromium();
    onTestFinished(() => browser.close());
    const page = await newPage(browser);
    await page.goto(`${service.url}/#a=twin-1&b=twin-2`);
    await page.getByRole('button', { name: 'Reject' }).click();
    await page.getByText('Rejected.').waitFor();
    expect((await pairHistory('twin-1', 'twin-2')).at(-1)).toMatchObject({ type: 'retraction' });
  });

  it('forgets a traveller: a retraction, then tombstones, and no trace', async () => {
    await linked('leaving-1', 'leaving-2');
    await service.api('unlink', { cookieId: 'leaving-1', otherCookieId: 'b1' });
    expect(new Set(await tracesOf('leaving')).size).toBeGreaterThanOrEqual(6);
    expect(await command('forget', (await travellerId('leaving-1'))!)).toMatch(/^Forgot 2 cookies/);
    expect(await service.api('search', { id: 'leaving-1' })).toEqual({});
    await erased('leaving');
    expect((await pairHistory('leaving-1', 'leaving-2')).slice(-2)).toMatchObject([
      { type: 'retraction' },
      null,
    ]);
    expect(await lastMove('leaving-2')).toBeNull();
  });

  it('undoes a ruling', async () => {
    await service.api('unlink', { cookieId: 'a1', otherCookieId: 'a2' });
    const undone = await service.api('undo', { cookieId: 'a2', otherCookieId: 'a1' });
    expect(undone).toMatchObject({
      linked: true,
      reason: 'model',
      replaced: { kind: 'unlink', by: '(local)' },
    });
    expect((await pairHistory('a1', 'a2')).at(-1)).toMatchObject({ type: 'match', source: 'model' });
  });

  it('forgets a login, and with it the traveller id that was made from its cookie', async () => {
    const login = 'zoë@mail.example';
    const identify = {
      type: 'identify',
      anonymousId: 'founder',
      userId: login,
      timestamp: '2025-02-01T00:00:00Z',
    };
    await kafka.send([
      { topic: topics.events, key: 'founder', value: Buffer.from(JSON.stringify(identify)) },
    ]);
    await send([...visit(5, 'founder'), ...visit(5, 'companion')]);
    await linked('founder', 'companion');
    const retired = await travellerId('companion');
    expect(retired).toBe(travellerIdsFrom('founder')[0]);
    // This leaves the id as the previous one in the record of a stranger.
    await send(visit(6, 'passer-by'));
    await waitFor('an id', () => travellerId('passer-by'));
    await service.api('link', { cookieId: 'passer-by', otherCookieId: 'companion' });
    await service.api('undo', { cookieId: 'passer-by', otherCookieId: 'companion' });
    const { travellerId: kept, previousTravellerId } = (await lastMove('passer-by'))!;
    const shared = await travellerId('companion');
    expect([shared, previousTravellerId]).toEqual([retired, retired]);

    const place = { topic: topics.events, partition: 0, offset: '0', failedAt: Date.now(), truncated: false };
    const unread = JSON.stringify({ cookieId: 'unread', timestamp: Date.now(), userId: login });
    await kafka.send([
      deadLetterRecord(
        topics.deadLetters,
        { ...place, reason: 'unknown_schema', message: '' },
        Buffer.from(unread),
      ),
    ]);

    expect((await runCli(['forget', login, '--api-url', service.url])).code).toBe(3);
    expect((await service.api('exportPerson', { login })).cookieIds).toEqual(['founder']);
    expect(await command('forget', '--login', login)).toMatch(/^Forgot 1 cookie:\n {2}founder\nLeft out/);
    expect(await travellerId('companion')).toBe(travellerIdsFrom('companion')[0]);
    await erased('founder');
    await erased(retired);
    expect(await tracesOf(login)).toEqual([]);
    expect(await travellerId('passer-by')).toBe(kept);

    expect((await replayLetters(kafka, topics)).replayed).toBe(1);
    await ingested();
    expect(await tracesOf('unread')).toEqual([]);
  });

  it('erases a cookie that withdraws consent, and leaves its companion', async () => {
    await send([...visit(4, 'staying'), ...visit(4, 'refusing')]);
    await linked('staying', 'refusing');
    await send([{ cookieId: 'refusing', timestamp: Date.now(), consent: false }]);
    await erased('refusing');
    expect((await pairHistory('staying', 'refusing')).slice(-2)).toMatchObject([
      { type: 'retraction' },
      null,
    ]);
    expect((await service.api('traveller', { cookieId: 'staying' })).cookieIds).toEqual(['staying']);
  });

  it('drops their redelivered, late and future-dated events', async () => {
    const dated = [Date.UTC(2020, 0), Date.now() + 86_400_000].flatMap((timestamp) =>
      visit(3, 'leaving-1', { timestamp }),
    );
    await send([...leaving, ...dated, ...visit(4, 'refusing', { consent: true })]);
    await ingested();
    expect([...(await tracesOf('leaving')), ...(await tracesOf('refusing'))]).toEqual([]);
  });

  it('keeps ids, rulings and erasures through a restart with Redis lost', async () => {
    const before = await travellerId('a2');
    await send([...visit(7, 'elder'), ...visit(8, 'younger')]);
    const [survivor, merged] = await Promise.all(
      ['elder', 'younger'].map((id) => waitFor('an id', () => travellerId(id))),
    );
    await service.api('link', { cookieId: 'elder', otherCookieId: 'younger' });
    const records = () => Promise.all([service.api('audit', {}), service.api('rulings', {})]);
    const recorded = await records();
    expect(new Set(recorded[0].entries.map(({ action }) => action)).size).toBe(5);
    const { code, stdout } = await service.program.stop();
    expect(code).toBe(0);
    expect(stdout).not.toMatch(/leaving|refusing|twin-/);
    await redis.call('FLUSHALL');
    service = await startService();
    await send([...visit(0, 'a3'), ...visit(2, 'twin-2'), ...leaving]);
    await linked('a2', 'a3');
    await ingested();
    expect(await travellerId('a3')).toBe(before);
    expect(await records()).toEqual(recorded);
    expect((await service.api('traveller', { travellerId: merged })).travellerId).toBe(survivor);
    expect((await service.api('resolve', { events: visit(3, 'leaving-1') })).travellerId).toBeNull();
    expect((await service.api('explain', { cookieId: 'twin-1', otherCookieId: 'twin-2' })).reason).toBe(
      'unlinked',
    );
    expect(await tracesOf('staying')).toContain('redis');
    expect([...(await tracesOf('leaving')), ...(await tracesOf('refusing'))]).toEqual([]);
  });
});
