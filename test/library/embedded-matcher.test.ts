import { describe, expect, it } from 'vitest';
import { EmbeddedMatcher } from '../../src/library/embedded-matcher.js';
import { Feed, FEED_LENGTH } from '../../src/engine/feed.js';
import { hashUserId } from '../../src/input/events/user-key.js';
import { background, createWorld, visit } from '../support/world.js';

const { model, matcher } = await createWorld();

function settleWith(events, arrivedAt?) {
  for (const event of events) matcher.add(event, arrivedAt);
  return matcher.settle();
}

describe('the embedded matcher', () => {
  it('reports a match once, under the older traveller id', () => {
    const [{ travellerId }] = settleWith(visit(0, 'a1')).memberships;
    expect(settleWith(visit(0, 'a2').map((event) => JSON.stringify(event)))).toMatchObject({
      matches: [{ cookieId: 'a2', matchedCookieId: 'a1', source: 'model' }],
      memberships: [{ cookieId: 'a2', travellerId }],
    });
    expect(matcher.settle()).toEqual({ matches: [], retractions: [], memberships: [], removed: [] });
  });

  it('reports bad records and placeholders without holding them', () => {
    const before = matcher.size;
    expect(matcher.add('{"cookieId":')).toMatchObject({ kind: 'refused', reason: 'invalid_json' });
    expect(matcher.add(visit(1, 'undefined')[0])).toMatchObject({ kind: 'set_aside' });
    expect(matcher.size).toBe(before);
  });

  it('erases a cookie that withdraws consent, and drops its later events', () => {
    settleWith([...visit(2, 'c1'), ...visit(2, 'c2')]);
    expect(settleWith([{ cookieId: 'c2', timestamp: Date.UTC(2025, 1), consent: false }])).toMatchObject({
      retractions: [{ cookieId: 'c2', matchedCookieId: 'c1' }],
      removed: ['c2'],
    });
    expect(matcher.add(visit(2, 'c2')[0])).toEqual({ kind: 'erased' });
    expect(matcher.profile('c2')).toBeUndefined();
    expect(matcher.explain('c1', 'c2')).toBeUndefined();
  });

  it('keeps a ruling as more evidence comes', () => {
    settleWith([...visit(3, 'd1'), ...visit(3, 'd2')]);
    matcher.rule({ kind: 'unlink', cookieId: 'd1', otherCookieId: 'd2' });
    expect(settleWith([...visit(3, 'd1'), ...visit(3, 'd2')]).retractions).toHaveLength(1);
    expect(matcher.verdict('d2', 'd1')).toMatchObject({ kind: 'apart', reason: 'unlinked' });
    expect(() => matcher.rule({ kind: 'link', cookieId: 'd1', otherCookieId: 'nobody' })).toThrow(
      'both held',
    );
  });

  it('lists rulings with their authors, and undoes them', () => {
    const ruling = { kind: 'link', cookieId: 'd2', otherCookieId: 'd1', by: 'ana', at: 7 } as const;
    expect(matcher.rule(ruling)).toMatchObject({ kind: 'unlink', at: expect.any(Number) });
    expect(matcher.rulings()).toEqual([ruling]);
    expect(matcher.settle().matches).toMatchObject([{ source: 'manual' }]);
    expect([matcher.undo('d1', 'd2'), matcher.undo('d1', 'd2')]).toEqual([ruling, undefined]);
    expect(matcher.settle().matches).toMatchObject([{ source: 'model' }]);
  });

  it('expires by the last arrival, and lets an expired cookie come back', async () => {
    const small = await EmbeddedMatcher.create(model);
    small.add(visit(4, 'busy')[0], 1000);
    small.add(visit(5, 'idle')[0], 2000);
    small.add(visit(4, 'busy')[0], 3000);
    small.settle();
    small.expire(2500);
    expect(small.settle().removed).toEqual(['idle']);
    expect(small.add(visit(5, 'idle')[0]).kind).toBe('event');
  });

  it('links by a model that had no logins only on request, and says what it needs', async () => {
    const linked = async (settings) => {
      const own = await EmbeddedMatcher.create({ ...model, verified: false }, settings);
      const logins = [...visit(6, 'in-1', { userKey: 'kim' }), ...visit(7, 'in-2', { userKey: 'kim' })];
      for (const event of [...background(), ...logins, ...visit(8, 'e1'), ...visit(8, 'e2')]) own.add(event);
      const bases = new Set(own.settle().matches.map(({ basis }) => basis));
      const { matches } = await own.resolve(visit(8, 'e3'), { minProbability: 0.5 });
      return { bases: [...bases].sort(), resolved: matches.length, warning: own.warning };
    };
    expect(await linked({ threshold: 0.3 })).toEqual({
      bases: ['login'],
      resolved: 0,
      warning: expect.stringMatching(/20 people.*--publish-unverified/),
    });
    expect(await linked({ publishUnverified: true })).toEqual({ bases: ['behaviour', 'login'], resolved: 2 });
  });

  it('hashes logins with a secret of its own, unless it is given one', async () => {
    const keyOf = async (settings) => {
      const own = await EmbeddedMatcher.create(model, settings);
      own.add(visit(9, 'f1', { userKey: 'kim' })[0]);
      expect(own.cookiesOfLogin('kim')).toEqual(['f1']);
      return [...own.profile('f1')!.bags.login!.keys()].join();
    };
    const given = { userKeySecret: 'a-secret-for-this-test' };
    const keys = await Promise.all([{}, {}, given, given].map(keyOf));
    expect(new Set([...keys, hashUserId('kim')]).size).toBe(4);
  });

  it('takes a batch of calls, as a file and the stream do', () => {
    const page = (anonymousId) => ({ type: 'page', anonymousId, timestamp: '2025-02-01T00:00:00Z' });
    expect(
      matcher.add({ batch: [page('g1'), page('g2'), { type: 'page', anonymousId: 'g3' }] }),
    ).toMatchObject({
      kind: 'batch',
      outcomes: [{ kind: 'event' }, { kind: 'event' }, { kind: 'refused' }],
    });
    expect(matcher.profile('g2')!.events).toBe(1);
  });

  it('validates its settings', async () => {
    await expect(EmbeddedMatcher.create(model, { threshold: 2 })).rejects.toThrow('--threshold');
  });
});

it('the feed keeps only the newest decisions', () => {
  const feed = new Feed();
  for (let at = 0; at < 150; at++) {
    const pair = { cookieId: `c${at}`, matchedCookieId: 'x', probability: 1, source: 'login' as const };
    feed.add({ matches: [pair], retractions: [], removed: [] }, at);
  }
  expect(feed.recent()).toHaveLength(FEED_LENGTH);
  expect(feed.recent()[0].cookieId).toBe('c149');
});
