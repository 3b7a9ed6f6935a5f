// The rule for traveller ids, on groups that the tests choose through logins.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { firstTravellerIdFrom as hashOf } from '../../src/linking/clustering/travellers.js';
import { Linker } from '../../src/linking/linker.js';

const MODEL = { method: 'paper', version: 'a', threshold: 0.5, trainedOn: {}, quality: {}, curve: [] };

/** A linker, and the latest membership of each cookie, which is all that a restart has. The first letter is oldest. */
class Deployment {
  readonly stored = new Map();
  private readonly lists = new Map();
  private linker;

  constructor(stored: object[] = []) {
    for (const one of stored) this.stored.set(one['cookieId'], one);
    this.restart();
  }

  restart() {
    const published = { pairs: [], memberships: this.stored.values() };
    this.linker = new Linker(MODEL as never, { maxTravellerCookies: 25 }, published);
    for (const list of this.lists.values()) this.linker.update(list);
  }

  /** Takes groups such as 'ab c'. Cookies that are left out have expired. Only the first `written` changes are stored. */
  group(groups: string, { ages = {}, erased = [] as string[], written = Infinity } = {}) {
    for (const cookieId of this.lists.keys()) this.linker.remove(cookieId);
    this.lists.clear();
    for (const login of groups.split(' ')) {
      for (const cookieId of login) {
        const firstSeen = ages[cookieId] ?? cookieId.charCodeAt(0);
        const list = { cookieId, events: 1, firstSeen, lastSeen: firstSeen, login, candidates: [] };
        this.lists.set(cookieId, list);
        this.linker.update(list);
      }
    }
    for (const cookieId of erased) this.linker.erase(cookieId);
    const { removed, memberships } = this.linker.settle();
    for (const cookieId of removed) this.stored.delete(cookieId);
    for (const one of memberships.slice(0, written)) this.stored.set(one.cookieId, one);
    if (written < memberships.length) this.restart();
    return groups.split(' ').map((group) => this.stored.get(group[0])?.travellerId);
  }
}

const groupings = fc
  .array(fc.nat(3), { minLength: 7, maxLength: 7 })
  .map((places) =>
    [...new Set(places)]
      .map((place) => 'abcdefg'.replace(/./g, (id, at) => (places[at] === place ? id : '')))
      .join(' '),
  );
const detours = fc.array(
  fc.record({
    groups: groupings,
    written: fc.oneof(fc.constant(Infinity), fc.nat(4)),
    restarts: fc.boolean(),
  }),
  { maxLength: 6 },
);
const SEEDED = { seed: 1, numRuns: 300 };

test('a group has the hash of its oldest cookie, whatever groups, crashes and restarts came before', () => {
  const property = fc.property(detours, groupings, (steps, last) => {
    const deployment = new Deployment();
    for (const { groups, written, restarts } of steps) {
      deployment.group(groups, { written });
      if (restarts) deployment.restart();
    }
    expect(deployment.group(last)).toEqual(last.split(' ').map((group) => hashOf(group[0])));
  });
  fc.assert(property, SEEDED);
});

test("release 0.1's ids stay, and come back after any other grouping", () => {
  // Among them are the hash of a cookie that is not the oldest, and of one in another traveller.
  const ids = [hashOf('b'), 't_of_an_expired_cookie', hashOf('d'), hashOf('g')];
  const groups = 'ab cd ef g';
  const old = groups
    .split(' ')
    .flatMap((group, at) =>
      group.split('').map((cookieId) => ({ cookieId, travellerId: ids[at], since: 0, isOld: true })),
    );
  const property = fc.property(detours, (steps) => {
    const deployment = new Deployment(old);
    expect(deployment.group(groups)).toEqual(ids);
    expect([...deployment.stored.values()]).toEqual(old);
    for (const { groups: other, restarts } of steps) {
      expect(new Set(deployment.group(other)).size).toBe(other.split(' ').length);
      if (restarts) deployment.restart();
    }
    expect(deployment.group(groups)).toEqual(ids);
  });
  fc.assert(property, SEEDED);
});

test.each([false, true])('an id outlives its cookie, until that is erased (restarts: %s)', (restarts) => {
  const deployment = new Deployment();
  const group = (groups, options = {}) => {
    if (restarts) deployment.restart();
    return deployment.group(groups, options);
  };
  group('a bcd');
  expect(group('a cd')).toEqual([hashOf('a'), hashOf('b')]);
  expect(group('acd')).toEqual([hashOf('a')]);
  expect(group('a cd')).toEqual([hashOf('a'), hashOf('b')]);

  const back = { ages: { b: 1000 } };
  const [, kept, fresh] = group('a cd b', back);
  expect([kept, fresh === kept]).toEqual([hashOf('b'), false]);
  expect(group('a cdb', back)).toEqual([hashOf('a'), kept]);
  expect(group('a cd b', back)).toEqual([hashOf('a'), kept, fresh]);

  group('acd');
  group('acd', { erased: ['b'] });
  expect(JSON.stringify([...deployment.stored])).not.toContain(kept);
  expect(group('a cd')).toEqual([hashOf('a'), hashOf('c')]);
});

test('a late event that makes another cookie the oldest gives the id that a batch would', () => {
  const deployment = new Deployment();
  deployment.group('ab');
  expect(deployment.group('ab', { ages: { b: 1 } })).toEqual([hashOf('b')]);
});
