import { beforeAll, expect, test } from 'vitest';
import { profilesOf } from '../../src/evaluation/simulation/simulate.js';
import { hopefulIn } from '../../src/scoring/scorer.js';
import { createScorer } from '../../src/training/create-scorer.js';
import { splitPool } from '../support/shard.js';
import { background, smallModel } from '../support/world.js';

const profiles = profilesOf(background());
const idsOf = (some) => some.map(({ cookieId }) => cookieId);
const anonymous = idsOf(profiles.filter(({ bags }) => !bags.login));
const labelled = idsOf(profiles.filter(({ bags }) => bags.login));

let model;
let whole;
beforeAll(async () => {
  model = await smallModel();
  whole = await createScorer(model);
  for (const profile of profiles) whole.upsert(profile);
  whole.refresh();
});

function scoresOf(shortlists): Map<string, number> {
  return new Map(
    shortlists.flatMap(({ cookieId, candidates }) =>
      candidates.map((other) => [`${cookieId} ${other.cookieId}`, other.score]),
    ),
  );
}

test.each([2, 4])('%i shards that exchange only copies give the shortlists of one', async (shards) => {
  const split = await splitPool(model, profiles, shards);
  expect(scoresOf(whole.shortlist(anonymous)).size).toBeGreaterThan(100);
  const all = [...anonymous, ...labelled];
  expect(await split.shortlist(all, 10)).toEqual(whole.shortlist(all, 10));

  const stranger = { ...profiles.find(({ cookieId }) => cookieId === anonymous[0]), cookieId: 'new' };
  expect(await split.spread[0].preview(stranger)).toEqual(whole.preview(stranger));

  const pairs = [...scoresOf(whole.shortlist(anonymous)).keys()].slice(0, 40).map((pair) => pair.split(' '));
  const explained = await Promise.all(split.spread.map((one) => one.explain(pairs)));
  expect(pairs.map((_, at) => explained.flatMap((answers) => answers[at] ?? []))).toEqual(
    pairs.map((pair) => [whole.explain(...pair)]),
  );
});

test('a long list is filled up with hopeless candidates, and its hopeful ones are those of a short list', async () => {
  const long = whole.shortlist(anonymous, 50);
  expect(long.map(hopefulIn)).toEqual(whole.shortlist(anonymous).map(({ candidates }) => candidates));
  expect(long.filter(({ candidates }) => candidates.length >= 50).length).toBeGreaterThan(long.length / 2);
  expect(await (await splitPool(model, profiles, 3)).shortlist(anonymous, 50)).toEqual(long);
});

test('a search among shards outlives the removal of its cookies, and the reuse of their slots', async () => {
  const { scorers, spread } = await splitPool(model, profiles, 2);
  const own = anonymous.filter((cookieId) => scorers[0].shard.get(cookieId)).slice(0, 20);
  const searching = spread[0].shortlist(own);
  for (const cookieId of own) scorers[0].remove(cookieId);
  for (const [at, profile] of profiles.slice(0, 20).entries())
    scorers[0].upsert({ ...profile, cookieId: `new-${at}` });
  const lists = await searching;
  const traitsOf = (some) => some.map(({ cookieId, events, firstSeen }) => [cookieId, events, firstSeen]);
  expect(traitsOf(lists)).toEqual(traitsOf(whole.shortlist(own)));
  const sure = [...scoresOf(whole.shortlist(own))].filter(
    ([pair, score]) => score > 0.9 && !own.includes(pair.split(' ')[1]),
  );
  expect(sure.length).toBeGreaterThan(0);
  for (const [pair] of sure) expect(scoresOf(lists).get(pair)).toBeGreaterThan(0.5);
});

test('a preview finds what the cookie would find, never itself, and changes nothing', async () => {
  const before = whole.shortlist(anonymous);
  const { cookieId, candidates } = before.find((list) => list.candidates[0]?.score > 0.9);
  const profile = profiles.find((one) => one.cookieId === cookieId);
  const found = idsOf(whole.preview(profile).candidates);
  expect([found.includes(candidates[0].cookieId), found.includes(cookieId)]).toEqual([true, false]);
  expect(whole.preview({ ...profile, cookieId: 'twin' }).candidates.map((one) => one.cookieId)).toContain(
    cookieId,
  );
  expect([whole.size, whole.shortlist(anonymous)]).toEqual([profiles.length, before]);
});
