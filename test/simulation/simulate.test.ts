import { describe, expect, it } from 'vitest';
import { profilesOf, simulate, simulateStream } from '../../src/evaluation/simulation/simulate.js';

describe('the simulator', () => {
  const { events, truth, labels, kinds } = simulate({ seed: 7, people: 1500, crowdSize: 0 });

  it('repeats itself for one seed, and shares no cookie with another', () => {
    const small = simulate({ seed: 7, people: 50 });
    expect(simulate({ seed: 7, people: 50 })).toEqual(small);
    expect([...simulate({ seed: 8, people: 50 }).truth.keys()].filter((id) => small.truth.has(id))).toEqual(
      [],
    );
  });

  it('gives events in time order, for every person', () => {
    expect(events.filter((event, at) => at > 0 && event.timestamp < events[at - 1].timestamp)).toEqual([]);
    expect(new Set(truth.values()).size).toBe(1500);
  });

  it('has people with one cookie and with many, and some logins', () => {
    const sizes = new Map();
    for (const person of truth.values()) sizes.set(person, (sizes.get(person) ?? 0) + 1);
    expect([...sizes.values()].filter((size) => size === 1).length / 1500).toBeCloseTo(0.45, 1);
    expect(Math.max(...sizes.values())).toBeGreaterThan(5);
    expect(labels.size / truth.size).toBeCloseTo(0.13, 1);
  });

  it('never gives one login to two people', () => {
    const owners = new Map([...labels].map(([cookieId, login]) => [login, truth.get(cookieId)]));
    expect([...labels].filter(([cookieId, login]) => owners.get(login) !== truth.get(cookieId))).toEqual([]);
  });

  it('has crawlers, offices, and shared devices with two logins', () => {
    expect(new Set(kinds.values())).toEqual(new Set(['personal', 'shared', 'office', 'crawler']));
    const twoLogins = profilesOf(events).filter(({ bags }) => bags.login?.size === 2);
    expect(twoLogins.map(({ cookieId }) => cookieId)).toEqual(
      [...kinds.keys()].filter((id) => kinds.get(id) === 'shared'),
    );
  });

  it('brings a crowd of strangers from one place with every thousand people', () => {
    const world = simulate({ seed: 7, people: 2000 });
    const crowd = world.events.filter(({ cookieId }) => world.kinds.get(cookieId) === 'crowd');
    expect(new Set(crowd.map(({ cookieId }) => world.truth.get(cookieId))).size).toBe(160);
    expect(new Set(crowd.map(({ city, userAgent }) => city + userAgent)).size).toBe(2);
    expect(new Set(crowd.flatMap(({ userKey }) => userKey ?? [])).size).toBe(1);
  });

  it('books at checkouts, and brings people first by advertising and later by other ways', () => {
    const bookings = events.filter(({ conversion }) => conversion !== undefined);
    expect(bookings.length).toBeGreaterThan(300);
    expect(bookings.filter(({ searchLevel, conversion }) => searchLevel !== 3 || !(conversion! > 0))).toEqual(
      [],
    );
    const channels = new Map<string, string[]>();
    for (const { cookie, channel } of simulateStream({ seed: 7, people: 300 }))
      channels.set(cookie.personId, [...(channels.get(cookie.personId) ?? []), channel]);
    const direct = (at: number) => [...channels.values()].filter((all) => all.at(at) === 'direct').length;
    expect(direct(-1)).toBeGreaterThan(Math.max(50, 5 * direct(0)));
  });

  it('keeps people arriving when it is endless', () => {
    const people = new Set();
    for (const { cookie } of simulateStream({ people: 10, days: 1, endless: true })) {
      if (people.add(cookie.personId).size > 200) break;
    }
    expect(people.size).toBe(201);
  });
});
