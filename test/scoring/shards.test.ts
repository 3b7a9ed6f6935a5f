import { beforeAll, expect, test } from 'vitest';
import { profilesOf } from '../../src/evaluation/simulation/simulate.js';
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
  expect(split.shortlist(anonymous, 10)).toEqual(whole.shortlist(anonymous, 10));

  // Each shard decides for itself when the hits of a cookie with a login have become hopeless.
  const [one, many] = [whole, split].map((pool) => scoresOf(pool.shortlist(labelled)));
  const same = [...one].filter(([pair, score]) => many.get(pair) === score).length;
  expect(same / Math.max(one.size, many.size)).toBeGreaterThan(0.98);

  const stranger = { ...profiles.find(({ cookieId }) => cookieId === anonymous[0]), cookieId: 'new' };
  expect(split.ownerOf('new').preview(stranger)).toEqual(whole.preview(stranger));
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
