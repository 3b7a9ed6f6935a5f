import { oldestOf, placeOf } from '../../index/people.js';
import { loginOf, type Profile } from '../../profiles/profile.js';

export interface Person {
  login: string;
  profiles: Profile[];
}

/** The cookies of each login, in an order that does not depend on the input's. Shared devices are left out. */
export function peopleOf(profiles: readonly Profile[]): Person[] {
  const people = new Map<string, Person>();
  for (const profile of profiles.toSorted((a, b) => (a.cookieId < b.cookieId ? -1 : 1))) {
    const login = loginOf(profile);
    if (login === undefined) continue;
    if (!people.get(login)?.profiles.push(profile)) people.set(login, { login, profiles: [profile] });
  }
  return [...people.values()];
}

/** A seeded sample of whole people, with at most `most` cookies in all. */
export function samplePeople(people: readonly Person[], most: number, seed: number | string): Person[] {
  let cookies = 0;
  return people
    .map((person) => ({ person, place: placeOf(oldestOf(person.profiles), `sample ${seed}`) }))
    .sort((a, b) => a.place - b.place)
    .map(({ person }) => person)
    .filter(({ profiles }) => cookies + profiles.length <= most && (cookies += profiles.length));
}

export function pairsAmong(cookies: number): number {
  return (cookies * (cookies - 1)) / 2;
}

export function truePairsOf(people: readonly Person[]): number {
  return people.reduce((sum, { profiles }) => sum + pairsAmong(profiles.length), 0);
}

/** Held-out people teach nothing: they choose the trees and the threshold. */
export function isHeldOut({ profiles }: Person): boolean {
  return placeOf(oldestOf(profiles)) >= 0.8;
}
