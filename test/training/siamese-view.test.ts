import { beforeAll, expect, test, vi } from 'vitest';
import { scoreAll } from '../../src/batch/match-all.js';
import { createScorer } from '../../src/training/create-scorer.js';
import { parseModel } from '../../src/training/model.js';
import { Succession } from '../../src/engine/succession.js';
import { seededRandom, shuffle } from '../../src/support/random.js';
import { profilesOf } from '../../src/evaluation/simulation/simulate.js';
import { trainModel } from '../../src/training/train.js';
import { Encoder } from '../../src/scoring/siamese/encoder.js';
import { shareRegained } from '../../src/training/pairs/misses.js';
import { Pool } from '../../src/training/pairs/pool.js';
import { splitPool } from '../support/shard.js';

/**
 * Each person has one of 100 tastes, and each taste has 6 sites. A person's cookies never visit the same site, so
 * they share no key, and only an encoder that has learnt which sites go together can bring them together.
 */
function habits() {
  const random = seededRandom(1);
  return Array.from({ length: 1000 }).flatMap((_, person) => {
    const sites = shuffle([0, 1, 2, 3, 4, 5], random).map((site) => `taste${person % 100}-${site}`);
    return sites.map((site, at) => ({
      cookieId: `${person}/${at % 2}`,
      timestamp: 1.7e12,
      site,
      userKey: person < 900 ? `u${person}` : undefined,
    }));
  });
}

const profiles = profilesOf(habits());
const anonymous = profiles.filter(({ bags }) => !bags.login).map(({ cookieId }) => cookieId);
let model;
let scorer;
beforeAll(async () => {
  model = parseModel(JSON.stringify(await trainModel(profiles)));
  ({ scorer } = await scoreAll(profiles, model));
});

test('where no key is shared, Siamese neighbours find the candidates', () => {
  const found = scorer
    .shortlist(anonymous, 50)
    .filter(({ cookieId, candidates }) =>
      candidates.some((other) => parseInt(other.cookieId) === parseInt(cookieId)),
    );
  expect(found.length / anonymous.length).toBeGreaterThan(0.9);
});

test('its cosine is among the evidence', () => {
  const reason = (other) =>
    scorer.explain('900/0', other).evidence.find(({ feature }) => feature === 'siamese');
  expect(reason('900/1').text).toMatch(/^alike in habits/);
  expect(reason('901/1').text).toMatch(/^not much alike/);
});

test.each(['true', 'false'])(
  'neighbours do not depend on the order of changes, with TRIPSTITCH_NATIVE=%s',
  async (native) => {
    vi.stubEnv('TRIPSTITCH_NATIVE', native);
    const other = await createScorer(model);
    vi.unstubAllEnvs();
    shuffle([...profiles], seededRandom(2)).forEach((profile, at) => {
      other.upsert({ ...profiles[at], cookieId: profile.cookieId });
      other.upsert({ ...profile, cookieId: `gone ${at % 7}` });
      if (at % 50 === 0) other.shortlist([profile.cookieId]);
      other.upsert(profile);
    });
    for (let at = 0; at < 7; at++) other.remove(`gone ${at}`);
    other.refresh();
    expect(other.shortlist(anonymous, 50)).toEqual(scorer.shortlist(anonymous, 50));
    expect(other.stats().vectors).toBe(scorer.stats().vectors);
  },
);

test('a model that encodes the pool while it changes ends as one that began with it', async () => {
  const before = await createScorer(model);
  profiles.forEach((profile, at) => {
    if (at % 5 > 0) before.upsert(at % 5 > 1 ? profile : { ...profiles[at - 1], cookieId: profile.cookieId });
    else before.upsert({ ...profile, cookieId: `gone ${at}` });
  });
  const succession = new Succession(before, model);
  for (const at of shuffle([...profiles.keys()], seededRandom(3))) {
    if (at % 5 === 0) succession.change(`gone ${at}`, () => before.remove(`gone ${at}`));
    if (at % 5 < 2) succession.change(profiles[at].cookieId, () => before.upsert(profiles[at]));
    if (at % 50 === 0) succession.advance(20);
  }
  expect(succession.advance(0)).toBeGreaterThan(0);
  const after = succession.finish();
  after.refresh?.();
  expect(after.shortlist(anonymous, 50)).toEqual(scorer.shortlist(anonymous, 50));
  expect(after.stats().vectors).toBe(scorer.stats().vectors);
});

test('neighbours are the same in a pool of three shards', async () => {
  const split = await splitPool(model, profiles, 3);
  expect(await split.shortlist(anonymous, 50)).toEqual(scorer.shortlist(anonymous, 50));
});

test('an encoder without neighbours still compares, alone and in three shards, and lists no vector', async () => {
  const encoder = { ...model.pairs.encoder, probes: 0, neighbours: 0, centres: '' };
  const comparing = parseModel(JSON.stringify({ ...model, pairs: { ...model.pairs, encoder } }));
  const { scorer: alone } = await scoreAll(profiles, comparing);
  expect(alone.stats().vectors).toBe(0);
  expect(alone.explain('900/0', '900/1')).toEqual(scorer.explain('900/0', '900/1'));
  const split = await splitPool(comparing, profiles, 3);
  expect(await split.shortlist(anonymous, 50)).toEqual(alone.shortlist(anonymous, 50));
});

test('neighbours are judged by the missed partners that they would bring back', () => {
  const pool = new Pool(scorer.shard);
  const encoder = new Encoder(model.pairs.encoder, pool.views);
  const regained = (step) => {
    const misses = Array.from({ length: 99 }, (_, at) => ({
      entry: pool.get(`${900 + at}/0`),
      partner: pool.get(`${900 + at + step}/1`),
      share: 1 / 99,
    }));
    return shareRegained(misses, pool, encoder, 48);
  };
  expect(regained(0)).toBeGreaterThan(0.9);
  expect(regained(1)).toBeLessThan(0.1);
});

test('a model whose weights are cut short is refused', () => {
  const encoder = { ...model.pairs.encoder, table: model.pairs.encoder.table.slice(4) };
  expect(() => parseModel(JSON.stringify({ ...model, pairs: { ...model.pairs, encoder } }))).toThrow(
    /damaged/,
  );
});
