import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { hashUserId } from '../../src/input/events/user-key.js';
import { accuracyOf } from '../../src/evaluation/simulation/accuracy.js';
import { simulate } from '../../src/evaluation/simulation/simulate.js';
import { createEventReader } from '../../src/input/sources/reader.js';
import { runCli, startCli, tempFolder } from '../support/cli.js';
import { waitFor } from '../support/wait.js';

const lines = (text) => text.toString().trimEnd().split('\n');

describe('simulate', () => {
  it('prints events that read back unchanged, but for their logins being hashed', async () => {
    const { stdout } = await runCli(['simulate', '--people', '100', '--seed', '4']);
    const { read } = createEventReader();
    const { events } = simulate({ people: 100, seed: 4 });
    const hashed = events.map((event) => ({ ...event, userKey: event.userKey && hashUserId(event.userKey) }));
    expect(lines(stdout).map(read)).toMatchObject(hashed.map((event) => ({ kind: 'event', event })));
  });

  it('writes a data set whose only logins are the labels of its history', async () => {
    const out = join(tempFolder(), 'new');
    expect((await runCli(['simulate', '--people', '100', '--out', out])).code).toBe(0);
    const rows = (name) =>
      lines(readFileSync(join(out, name)))
        .slice(1)
        .map((line) => line.split(','));
    const events = gunzipSync(readFileSync(join(out, 'events.jsonl.gz'))).toString();
    const splits = new Map(rows('truth.csv').map(([cookieId, , split]) => [cookieId, split]));
    expect(events).not.toContain('userKey');
    expect(new Set(lines(events).map((line) => JSON.parse(line).cookieId))).toEqual(new Set(splits.keys()));
    expect(new Set(rows('labels.csv').map(([cookieId]) => splits.get(cookieId)))).toEqual(
      new Set(['history']),
    );
  });

  it('prints present-day traffic with logins until it is stopped', async () => {
    const started = Date.now();
    const live = startCli(['simulate', '--rate', '2000']);
    await waitFor('400 events', () => lines(live.stdout()).length > 400);
    const events = lines((await live.stop()).stdout)
      .slice(0, 400)
      .map((line) => JSON.parse(line));
    expect(events.filter(({ timestamp }) => Date.parse(timestamp) < started)).toEqual([]);
    expect(events.filter(({ departureDate }) => Date.parse(departureDate) < started)).toEqual([]);
    expect(events.some(({ userKey }) => userKey)).toBe(true);
  });
});

describe('demo', () => {
  it('scores only the pairs with a cookie that training never saw', () => {
    const truth = new Map(Object.entries({ old1: 'p', old2: 'p', new1: 'p', new2: 'q' }));
    const pairs = [
      ['old2', 'old1'],
      ['new1', 'old1'],
      ['new2', 'old1'],
      ['new2', 'new1'],
    ].map(([cookieId, matchedCookieId]) => ({
      cookieId,
      matchedCookieId,
      probability: 1,
      source: 'model' as const,
    }));
    expect(accuracyOf(pairs, truth, new Set(['old1', 'old2']))).toEqual({
      found: 3,
      right: 1,
      truePairs: 2,
      precision: 1 / 3,
      claimed: 1,
      recall: 0.5,
      f1: 0.4,
    });
  });

  it('shows matches and their accuracy, then serves a live feed until it is stopped', async () => {
    const demo = startCli(['demo', '--people', '400', '--serve', '--http-port', '0']);
    const url = await waitFor('the page', () => /review page is at (\S+)/.exec(demo.stdout())?.[1]);
    expect(demo.stdout().match(/^Match at /gm)).toHaveLength(3);
    expect(demo.stdout()).toContain('This data is synthetic');
    const right = (name) => Number(new RegExp(`^${name} +([\\d.]+)%`, 'm').exec(demo.stdout())![1]);
    expect(right('Logins alone')).toBeGreaterThan(right('Cookies'));
    expect(right('tripstitch')).toBeGreaterThan(right('Logins alone'));
    const f1 = Number(/F1 +([\d.]+)%/.exec(demo.stdout())![1]);
    expect(f1).toBeGreaterThan(50);
    expect(f1).toBeLessThan(99);

    const cookies = async () => ((await (await fetch(`${url}/v1/status`)).json()) as any).cookies;
    const before = await cookies();
    await waitFor('a new cookie', async () => (await cookies()) > before);
    expect((await demo.stop()).code).toBe(0);
  });
});
