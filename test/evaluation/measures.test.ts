import { describe, expect, test } from 'vitest';
import { dot } from '../../src/index/vectors/cell.js';
import { doc2vec } from '../../src/evaluation/doc2vec.js';
import { calibrate, judge, linkMeasures, spreadOf, topN } from '../../src/evaluation/measures.js';
import { rankViews } from '../../src/evaluation/rankings.js';
import { Sampler } from '../../src/evaluation/sample.js';
import { splitByPerson, splitByTime, Truth } from '../../src/evaluation/trial.js';
import { tfIdfCosines, urlLevels } from '../../src/evaluation/url-levels.js';
import { fitVocabulary } from '../../src/training/paper/views.js';
import { loginOf } from '../../src/profiles/profile.js';
import { simulate } from '../../src/evaluation/simulation/simulate.js';

function sampleOf(events, labels, most = Infinity) {
  const sampler = new Sampler(
    Array.from(labels, ([cookieId, userKey]) => ({ cookieId, userKey })),
    most,
    1,
  );
  for (const event of events) sampler.add(event);
  return sampler.finish();
}

/** Cookies named for their owner by their first letter. */
function known(fields) {
  const events = Object.entries(fields).map(([cookieId, rest], timestamp) => ({
    cookieId,
    timestamp,
    ...rest,
  }));
  return sampleOf(
    events,
    events.map(({ cookieId }) => [cookieId, cookieId[0]]),
  ).cookies;
}

describe('sampling and splitting', () => {
  const { events, truth } = simulate({ seed: 2, people: 200 });
  const { cookies } = sampleOf(events, truth);

  test('samples whole people with all their events, in whatever order those come', () => {
    const sample = sampleOf(events, truth, 100);
    const people = new Set(sample.cookies.map(({ login }) => login));
    expect(sample.cookies.length).toBeGreaterThan(85);
    expect(sample.cookies.length).toBeLessThanOrEqual(100);
    expect(sample.cookies).toEqual(cookies.filter(({ login }) => people.has(login)));
    expect(sample.facts).toEqual(sampleOf(events.toReversed(), truth, 100).facts);
    expect(sample.facts.labelledCookies).toBe(truth.size);
  });

  test('leaves out shared devices, and cookies that withdrew consent', () => {
    const visits = ['shared', 'gone', 'kept', 'anonymous'].map((cookieId) => ({ cookieId, timestamp: 1 }));
    const labels = [
      ['shared', 'a'],
      ['shared', 'b'],
      ['gone', 'a'],
      ['kept', 'a'],
      ['absent', 'a'],
    ];
    const { facts } = sampleOf([...visits, { ...visits[1], consent: false }, visits[1]], labels);
    expect(facts).toMatchObject({
      sharedDevices: 1,
      labelledCookies: 1,
      sampledCookies: 1,
      sampledEvents: 1,
    });
  });

  test('by person: no tested person trains, and no login is in the pool', () => {
    const { training, pool } = splitByPerson(cookies, 1);
    const teachers = new Set(training.map(loginOf));
    expect(teachers.size).toBe(Math.round(0.7 * new Set(truth.values()).size));
    expect(pool.filter((profile) => profile.bags.login || teachers.has(truth.get(profile.cookieId)))).toEqual(
      [],
    );
    expect(training.length + pool.length).toBe(cookies.length);
    expect(splitByPerson(cookies, 2).pool).not.toEqual(pool);
  });

  test('by time: the 70% seen first have logins, and the rest are tested', () => {
    const trial = splitByTime(cookies, 1);
    const anonymous = trial.pool.filter(({ bags }) => !bags.login).map(({ cookieId }) => cookieId);
    expect(anonymous).toEqual([...truth.keys()].slice(Math.floor(0.7 * truth.size)));
    expect([...trial.truth.tested]).toEqual(anonymous);
  });
});

test('only pairs with a tested cookie count, each once', () => {
  const truth = new Truth(known({ a1: {}, a2: {}, a3: {}, b1: {}, b2: {} }), new Set(['a3', 'b2']));
  const said = [
    ['a1', 'a2', 1],
    ['a3', 'a1', 0.5],
    ['a1', 'a3', 0.9],
    ['b2', 'a2', 0.7],
  ];
  const judged = judge(
    said.map(([cookieId, matchedCookieId, probability]) => ({ cookieId, matchedCookieId, probability })),
    truth,
  );
  expect(linkMeasures(judged, truth.pairs)).toEqual({
    precision: 0.5,
    recall: 1 / 3,
    f1: 0.4,
    claimedPrecision: 0.8,
  });
  expect(calibrate(judged)).toEqual([
    { claimed: 0.7, observed: 0, pairs: 1 },
    { claimed: 0.9, observed: 1, pairs: 1 },
  ]);
});

test('TopN averages over cookies, and shares out ties', () => {
  const queries = [
    [
      { ahead: 0, level: 1 },
      { ahead: Infinity, level: 1 },
    ],
    [{ ahead: 2, level: 4 }],
  ];
  expect(topN(queries)).toMatchObject({ top3: (0.5 + 0.25) / 2, top5: (0.5 + 0.75) / 2, top10: 0.75 });
  expect(spreadOf([1, 2, 3])).toEqual({ mean: 2, deviation: 1, runs: [1, 2, 3] });
});

test('two views together rank a match that neither can single out', () => {
  const strangers = 'bcdefghij'
    .split('')
    .map((name, at) => [name, at < 5 ? { city: 'Leeds' } : { destination: 'JFK' }]);
  const twin = { city: 'Leeds', destination: 'JFK' };
  const cookies = known({ a1: twin, a2: twin, ...Object.fromEntries(strangers) });
  const pool = cookies.map(({ profile }) => profile);
  const model = {
    views: ['ond', 'city'],
    vocabularies: { ond: fitVocabulary('ond', pool), city: fitVocabulary('city', pool) },
  };
  const { views, fusion } = rankViews(
    { pool, truth: new Truth(cookies, new Set(['a2'])), queries: ['a2'] },
    model,
  );
  expect([...views, ...fusion].map(({ id, measures }) => [id, measures.top3])).toEqual([
    ['ond', 3 / 5],
    ['city', 3 / 6],
    ['ond', 3 / 5],
    ['ond+city', 1],
    ['reduced', 3 / 5],
  ]);
});

test('multi-level TF-IDF compares prefixes of the path, not its words', () => {
  const urls = ['https://a/b/c', 'http://a/b/c', 'https://a/b?d', 'https://x/b/c'];
  const documents = urls.map((url) => urlLevels([{ url }, {}]));
  const [, same, prefix, other] = tfIdfCosines(documents)(0);
  const [common, two, one] = [3, 2, 1].map((holders) => (1 + Math.log(5 / (1 + holders))) ** 2);
  expect(documents[0].size).toBe(3);
  expect(same).toBeCloseTo(1);
  expect(prefix).toBeCloseTo((2 * common) / Math.sqrt((2 * common + two) * (2 * common + one)));
  expect(other).toBe(0);
});

test('Doc2Vec puts documents on one topic together', () => {
  const topicOf = (document) => document % 20;
  const documents = Array.from(
    { length: 200 },
    (_, at) => new Map([0, 1, 2].map((word) => [10 * topicOf(at) + ((Math.floor(at / 20) + word) % 6), 1])),
  );
  const [empty, ...vectors] = doc2vec([new Map(), ...documents], 1);
  const nearest = vectors.map((vector, own) => {
    const cosines = vectors.map((other, at) => (at === own ? -1 : dot(vector, other)));
    return cosines.indexOf(Math.max(...cosines));
  });
  expect(nearest.filter((other, own) => topicOf(other) === topicOf(own)).length).toBeGreaterThan(190);
  expect(dot(empty, empty)).toBe(0);
});
