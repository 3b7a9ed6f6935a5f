import { expect, test } from 'vitest';
import { scoreAll } from '../../src/drivers/batch/match-all.js';
import { parseModel } from '../../src/model/model.js';
import { seededRandom } from '../../src/random.js';
import { profilesOf } from '../../src/evaluation/simulation/simulate.js';
import { trainModel } from '../../src/model/train.js';

/** People who each like 10 of only 80 sites: every site is too common for the inverted index. */
function habits() {
  const random = seededRandom(1);
  return Array.from({ length: 1100 }).flatMap((_, person) => {
    const liked = Array.from({ length: 10 }, () => `site${Math.floor(random() * 80)}`);
    return [0, 1, 2].flatMap((cookie) =>
      liked.map((site) => ({
        cookieId: `${person}/${cookie}`,
        timestamp: 1.7e12,
        site,
        userKey: cookie < 2 ? `u${person}` : undefined,
      })),
    );
  });
}

test('where no key is rare, Siamese neighbours find the candidates', async () => {
  const profiles = profilesOf(habits());
  const model = parseModel(JSON.stringify(await trainModel(profiles)));
  expect(model.pairs.dense).toBeDefined();

  const { scorer, shortlists } = await scoreAll(profiles, model);
  const anonymous = shortlists.filter(({ login }) => login === undefined);
  const found = anonymous.filter(
    ({ cookieId, candidates }) => parseInt(candidates[0].cookieId) === parseInt(cookieId),
  );
  expect(found.length / anonymous.length).toBeGreaterThan(0.9);

  scorer.remove('0/0');
  expect(scorer.shortlist(['0/2'], 50)[0].candidates.map(({ cookieId }) => cookieId)).not.toContain('0/0');
  expect(scorer.stats().vectors).toBe(profiles.length - 1);
});
