import { setImmediate as turn } from 'node:timers/promises';
import { Registry } from 'prom-client';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Admission, MOST_WAIT_MS, MOST_WAITING } from '../../src/api/http/admission.js';
import { createApiClient } from '../../src/api/http/typed-client.js';
import { emptyProfile } from '../../src/profiles/profile.js';
import { serve } from '../support/world.js';

// The tests move the clock, so nothing depends on the machine's speed.
let now = 0;
beforeEach(() => void vi.spyOn(performance, 'now').mockImplementation(() => now));
afterEach(() => void vi.restoreAllMocks());

const never = () => new Promise<never>(() => {});
const times = <Item>(count: number, make: (at: number) => Item) =>
  Array.from({ length: count }, (_, at) => make(at));

test('a turn of the event loop starts only as many requests as fit in its slice, and the routes take turns', async () => {
  const admission = new Admission(new Registry());
  const started: string[] = [];
  const ask = (admit, name: string) =>
    admit(async () => {
      await Promise.resolve();
      started.push(name);
      now += 1;
    });
  const [flooded, other] = [admission.lane('a', 32), admission.lane('b', 32)];
  const answers = [...times(20, (at) => ask(flooded, `a${at}`)), ask(other, 'b')];
  await turn();
  expect(started).toEqual(['a0', 'b']);
  // Once other work has kept them waiting, they get as long as it took.
  now += 5;
  await turn();
  expect(started).toHaveLength(7);
  await Promise.all(answers);
  expect(started.slice(2)).toEqual(times(19, (at) => `a${at + 1}`));
});

test('new connections are accepted before requests start, but cannot hold them up for good', async () => {
  const admission = new Admission(new Registry());
  const admit = admission.lane('a', 1);
  await admit(() => 'first');
  let isStarted = false;
  void admit(() => (isStarted = true));
  const startedAfter = async (ms: number) => {
    now += ms;
    admission.noteConnection();
    await turn();
    return isStarted;
  };
  expect([await startedAfter(1), await startedAfter(1), await startedAfter(100)]).toEqual([
    false,
    false,
    true,
  ]);
});

test('while many are late, a fresh request is answered before all of them are refused', async () => {
  const admit = new Admission(new Registry()).lane('a', 1);
  const outcomes: string[] = [];
  const ask = (name: string) => admit(() => outcomes.push(name)).catch(() => outcomes.push('refused'));
  const old = times(100, () => ask('old'));
  now += MOST_WAIT_MS;
  await Promise.all([...old, ask('fresh')]);
  expect(outcomes.filter((outcome) => outcome === 'refused')).toHaveLength(99);
  expect(outcomes.indexOf('fresh')).toBeLessThan(10);
});

test('a request that fails frees its place', async () => {
  const admit = new Admission(new Registry()).lane('a', 1);
  const failing = admit(() => JSON.parse('{'));
  const next = admit(() => 'done');
  await expect(failing).rejects.toThrow(SyntaxError);
  expect(await next).toBe('done');
});

test('a pause of the process refuses no request that had a place', async () => {
  const answer = new Admission(new Registry()).lane('a', 1)(() => 'done');
  now += 10 * MOST_WAIT_MS;
  expect(await answer).toBe('done');
});

test('the number of waiting requests is bounded', async () => {
  const admit = new Admission(new Registry()).lane('a', 1);
  const waiting = Promise.all(times(MOST_WAITING, (at) => admit(() => at)));
  await expect(admit(never)).rejects.toMatchObject({ code: 'TRIPSTITCH_OVERLOADED' });
  expect(await waiting).toHaveLength(MOST_WAITING);
});

test('past its capacity a route sheds load, while probes and other routes answer', async () => {
  let release = () => {};
  const stuck = new Promise<[]>((resolve) => (release = () => resolve([])));
  const candidates = vi.fn<() => typeof stuck>(() => stuck);
  const [none, profiles] = [() => [], ([cookieId]) => [emptyProfile(cookieId)]];
  const status = () => ({ cookies: 7, waiting: 0 });
  const directory = {
    candidates,
    profiles,
    status,
    membership() {},
    pairsOf: none,
    rulings: none,
    lastCandidates: none,
  };
  const { url } = await serve({ directory: directory as never });
  const metrics = async () => (await fetch(`${url}/metrics`)).text();
  const patiently = { timeout: 30_000, interval: 10 };
  const running = times(32, () => fetch(`${url}/v1/cookie?cookieId=a`));
  await vi.waitUntil(() => candidates.mock.calls.length === 32, patiently);
  const client = createApiClient({ url });
  const surplus = fetch(`${url}/v1/cookie?cookieId=b`);
  const failure = client.cookie({ cookieId: 'c' }).catch((error) => error);
  await vi.waitUntil(async () => (await metrics()).includes('http_waiting_requests 2\n'), patiently);
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
  expect(await client.status()).toMatchObject({ cookies: 7 });

  now += MOST_WAIT_MS;
  const { status: code, headers } = await surplus;
  expect([code, headers.get('retry-after')]).toEqual([503, '1']);
  expect(await failure).toMatchObject({ code: 'TRIPSTITCH_OVERLOADED', retryable: true });
  expect(await metrics()).toContain('tripstitch_http_shed_total{route="/v1/cookie"} 2\n');

  release();
  expect((await Promise.all(running)).map((answer) => answer.status)).toEqual(times(32, () => 200));
  expect(candidates).toHaveBeenCalledTimes(32);
  expect((await fetch(`${url}/v1/cookie?cookieId=b`)).status).toBe(200);
});
