import { beforeAll, describe, expect, test } from 'vitest';
import { logit } from '../../src/support/ml/forest.js';
import { describeCookie, FEATURE_NAMES, pairRow } from '../../src/training/paper/features.js';
import { paperPartSchema } from '../../src/training/paper/model.js';
import { Neighbours } from '../../src/training/paper/neighbours.js';
import { createPaperScorer } from '../../src/training/paper/scorer.js';
import { Space } from '../../src/training/paper/space.js';
import { trainPaper } from '../../src/training/paper/train.js';
import { fitVocabulary, TOKEN_VIEWS } from '../../src/training/paper/views.js';
import { addLogin } from '../../src/profiles/profile.js';
import { profilesOf, simulate } from '../../src/evaluation/simulation/simulate.js';

const { events, truth } = simulate({ seed: 3, people: 350, loginShare: 0.8, crawlerShare: 0 });
const profiles = profilesOf(events);
const ids = profiles.map(({ cookieId }) => cookieId);

function scorerOf(paper, pool) {
  const scorer = createPaperScorer(paper);
  for (const profile of pool) scorer.upsert(profile);
  return scorer;
}

test('pair features have the values that their definitions give', () => {
  const day = (number) => Date.UTC(2025, 0, number);
  const a = { cookieId: 'a', origin: 'LHR', destination: 'JFK', departureDate: '2025-01-21', os: 'iOS' };
  const b = { cookieId: 'b', origin: 'LHR', destination: 'CDG', departureDate: '2025-01-21', os: 'Linux' };
  const pair = profilesOf([
    { ...a, timestamp: day(1), passengers: 2, searchLevel: 1, city: 'Leeds', userAgent: 'x y', url: 'p/q' },
    { ...a, timestamp: day(11), passengers: 2, searchLevel: 2, site: 'one' },
    { ...b, timestamp: day(8), passengers: 2, searchLevel: 4, city: 'Leeds', userAgent: 'x y z', url: 'r' },
    { ...b, timestamp: day(14), passengers: 2, site: 'one' },
    { ...b, timestamp: day(14), passengers: 3 },
  ]);
  const vocabularies = Object.fromEntries(TOKEN_VIEWS.map((view) => [view, fitVocabulary(view, pair)]));
  const space = new Space({ views: [...TOKEN_VIEWS], vocabularies });
  const [left, right] = pair.map((profile) => describeCookie(profile, space));
  const rare = 1 + Math.log(3 / 2);
  const ond = 1 / (1 + rare ** 2);
  const userAgent = Math.sqrt(2 / (2 + rare ** 2));
  const expected = {
    samePassengers: 1,
    passengersJaccard: 1 / 2,
    sameOs: 0,
    sameCity: 1,
    searchLevelGap: 2.5,
    overlapDays: 3,
    leadDaysGap: 15 - 9,
    ondJaccard: 1 / 3,
    ondCosine: ond,
    datesJaccard: 1,
    datesCosine: 1,
    cityJaccard: 1,
    cityCosine: 1,
    userAgentJaccard: 2 / 3,
    userAgentCosine: userAgent,
    siteCosine: 1,
    urlCosine: 0,
    fused: (ond + userAgent + 3) / 6,
  };
  const row = pairRow(Object.keys(expected), left, right, space);
  expect([...row]).toEqual(Object.values(expected).map((value) => expect.closeTo(value, 3)));
  expect(pairRow(['sameLanguage'], left, right, space)[0]).toBeNaN();
  expect(pairRow(Object.keys(expected), right, left, space)).toEqual(row);
});

describe("the paper's method", () => {
  let trained;
  let scorer;
  beforeAll(async () => {
    trained = await trainPaper(profiles, { method: 'paper', siameseBudgetMs: 1 });
    scorer = scorerOf(trained.paper, profiles);
  });

  test('uses all six views, and links anonymous cookies rightly', () => {
    expect(trained.paper.views).toEqual(['url', 'siamese', 'ond', 'dates', 'userAgent', 'city']);
    const anonymous = scorer.shortlist(ids).filter(({ login }) => login === undefined);
    const links = anonymous.flatMap(({ cookieId, candidates }) =>
      candidates
        .filter(({ score }) => score >= trained.threshold)
        .map((other) => truth.get(other.cookieId) === truth.get(cookieId)),
    );
    expect(links.length).toBeGreaterThan(40);
    expect(links.filter(Boolean).length / links.length).toBeGreaterThan(0.65);
  });

  test('scores five candidates, and ranks more when asked', () => {
    const [five] = scorer.shortlist([ids[0], 'unknown']);
    const [fifty] = scorer.shortlist([ids[0]], 50);
    expect(five.candidates).toHaveLength(5);
    expect(fifty.candidates.slice(0, 5)).toEqual(five.candidates);
    expect(fifty.candidates.slice(5).map(({ score }) => score)).toEqual(Array(45).fill(0));
  });

  test('explains a score with parts that add up to it', () => {
    const [best] = scorer.shortlist([ids[1]])[0].candidates;
    const { score, baseline, evidence } = scorer.explain(ids[1], best.cookieId);
    expect(score).toBe(best.score);
    expect(evidence.reduce((sum, { contribution }) => sum + contribution, baseline)).toBeCloseTo(
      logit(score),
      3,
    );
    expect(
      evidence.filter(({ feature, text }) => !FEATURE_NAMES.includes(feature) || text.includes('NaN')),
    ).toEqual([]);
    expect(scorer.explain(ids[1], 'unknown')).toBeUndefined();
  });

  test('gives the same answers after saving, whatever the history of its pool', () => {
    const saved = paperPartSchema.parse(JSON.parse(JSON.stringify(trained.paper)));
    const other = scorerOf(saved, [
      ...profilesOf(events.slice(0, 900)),
      ...profiles.toReversed(),
      ...profiles,
    ]);
    other.upsert({ ...profiles[0], cookieId: 'twin' });
    expect(other.shortlist([ids[0]])[0].candidates[0].cookieId).toBe('twin');
    other.remove('twin');
    expect(other.size).toBe(profiles.length);
    expect(other.stats().deadCookies).toBeLessThan(profiles.length);
    expect(other.shortlist(ids.slice(0, 80))).toEqual(scorer.shortlist(ids.slice(0, 80)));
  });

  test('keeps a shared device out of every shortlist', () => {
    const shared = { ...structuredClone(profiles[0]), cookieId: 'shared' };
    for (const login of ['one', 'two']) addLogin(shared, login);
    const [own, twin] = scorerOf(trained.paper, [shared, profiles[0]]).shortlist(['shared', ids[0]]);
    expect(own).toMatchObject({ setAside: 'shared_device', candidates: [] });
    expect(twin.candidates).toEqual([]);
  });

  test('finds through its indexes what a full comparison finds, as cookies come and go', () => {
    const space = new Space(trained.paper);
    const cookies = profiles.map((profile) => describeCookie(profile, space));
    const [exact, indexed] = [Infinity, 0].map((limit) => {
      const pool = new Neighbours(space, limit);
      for (const cookie of cookies.slice(0, 500)) pool.set(cookie);
      pool.nearest([cookies[0]], 5);
      for (const cookie of cookies.slice(500)) pool.set(cookie);
      for (const { cookieId } of cookies.slice(100, 200)) pool.delete(cookieId);
      return pool.nearest(cookies.slice(0, 100), 5).map((found) => found.map(({ cookieId }) => cookieId));
    });
    expect(indexed).toEqual(exact);
  });

  test('refuses a model whose parts do not fit', () => {
    for (const damage of [
      { siamese: undefined },
      { vocabularies: {} },
      { features: ['fused'] },
      { views: ['url'] },
    ]) {
      expect(paperPartSchema.safeParse({ ...trained.paper, ...damage }).success).toBe(false);
    }
  });
});

test('a view with no data drops out, with its features', async () => {
  const bare = profilesOf(events.map((event) => ({ ...event, url: undefined, city: undefined })));
  const { paper } = await trainPaper(bare, { method: 'paper', timeGaps: false });
  expect(paper.views).toEqual(['ond', 'dates', 'userAgent']);
  expect(paper.features.filter((name) => /^(url|siamese|city|overlap)/.test(name))).toEqual([]);
});

test('the reduced model has three views and eight features', async () => {
  const { paper, importance } = await trainPaper(profiles, { method: 'reduced' });
  expect(paper.views).toEqual(['ond', 'dates', 'site']);
  expect(Object.keys(importance)).toHaveLength(8);
  expect(Object.values(importance).reduce((sum, share) => sum + share)).toBeCloseTo(1);
});

test('says why it cannot train', async () => {
  await expect(trainPaper(profiles.slice(0, 20), { method: 'paper' })).rejects.toMatchObject({
    code: 'TRIPSTITCH_TOO_FEW_LABELS',
  });
  const empty = profilesOf(
    events.map(({ cookieId, timestamp, userKey }) => ({ cookieId, timestamp, userKey })),
  );
  await expect(trainPaper(empty, { method: 'reduced' })).rejects.toThrow('no event has a trip or site');
});
