import { beforeAll, expect, test } from 'vitest';
import { linkAll, scoreAll } from '../../src/batch/match-all.js';
import { accuracyOf } from '../../src/evaluation/simulation/accuracy.js';
import { profilesOf, simulate } from '../../src/evaluation/simulation/simulate.js';
import { unitHash } from '../../src/support/hash.js';
import { train } from '../../src/training/train.js';

const SETTINGS = { maxTravellerCookies: 25 };
const QUICK = { siameseBudgetMs: 0 };
const world = simulate({ seed: 31, people: 500 });
const accuracy = (pairs) => accuracyOf(pairs, world.truth, new Set(world.labels.keys()));

/** Half of the cookies are at home and the rest on a few carriers. A third carry an e-mail hash. */
function withSignals(emailOf = (person) => person) {
  return profilesOf(
    world.events.map((event) => {
      const [person, lot] = [world.truth.get(event.cookieId), unitHash(event.cookieId)];
      const address = lot < 0.5 ? person : `carrier${Math.floor(lot * 10)}`;
      const email = unitHash(`mail ${event.cookieId}`) < 0.33 ? emailOf(person) : undefined;
      return { ...event, ip: `n1_${address}_${address}`, identifiers: email && { email } };
    }),
  );
}

let model;
let scored;
beforeAll(async () => {
  ({ model, scored } = await train(withSignals(), QUICK));
});

test('identifiers and addresses are evidence that finds more true pairs', async () => {
  const plain = await train(profilesOf(world.events), QUICK);
  const [before, after] = [plain, { model, scored }].map((one) =>
    accuracy(linkAll(one.scored, one.model, SETTINGS).pairs),
  );
  expect(model.pairs.views).toEqual(expect.arrayContaining(['address', 'network', 'identifier:email:10']));
  expect(after.f1).toBeGreaterThan(before.f1 + 0.02);
});

test('a type that is declared proof links every pair that shares a value', () => {
  const { pairs } = linkAll(scored, model, { ...SETTINGS, identifierTypes: ['email=proof'] });
  const proven = accuracy(pairs.filter(({ basis }) => basis === 'identifier'));
  expect(proven.found).toBeGreaterThan(20);
  expect(proven.precision).toBe(1);
});

test('a template that breaks after training merges nobody, as proof or as evidence', async () => {
  const [broken, absent] = [
    await scoreAll(
      withSignals(() => 'junk'),
      model,
    ),
    await scoreAll(
      withSignals(() => undefined),
      model,
    ),
  ];
  const wrong = ({ pairs }) => accuracy(pairs).found - accuracy(pairs).right;
  const matched = linkAll(broken, model, { ...SETTINGS, identifierTypes: ['email=proof'] });
  expect(wrong(matched)).toBeLessThanOrEqual(wrong(linkAll(absent, model, SETTINGS)));
  expect(matched.linker.screening.distrustedIdentifiers.too_many_cookies).toBe(1);
});
