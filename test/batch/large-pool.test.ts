// With more than 30,000 known cookies, training gives each person one purpose, and a batch scores only the rest.
import { beforeAll, expect, test } from 'vitest';
import { linkAll, scoreAll } from '../../src/batch/match-all.js';
import { profilesOf } from '../../src/evaluation/simulation/simulate.js';
import { planFor } from '../../src/training/pairs/folds.js';
import { train } from '../../src/training/train.js';

const BOUNDARY = 30_000;
const ANONYMOUS = 100;
const settings = { maxTravellerCookies: 25 };

/** One event, as little as can be matched on. A person's cookies share a site, and two people a town. */
const visit = (cookieId, person, userKey?) => ({
  cookieId,
  timestamp: 1.7e12,
  site: `site${person}`,
  city: `town${person >> 1}`,
  userKey,
});
// Most logins have one cookie that shares nothing, which makes the pool large at little cost.
const known = Array.from({ length: BOUNDARY + 1 }, (_, at) =>
  at < 2000 ? visit(`k${at}`, at >> 1, `u${at >> 1}`) : visit(`k${at}`, 2 * at, `u${at}`),
);
const anonymous = Array.from({ length: ANONYMOUS }, (_, person) => visit(`a${person}`, person));
const above = profilesOf([...known, ...anonymous]);
const atBoundary = above.filter(({ cookieId }) => cookieId !== `k${BOUNDARY}`);

let [model, trained] = [];
beforeAll(async () => void ({ model, scored: trained } = await train(above, { siameseBudgetMs: 0 })));

test('training changes from several folds to one just above the boundary', () => {
  expect(planFor(BOUNDARY, BOUNDARY).pairFolds.length).toBeGreaterThan(1);
  expect(model.trainedOn.labelledCookies).toBe(BOUNDARY + 1);
  expect(model.pairs.classifier).toHaveLength(1);
  // The rehearsal is of people whom the classifier has not seen.
  const { pairFolds, rehearsedPeople } = planFor(BOUNDARY + 1, BOUNDARY + 1);
  expect(model.pairs.classifier[0].heldOut).toEqual(pairFolds[0]);
  expect(rehearsedPeople[0]).toBeGreaterThanOrEqual(pairFolds[0][0]);
});

test('known cookies get candidates up to the boundary and none above it, and the links are the same', async () => {
  const listed = ({ shortlists }) =>
    shortlists.filter(({ login, candidates }) => login && candidates.length > 0).length;
  const links = (scored) =>
    linkAll(scored, model, settings)
      .pairs.map(({ cookieId, matchedCookieId }) => [`${cookieId}`, `${matchedCookieId}`].sort().join(' '))
      .filter((pair) => pair.startsWith('a'))
      .sort();
  const expected = anonymous
    .flatMap((_, person) => [0, 1].map((at) => `a${person} k${2 * person + at}`))
    .sort();

  const small = await scoreAll(atBoundary, model, { known: settings });
  expect(listed(small)).toBeGreaterThanOrEqual(2000);
  expect(links(small)).toEqual(expected);

  const large = await scoreAll(above, model, { known: settings });
  expect([large.shortlists.length, listed(large)]).toEqual([above.length, 0]);
  expect(links(large)).toEqual(expected);
  // Training has scored the cookies of its rehearsal too, and must end with the same lists.
  expect([trained.shortlists.length, listed(trained), links(trained)]).toEqual([above.length, 0, expected]);
});
