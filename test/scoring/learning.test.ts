import { expect, test } from 'vitest';
import { profilesOf } from '../../src/evaluation/simulation/simulate.js';
import { Pool } from '../../src/training/pairs/pool.js';
import { Comparer } from '../../src/training/pairs/comparer.js';
import { pairFeatures } from '../../src/scoring/pair-features.js';
import { chooseViews } from '../../src/training/pairs/choose-views.js';
import { learnSearch } from '../../src/training/pairs/search-stage.js';
import { seededRandom } from '../../src/support/random.js';
import { shardOf } from '../support/shard.js';

/** People with two cookies each. `traits` draws a person, and gives what each of their cookies has. */
function world(traits, people = 600) {
  const random = seededRandom(1);
  const draw = (values) => String(Math.floor(random() * values));
  return profilesOf(
    Array.from({ length: people }).flatMap((_, person) =>
      traits(draw).map((own, at) => ({
        cookieId: `${person}/${at}`,
        timestamp: 1e12,
        userKey: `u${person}`,
        ...own,
      })),
    ),
  );
}

const untimed = ({ timed }) => !timed;
const compoundsOf = (profiles, inUse) =>
  chooseViews(profiles, untimed, inUse).flatMap(({ name, parts }) => (parts ? name : []));

const members = world((draw) => {
  const lasting = { club: draw(25), seat: draw(25) };
  return [0, 1].map(() => ({ attributes: { ...lasting, campaign: draw(25) } }));
});

test('the compound chosen is that of the attributes that last', () => {
  expect(compoundsOf(members)).toEqual(['(attribute:club+attribute:seat)']);
});

test('the views in use are kept, unless others are clearly better', () => {
  const chosen = chooseViews(members, untimed).map(({ name }) => name);
  const needless = '(attribute:campaign+attribute:club)';
  expect(compoundsOf(members, [...chosen, needless])).toEqual([chosen.at(-1), needless]);
  expect(compoundsOf(members, [...chosen.slice(0, -1), needless])).toEqual([chosen.at(-1)]);
});

test.each([
  [
    ['iOS', 'macOS'],
    ['Android', 'Windows'],
  ],
  [
    ['iOS', 'Windows'],
    ['Android', 'macOS'],
  ],
])('it is learnt that %s go together, and their candidates come first', (...households) => {
  const profiles = world((draw) => {
    const city = draw(5);
    return households[draw(2)].map((os) => ({ os, city }));
  });
  const pool = new Pool(
    shardOf(
      chooseViews(profiles, ({ name }) => ['city', 'deviceKind'].includes(name)),
      profiles,
    ),
  );
  const { entries } = pool;
  const search = learnSearch(pool, entries, 3200, true);
  const comparer = new Comparer(pool, { ...search, timeGaps: false });
  const column = pairFeatures(pool.views, search).findIndex(({ name }) => name === 'deviceKind.kinds');
  const withOs = (os) => entries[profiles.findIndex(({ bags }) => bags.os.has(os))];
  const [[own, partner], [, other]] = households;
  const speaksFor = (os) => comparer.describe(withOs(own), withOs(os))[column] > 0;
  expect([partner, other, own].map(speaksFor)).toEqual([true, false, false]);

  const best = comparer.candidates(withOs(own)).slice(0, 40);
  expect(best.map(({ slot }) => [...profiles[slot].bags.os.keys()][0])).toEqual(Array(40).fill(partner));
});

test.each([
  ['dropped from a large pool where rare keys bring people together', 10_100, 1e6, false],
  ['kept where they do not', 10_100, 2, true],
  ['kept in a small pool', 600, 1e6, true],
])('the time of day, which says nothing here, is %s', (_, people, towns, isKept) => {
  const profiles = world((draw) => {
    const city = draw(towns);
    return [0, 1].map(() => ({ city, timestamp: 1e12 + 3_600_000 * Number(draw(5000)) }));
  }, people);
  const chosen = chooseViews(profiles, untimed).map(({ name }) => name);
  expect(chosen).toContain('city');
  expect(chosen.includes('hourOfDay')).toBe(isKept);
});
