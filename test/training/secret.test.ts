import { expect, test } from 'vitest';
import { linkAll } from '../../src/batch/match-all.js';
import { Sampler } from '../../src/evaluation/sample.js';
import { profilesOf, simulate } from '../../src/evaluation/simulation/simulate.js';
import { thinLogins } from '../../src/evaluation/thin.js';
import { viewsNamed } from '../../src/index/signals/views.js';
import { hashUserId, keyedHash } from '../../src/input/events/user-key.js';
import { unitHash } from '../../src/support/hash.js';
import { isHeldOut, peopleOf, samplePeople } from '../../src/training/paper/people.js';
import { train } from '../../src/training/train.js';
import { shardOf } from '../support/shard.js';

const SECRETS = ['the first secret', 'the second secret'];
const world = simulate({ seed: 3, people: 300, days: 30 });

/** A third of the cookies carry an e-mail hash, and half are at an address of their owner's. */
function eventsUnder(secret: string) {
  return world.events.map((event) => {
    const owned = (kind: string) => keyedHash(`${kind} ${world.truth.get(event.cookieId)}`, secret);
    const lot = unitHash(event.cookieId);
    return {
      ...event,
      userKey: event.userKey && hashUserId(`id ${event.userKey}`, secret),
      ip: lot < 0.5 ? `n1_${owned('network')}_${owned('address')}` : undefined,
      identifiers: lot > 0.67 ? { email: owned('email') } : undefined,
    };
  });
}

test('two secrets give the same model and the same links', async () => {
  const results = [];
  for (const secret of SECRETS) {
    const { model, scored } = await train(profilesOf(eventsUnder(secret)), { siameseBudgetMs: 0 });
    results.push({
      version: model.version,
      pairs: linkAll(scored, model, { maxTravellerCookies: 25 }).pairs,
    });
  }
  expect(results[0].pairs.length).toBeGreaterThan(100);
  expect(results[1]).toEqual(results[0]);
});

test('two secrets give the same samples', () => {
  const [first, second] = SECRETS.map((secret) => {
    const events = eventsUnder(secret);
    const profiles = profilesOf(events);
    const labels = events.flatMap(({ cookieId, userKey }) => (userKey ? [{ cookieId, userKey }] : []));
    const sampler = new Sampler(labels, 50, 1);
    for (const event of events) sampler.add(event);
    return {
      evaluated: sampler.finish().cookies.map(({ profile }) => profile.cookieId),
      withheld: [...thinLogins(profiles, { people: 0.5, cookies: 1 }, 1).withheld.keys()],
      paper: samplePeople(peopleOf(profiles), 50, 1).map((one) => [one.profiles[0].cookieId, isHeldOut(one)]),
    };
  });
  for (const sample of Object.values(first)) expect(sample.length).toBeGreaterThan(10);
  expect(second).toEqual(first);
});

test("a login's cookies share one fold, whatever the order in which they came and went", () => {
  const profiles = profilesOf(
    ['a', 'b', 'c'].map((cookieId, day) => ({ cookieId, timestamp: 1e12 + day * 1e8, userKey: 'one' })),
  );
  const foldsAfter = (order: number[], removed?: string) => {
    const shard = shardOf(
      viewsNamed(['city']),
      order.map((at) => profiles[at]),
    );
    if (removed) shard.remove(removed);
    return [...new Set(Array.from(shard.entries(), ({ person }) => person))];
  };
  expect(foldsAfter([2, 1, 0, 1])).toEqual(foldsAfter([0]));
  expect(foldsAfter([0, 2, 1], 'a')).toEqual(foldsAfter([1]));
  expect(foldsAfter([1])).not.toEqual(foldsAfter([0]));
});
