import { hashPair, hashText } from '../../support/hash.js';
import { type Aged, isOlder } from '../../index/people.js';
import { loginOf, type Profile } from '../../profiles/profile.js';

/** A login on more cookies than this is no person, and must not fill the sample. */
const MAX_PERSON_COOKIES = 200;
/** Keeps the choice of the sample independent of the choice of held-out people, which hashes the same ids. */
const SALT = 0x5a17;

interface Person {
  rank: number;
  profiles: Map<string, Profile>;
}

/** Keeps whole people, those with the lowest hashes, so that a sample changes little from refit to refit. */
class Reservoir {
  private readonly people = new Map<string, Person>();
  private cookies = 0;
  private cutoff = Infinity;
  dropped = 0;

  constructor(private readonly cap: number) {}

  add(personId: string, profile: Profile): void {
    const rank = hashPair(hashText(personId), SALT);
    const person = this.people.get(personId) ?? { rank, profiles: new Map<string, Profile>() };
    // A scan of Redis may give a key twice.
    if (person.profiles.has(profile.cookieId)) return;
    if (rank >= this.cutoff || person.profiles.size === MAX_PERSON_COOKIES) {
      this.dropped++;
      return;
    }
    this.people.set(personId, person);
    person.profiles.set(profile.cookieId, profile);
    if (++this.cookies > 1.1 * this.cap) this.trim();
  }

  take(): Profile[] {
    this.trim();
    return [...this.people.values()].flatMap((person) => [...person.profiles.values()]);
  }

  trim(): void {
    for (const [personId, { rank, profiles }] of [...this.people].sort((a, b) => b[1].rank - a[1].rank)) {
      if (this.cookies <= this.cap) return;
      this.people.delete(personId);
      this.cookies -= profiles.size;
      this.dropped += profiles.size;
      this.cutoff = rank;
    }
  }
}

/** How many cookies there are. One with several logins labels nobody, so it counts as anonymous. */
export interface Census {
  labelled: number;
  anonymous: number;
}

export interface Sample {
  /** In the order of their ids, whatever the order in which they were read. */
  profiles: Profile[];
  kept: Census;
  all: Census;
}

/** The share of each kind of cookie that a sample holds. */
export function keptShares({ kept, all }: Omit<Sample, 'profiles'>): Census {
  return { labelled: kept.labelled / all.labelled || 1, anonymous: kept.anonymous / all.anonymous || 1 };
}

/**
 * At most `cap` cookies with a login and `cap` without, so that rare logins are not crowded out. Where people must be
 * left out, a second scan draws them by their oldest cookies, since a login's hash depends on the secret.
 */
export async function samplePeople(scan: () => AsyncIterable<Profile[]>, cap: number): Promise<Sample> {
  const strangers = new Reservoir(cap);
  const oldest = new Map<string, Aged>();
  let people = new Reservoir(cap);
  for await (const batch of scan()) {
    for (const profile of batch) {
      const { cookieId, firstSeen } = profile;
      const login = loginOf(profile);
      if (login === undefined) strangers.add(cookieId, profile);
      else {
        people.add(login, profile);
        const known = oldest.get(login);
        if (known === undefined || isOlder(profile, known)) oldest.set(login, { cookieId, firstSeen });
      }
    }
  }
  people.trim();
  if (people.dropped > 0) {
    people = new Reservoir(cap);
    for await (const batch of scan()) {
      for (const profile of batch) {
        const login = loginOf(profile);
        if (login !== undefined) people.add((oldest.get(login) ?? profile).cookieId, profile);
      }
    }
  }
  const [labelled, anonymous] = [people.take(), strangers.take()];
  return {
    profiles: [...labelled, ...anonymous].sort((a, b) => (a.cookieId < b.cookieId ? -1 : 1)),
    kept: { labelled: labelled.length, anonymous: anonymous.length },
    all: { labelled: labelled.length + people.dropped, anonymous: anonymous.length + strangers.dropped },
  };
}
