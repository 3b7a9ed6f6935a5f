import { beforeAll, describe, expect, test } from 'vitest';
import { linkAll, matchAll, scoreAll } from '../../src/batch/match-all.js';
import { unitHash } from '../../src/support/hash.js';
import { logit } from '../../src/support/ml/forest.js';
import { Linker } from '../../src/linking/linker.js';
import { createScorer, sharesIndex } from '../../src/training/create-scorer.js';
import { Succession } from '../../src/engine/succession.js';
import { parseModel } from '../../src/training/model.js';
import { setAsideReason } from '../../src/profiles/set-aside.js';
import { loginOf } from '../../src/profiles/profile.js';
import { seededRandom, shuffle } from '../../src/support/random.js';
import { profilesOf, simulate } from '../../src/evaluation/simulation/simulate.js';
import { assessModels } from '../../src/training/assess.js';
import { trainModel } from '../../src/training/train.js';

const SETTINGS = { maxTravellerCookies: 25 };
const withoutLogin = (profile) => ({ ...profile, bags: { ...profile.bags, login: undefined } });
const reversedBags = ({ bags }) =>
  Object.fromEntries(Object.entries(bags).map(([name, bag]) => [name, bag && new Map([...bag].reverse())]));
const world = simulate({ seed: 11, people: 1000, crowdSize: 0 });
// Everybody logs in here, on half of their cookies. real-site.test.ts has the logins and crowds of a real site.
const profiles = profilesOf(world.events).map((profile) => {
  if (world.kinds.get(profile.cookieId) === 'shared') return profile;
  const login =
    unitHash(profile.cookieId) < 0.5
      ? new Map([[`login of ${world.truth.get(profile.cookieId)}`, 1]])
      : undefined;
  return { ...profile, bags: { ...profile.bags, login } };
});
const anonymous = new Set(profiles.filter((profile) => !profile.bags.login).map(({ cookieId }) => cookieId));

/** Over the pairs that have an anonymous cookie. */
function measure(pairs) {
  const said = pairs.filter((pair) => anonymous.has(pair.cookieId) || anonymous.has(pair.matchedCookieId));
  const right = said.filter(
    (pair) => world.truth.get(pair.cookieId) === world.truth.get(pair.matchedCookieId),
  ).length;
  const people = new Map();
  for (const [cookieId, person] of world.truth) people.set(person, [...(people.get(person) ?? []), cookieId]);
  const pairsAmong = ({ length }) => (length * (length - 1)) / 2;
  let truePairs = 0;
  for (const ids of people.values())
    truePairs += pairsAmong(ids) - pairsAmong(ids.filter((id) => !anonymous.has(id)));
  const claimed = said.reduce((sum, { probability }) => sum + probability, 0) / said.length;
  return {
    precision: right / said.length,
    f1: (2 * right) / (said.length + truePairs),
    claimed,
    said: said.length,
  };
}

let model;
let scored;
let matched;
let earlier;
const trainOnFirst = (given) => trainModel(given.slice(0, 1200), { viewsInUse: model.pairs.views });
beforeAll(async () => {
  model = await trainModel(profiles);
  earlier = await trainOnFirst(profiles);
  scored = await scoreAll(profiles, model);
  matched = linkAll(scored, model, SETTINGS);
});

describe('on simulated travellers', () => {
  test('finds most true pairs, and claims about the precision that it has', () => {
    const { f1, precision, claimed } = measure(matched.pairs);
    expect(f1).toBeGreaterThan(0.7);
    expect(Math.abs(claimed - precision)).toBeLessThan(0.05);
  });

  test('gives the precision asked for, at a cost in pairs', () => {
    const strict = measure(linkAll(scored, model, { ...SETTINGS, precision: 0.97 }).pairs);
    expect(strict.precision).toBeGreaterThan(0.93);
    expect(strict.said).toBeLessThan(measure(matched.pairs).said);
  });

  test('sets shared devices and crawlers aside, and nobody else', () => {
    const aside = profiles.filter(setAsideReason);
    expect(new Set(aside.map(setAsideReason))).toEqual(new Set(['shared_device', 'crawler']));
    const kinds = new Set(aside.map(({ cookieId }) => world.kinds.get(cookieId)));
    expect(kinds).toEqual(new Set(['shared', 'crawler']));
    expect(aside.flatMap(({ cookieId }) => matched.linker.pairsOf(cookieId))).toEqual([]);
  });

  test('trains without any login, and says that it is unverified', async () => {
    const bare = profiles.map(withoutLogin);
    const unverified = await trainModel(bare);
    expect(unverified.verified).toBe(false);
    const unchecked = await scoreAll(bare, unverified);
    expect(linkAll(unchecked, unverified, { ...SETTINGS, threshold: 0.1 }).pairs).toEqual([]);
    const { pairs } = linkAll(unchecked, unverified, { ...SETTINGS, publishUnverified: true });
    expect(measure(pairs).f1).toBeGreaterThan(0.45);

    const [better, worse] = await assessModels([model, unverified], profiles);
    expect(better.averagePrecision).toBeGreaterThan(worse.averagePrecision);
  });

  test('refuses to train on a handful of logins', async () => {
    const few = profiles.map((profile, at) => (at < 12 ? profile : withoutLogin(profile)));
    await expect(trainModel(few)).rejects.toMatchObject({ code: 'TRIPSTITCH_TOO_FEW_LABELS' });
  });
});

describe('scores', () => {
  test('are the same after a save and a load, whatever order the cookies came and went in', async () => {
    const scorer = await createScorer(parseModel(JSON.stringify(model)));
    for (const profile of profiles.slice(0, 200))
      scorer.upsert({
        ...profiles[0],
        cookieId: `gone ${profile.cookieId}`,
        bags: { url: new Map([[1, 1]]) },
      });
    for (const profile of shuffle([...profiles], seededRandom(1))) {
      scorer.upsert({ ...profile, bags: reversedBags(profile) });
      scorer.remove(`gone ${profile.cookieId}`);
    }
    scorer.refresh();
    const ids = profiles.slice(0, 400).map(({ cookieId }) => cookieId);
    expect(scorer.shortlist(ids)).toEqual(scored.scorer.shortlist(ids));
  });

  test('are the same when a new model takes over the pool of the one before', async () => {
    const before = await scoreAll(profiles, earlier);
    expect([sharesIndex(earlier, model), sharesIndex(earlier, { ...model, method: 'paper' })]).toEqual([
      true,
      false,
    ]);
    const ids = profiles.slice(0, 400).map(({ cookieId }) => cookieId);
    const after = new Succession(before.scorer, model).finish();
    after.refresh();
    expect(after.shortlist(ids)).toEqual(scored.scorer.shortlist(ids));
  });

  test('are explained by evidence that adds up to them', () => {
    const pairs = matched.pairs.filter(({ source }) => source === 'model').slice(0, 50);
    const texts = pairs.flatMap(({ cookieId, matchedCookieId }) => {
      const { score, baseline, evidence } = scored.scorer.explain(cookieId, matchedCookieId);
      const sum = evidence.reduce((total, { contribution }) => total + contribution, baseline);
      expect(logit(1 / (1 + Math.exp(-sum)))).toBeCloseTo(logit(score), 2);
      expect(scored.scorer.explain(matchedCookieId, cookieId).score).toBeCloseTo(score, 5);
      return evidence.map(({ text }) => text);
    });
    expect(texts.join('\n')).toMatch(/^same route and date, shared by \d+ of [\d,]+ cookies$/m);
    expect(texts.join('\n')).not.toMatch(/NaN|undefined|Infinity/);
  });

  test('stay low for strangers in a tiny pool, where everything that they share looks rare', async () => {
    const seen = new Set();
    const strangers = profiles.filter(
      ({ cookieId }) => !seen.has(world.truth.get(cookieId)) && seen.add(world.truth.get(cookieId)),
    );
    let linked = 0;
    for (let start = 0; start < 1000; start += 10) {
      const { pairs } = await matchAll(strangers.slice(start, start + 10).map(withoutLogin), model, SETTINGS);
      // Some strangers do look alike. Neither rarity nor a lack of rivals may make them look more so.
      for (const { cookieId, matchedCookieId, probability } of pairs) {
        const { score } = scored.scorer.explain(cookieId, matchedCookieId);
        expect(probability).toBeLessThan(score + 0.1);
        linked++;
      }
    }
    // Of 4,500 pairs.
    expect(linked).toBeLessThan(5);
  });
});

test('a linker fed in any order, with changes on the way, ends where a batch does', () => {
  const linker = new Linker(model, SETTINGS);
  const random = seededRandom(3);
  const early = scored.shortlists
    .filter(() => random() < 0.3)
    .map((list) => ({ ...list, events: 0, login: undefined, candidates: list.candidates.slice(1) }));
  const published = new Map();
  const settle = () => {
    const { matches, retractions } = linker.settle();
    for (const pair of retractions) published.delete(`${pair.cookieId} ${pair.matchedCookieId}`);
    for (const pair of matches) published.set(`${pair.cookieId} ${pair.matchedCookieId}`, pair.probability);
  };
  [...early, ...shuffle([...scored.shortlists], random)].forEach((list, at) => {
    linker.update(list);
    if (at % 7 === 0) settle();
  });
  settle();
  expect(published.size).toBe(matched.pairs.length);
  for (const pair of matched.pairs) {
    expect(
      Math.abs(published.get(`${pair.cookieId} ${pair.matchedCookieId}`) - pair.probability),
    ).toBeLessThan(0.02);
  }
});

test('a model does not depend on the order of the tokens in bags', async () => {
  const turned = profiles.map((profile) => ({ ...profile, bags: reversedBags(profile) }));
  expect((await trainOnFirst(turned)).version).toBe(earlier.version);
});

test('a damaged or newer model is refused, and says which', () => {
  const text = JSON.stringify(model);
  expect(() => parseModel(text.slice(0, 5000))).toThrow(/damaged/);
  expect(() => parseModel(JSON.stringify({ ...model, pairs: { ...model.pairs, views: ['site'] } }))).toThrow(
    /damaged/,
  );
  expect(() => parseModel(JSON.stringify({ ...model, format: 99 }))).toThrow(/upgrade/);
});

test('a model holds no login and no cookie id', () => {
  const text = JSON.stringify(model);
  const labelled = profiles.filter(loginOf).slice(0, 100);
  expect(
    labelled.filter((profile) => text.includes(loginOf(profile)) || text.includes(profile.cookieId)),
  ).toEqual([]);
});
