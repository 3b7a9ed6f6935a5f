import { describe, expect, it } from 'vitest';
import { lookUpCookie } from '../../src/api/lookup.js';
import { caller, openApi } from './call.js';
import { createWorld, overriding, serve, visit } from '../support/world.js';

const world = await createWorld();
const { url } = await serve({ directory: world.directory });
const call = caller(url);

function pair(cookieId, otherCookieId) {
  return { cookieId, otherCookieId };
}

it('serves its OpenAPI file, and every path in it', async () => {
  expect(await (await fetch(`${url}/openapi.json`)).json()).toEqual(openApi);
  for (const [path, methods] of Object.entries<object>(openApi.paths)) {
    const { status } = await fetch(url + path, { method: Object.keys(methods)[0] });
    expect(`${path} ${status}`).toMatch(/ [24]00$/);
  }
});

describe('looking up', () => {
  world.add([...visit(0, 'a1'), ...visit(0, 'a2'), ...visit(1, 'b1')]);

  it('shows a cookie with its trips and matches', async () => {
    expect(await call('cookie', { cookieId: 'a1' })).toMatchObject({
      events: 3,
      logins: 0,
      cities: [{ value: 'Town A', events: 3 }],
      trips: [{ origin: 'QAA', destination: 'QAB', departureDate: '2025-03-01', passengers: 2, events: 3 }],
      matches: [{ cookieId: 'a2', source: 'model' }],
    });
  });

  it('takes the candidates from the last scoring, unless that has too few unlinked ones', async () => {
    const last = ['a2', 'x', 'y'].map((cookieId) => ({ cookieId, score: 0.01 }));
    const directory = overriding(world.directory, { lastCandidates: () => last });
    expect((await lookUpCookie(directory, 'a1', 0, 2)).candidates).toEqual(last.slice(1));
    expect(await lookUpCookie(directory, 'a1', 0, 3)).toEqual(
      await lookUpCookie(world.directory, 'a1', 0, 3),
    );
  });

  it('finds a traveller by either kind of id', async () => {
    const traveller = await call('traveller', { cookieId: 'a2' });
    expect(traveller).toMatchObject({ cookieIds: ['a1', 'a2'], events: 6 });
    expect(await call('traveller', { travellerId: traveller.travellerId })).toEqual(traveller);
    expect(await call('search', { id: traveller.travellerId })).toEqual({ traveller });
    expect(await call('search', { id: 'a1' })).toMatchObject({ cookie: { cookieId: 'a1' }, traveller });
    expect(await call('search', { id: 'nobody' })).toEqual({});
  });

  it('shows a cookie that is still waiting, and one known only by its login', async () => {
    world.matcher.add({
      type: 'identify',
      anonymousId: 'signed-in',
      userId: 'someone',
      timestamp: '2025-02-01',
    });
    expect(await call('status')).toMatchObject({ waiting: 1, synthetic: true, model: { verified: true } });
    expect((await call('search', { id: 'signed-in' })).cookie).toMatchObject({
      events: 0,
      logins: 1,
      trips: [],
    });
    expect((await call('traveller', { cookieId: 'signed-in' }, 404)).message).toContain(
      'waits to be matched',
    );
    world.matcher.settle();
    expect((await call('export', { cookieId: 'signed-in' })).cookies).toHaveLength(1);
  });

  it('explains a link with evidence that adds up to its score', async () => {
    const { linked, reason, baseline, evidence, score } = await call('explain', pair('a1', 'a2'));
    expect({ linked, reason }).toEqual({ linked: true, reason: 'model' });
    const logOdds = evidence.reduce((sum, { contribution }) => sum + contribution, baseline);
    expect(1 / (1 + Math.exp(-logOdds))).toBeCloseTo(score, 3);
  });

  it('explains why strangers are apart', async () => {
    const answer = await call('explain', pair('a1', 'b1'));
    expect(answer.reason).toMatch(/^(not_a_candidate|low_probability)$/);
    expect(answer.score).toBeLessThan(0.1);
  });

  it('ranks first the traveller who made the same searches', async () => {
    world.add([...visit(2, 'c1', { userKey: 'first' }), ...visit(2, 'c2', { userKey: 'second' })]);
    const { similar } = await call('similar', { cookieId: 'c1', limit: 3 });
    const { travellerId } = await call('cookie', { cookieId: 'c2' });
    expect(similar[0]).toMatchObject({ travellerId, cookies: 1, destinations: ['QCB'] });
    expect(similar[0].similarity).toBeCloseTo(1, 1);
    expect((await call('similar', { cookieId: [...world.truth.keys()][5], limit: 3 })).similar).toHaveLength(
      3,
    );
  });

  it.each(['..', 'a/b?c=d&e#f', '100% + more', '<b>"x"</b>', 'クッキー🍪', '__proto__', '12345'])(
    'takes %s as a cookie id',
    async (cookieId) => {
      world.add(visit(3, cookieId));
      expect((await call('cookie', { cookieId })).cookieId).toBe(cookieId);
      expect(await call('forget', { cookieId })).toMatchObject({ cookieIds: [cookieId], held: 1 });
    },
  );
});

describe('rulings', () => {
  it('links strangers, unlinks them again, and shows each in the feed', async () => {
    world.add([...visit(4, 'e1'), ...visit(5, 'f1')]);
    expect(await call('link', pair('e1', 'f1'))).toMatchObject({ linked: true, reason: 'manual' });
    const decisions = async () => (await call('feed')).decisions.filter(({ cookieId }) => cookieId === 'f1');
    expect(await decisions()).toMatchObject([{ type: 'match', matchedCookieId: 'e1', source: 'manual' }]);
    expect(await call('unlink', pair('f1', 'e1'))).toMatchObject({ linked: false, reason: 'unlinked' });
    expect(await decisions()).toMatchObject([{ type: 'retraction', matchedCookieId: 'e1' }]);
  });

  it('marks a ruling wherever its pair appears, with its author and time', async () => {
    world.add([...visit(14, 'o1'), ...visit(14, 'o2')]);
    const before = Date.now();
    const { ruling, replaced } = await call('link', pair('o1', 'o2'));
    expect([ruling.kind, ruling.by, replaced]).toEqual(['link', '(local)', undefined]);
    expect(Date.parse(ruling.at)).toBeGreaterThanOrEqual(before);
    const [exported] = (await call('export', { cookieId: 'o2' })).cookies;
    const cookie = await call('cookie', { cookieId: 'o2' });
    for (const place of [
      await call('explain', pair('o2', 'o1')),
      (await call('feed')).decisions[0],
      (await call('lookup', { cookieId: 'o2' })).linked[0],
      cookie.matches[0],
      exported.matches[0],
      exported.candidates[0],
    ])
      expect(place.ruling).toEqual(ruling);
    expect([cookie.rulings, exported.corrections].flat()).toEqual(
      [0, 1].map(() => ({ cookieId: 'o1', ...ruling })),
    );
  });

  it('says what a ruling replaces, lists it, and undoes it', async () => {
    const { ruling, replaced } = await call('unlink', pair('o2', 'o1'));
    expect([ruling.kind, replaced.kind]).toEqual(['unlink', 'link']);
    expect((await call('cookie', { cookieId: 'o1' })).candidates[0]).toMatchObject({
      cookieId: 'o2',
      ruling,
    });
    const whole = await call('cookie', { cookieId: 'o1' });
    for (const count of [0, 1]) {
      const fewer = await call('cookie', { cookieId: 'o1', candidates: count });
      expect(fewer).toEqual({ ...whole, candidates: whole.candidates.slice(0, count) });
    }
    const listed = { ...pair('o2', 'o1'), ...ruling };
    expect(await call('rulings', { limit: 1 })).toEqual({ total: 2, rulings: [listed] });
    expect((await call('rulings', { offset: 1 })).rulings).toMatchObject([pair('f1', 'e1')]);
    expect((await call('rulings', { cookieId: 'o1' })).rulings).toEqual([listed]);

    const undone = await call('undo', pair('o1', 'o2'));
    expect(undone).toMatchObject({ linked: true, reason: 'model', replaced: ruling });
    expect(undone.ruling).toBeUndefined();
    expect((await call('rulings', { cookieId: 'o1' })).total).toBe(0);
    await call('undo', pair('o1', 'o2'), 404);
  });

  it('parts strangers again when their link is undone', async () => {
    await call('link', pair('o1', 'f1'));
    expect((await call('undo', pair('o1', 'f1'))).linked).toBe(false);
    expect((await call('traveller', { cookieId: 'o1' })).cookieIds).toEqual(['o1', 'o2']);
  });

  it('moves an anonymous cookie from one login to another', async () => {
    world.add([
      ...visit(12, 'm1', { userKey: 'm' }),
      ...visit(12, 'stray'),
      ...visit(13, 'n1', { userKey: 'n' }),
    ]);
    expect((await call('explain', pair('stray', 'n1'))).reason).toBe('different_logins');
    expect((await call('link', pair('stray', 'n1'))).linked).toBe(true);
    expect((await call('traveller', { cookieId: 'm1' })).cookieIds).toEqual(['m1']);
  });

  it('says what a ruling would override, and records it only by force', async () => {
    world.add([...visit(21, 'ra'), ...visit(22, 'rb'), ...visit(23, 'rc')]);
    for (const [a, b] of [
      ['ra', 'rb'],
      ['rb', 'rc'],
    ])
      expect((await call('link', pair(a, b))).overrides).toEqual([]);
    expect((await call('unlink', pair('ra', 'rc'), 409)).message).toContain(
      '"rc" and "rb", which were confirmed',
    );
    expect((await call('explain', pair('ra', 'rc'))).linked).toBe(true);
    expect((await call('unlink', { ...pair('ra', 'rc'), force: true })).overrides).toEqual([
      { ...pair('rc', 'rb'), basis: 'ruling' },
    ]);
    expect(await call('explain', pair('rb', 'rc'))).toMatchObject({
      linked: false,
      summary: expect.stringContaining('no effect'),
    });

    world.add(
      ['s1', 's2', 's3']
        .flatMap((cookieId) => visit(24, cookieId, { userKey: 'sam' }))
        .concat(visit(25, 'sx')),
    );
    await call('link', pair('sx', 's1'));
    expect((await call('unlink', pair('sx', 's2'), 409)).message).toContain(
      '"s2" and "s1", which have one login',
    );
    expect((await call('unlink', pair('s2', 's3'))).linked).toBe(false);
  });

  it('refuses to link two logins or a shared device, and records nothing', async () => {
    world.add([...visit(6, 'g1', { userKey: 'g' }), ...visit(7, 'h1', { userKey: 'h' }), ...visit(7, 'h2')]);
    world.add([...visit(8, 'kiosk', { userKey: 'i' }), ...visit(8, 'kiosk', { userKey: 'j' })]);
    expect((await call('link', pair('g1', 'h1'), 409)).message).toContain('different logins');
    expect((await call('link', pair('g1', 'kiosk'), 409)).message).toContain('shared device');
    expect(world.directory.rulings('g1')).toEqual([]);
  });
});

describe('export and forget', () => {
  it('exports every bag, link and ruling', async () => {
    world.add([...visit(9, 'j1', { userKey: 'login-j', attributes: { tier: 'gold' } }), ...visit(9, 'j2')]);
    await call('unlink', pair('b1', 'j1'));
    const { travellerId } = await call('cookie', { cookieId: 'j1' });
    const { cookies } = await call('export', { travellerId });
    expect(cookies.map(({ cookieId }) => cookieId)).toEqual(['j1', 'j2']);
    expect(cookies[0]).toMatchObject({
      travellerId,
      counts: {
        login: [{ value: expect.stringMatching(/^u1_/) }],
        attribute: [{ value: 'tier=gold', events: 3 }],
      },
      matches: [{ cookieId: 'j2' }],
      corrections: [{ kind: 'unlink', cookieId: 'b1' }],
    });
    expect(cookies[0].counts.sighting[0].value).toMatch(/^2025-01-2\d \d+$/);
    const bags = Object.entries(world.matcher.profile('j1')!.bags).filter(([, bag]) => bag?.size);
    expect([...Object.keys(cookies[0].counts), 'trip', 'tripTime'].sort()).toEqual(
      bags.map(([name]) => name).sort(),
    );
  });

  it('forgets a whole traveller, leaving no trace in any answer', async () => {
    world.add([...visit(10, 'gone-1'), ...visit(10, 'gone-2')]);
    await call('unlink', pair('b1', 'gone-1'));
    const { travellerId } = await call('cookie', { cookieId: 'gone-1' });
    expect((await call('forget', { travellerId })).held).toBe(2);
    world.add([...visit(10, 'gone-1'), ...visit(10, 'successor')]);
    await call('cookie', { cookieId: 'gone-1' }, 404);
    await call('export', { travellerId }, 404);
    const answers = [
      await call('feed'),
      await call('export', { cookieId: 'b1' }),
      await call('export', { cookieId: 'successor' }),
    ];
    expect(JSON.stringify(answers)).not.toContain('gone-');
  });

  it('refuses a parameter in the URL of a POST, and so erases nothing in what was meant as a dry run', async () => {
    world.add(visit(20, 'spared'));
    const request = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: '{"cookieId":"spared"}',
    };
    const response = await fetch(`${url}/v1/forget?dryRun=true`, request);
    expect([response.status, (await response.json()).message]).toEqual([
      400,
      expect.stringContaining('JSON body'),
    ]);
    expect((await call('cookie', { cookieId: 'spared' })).events).toBe(3);
  });

  it('bars a cookie whose events have not arrived yet', async () => {
    expect(await call('forget', { cookieId: ' early\n' })).toMatchObject({ cookieIds: ['early'], held: 0 });
    world.add(visit(11, 'early'));
    await call('cookie', { cookieId: 'early' }, 404);
  });
});

it.each([
  ['cookie', {}, 400, 'cookieId: expected an id'],
  ['cookie', { cookieId: 'x'.repeat(257) }, 400, 'at most 256'],
  ['cookie', { cookieId: 'a1', cookie: 'a1' }, 400, 'Unrecognized key'],
  ['explain', pair('a1', 'a1'), 400, 'two different cookies'],
  ['explain', pair('a1', 'nobody'), 404, '"nobody"'],
  ['link', pair('nobody', 'a1'), 404, '"nobody"'],
  ['similar', { cookieId: 'a1', limit: 51 }, 400, 'limit'],
  ['export', { login: 'kim' }, 400, 'POST it'],
  ['forget', { login: 'kim', cookieId: 'a1' }, 400, 'or else id or login'],
  ['forget', { cookieId: 'a1', dryRun: 'yes' }, 400, 'dryRun'],
  ['audit', { action: 'read' }, 400, 'action'],
  ['forget', {}, 400, 'either cookieId or travellerId'],
  ['forget', { cookieId: 'a1', travellerId: 'x' }, 400, 'either cookieId or travellerId'],
  ['forget', { cookieId: 7 }, 400, 'expected an id'],
  ['forget', { travellerId: 'nobody' }, 404, 'no traveller'],
])('names the mistake in %s, case %#', async (name, input, status, message) => {
  expect((await call(name, input, status)).message).toContain(message);
});
