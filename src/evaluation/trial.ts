import { pairsAmong, peopleOf } from '../training/paper/people.js';
import type { Profile } from '../profiles/profile.js';
import { seededRandom, shuffle } from '../support/random.js';
import { type KnownCookie, withLogin } from './sample.js';

export const TRAINING_SHARE = 0.7;
export const MOST_QUERIES = 1000;

/** Who owns what, for scoring only. */
export class Truth {
  /** True pairs with at least one tested cookie. */
  readonly pairs: number = 0;
  private readonly logins = new Map<string, string>();
  private readonly people = new Map<string, string[]>();

  constructor(
    pool: readonly KnownCookie[],
    /** The cookies whose logins are hidden. Only pairs with one of them count. */
    readonly tested: ReadonlySet<string>,
  ) {
    for (const { profile, login } of pool) {
      this.logins.set(profile.cookieId, login);
      if (!this.people.get(login)?.push(profile.cookieId)) this.people.set(login, [profile.cookieId]);
    }
    for (const cookies of this.people.values()) {
      this.pairs += pairsAmong(cookies.length) - pairsAmong(cookies.filter((id) => !tested.has(id)).length);
    }
  }

  same(cookieId: string, otherCookieId: string): boolean {
    return this.logins.get(cookieId) === this.logins.get(otherCookieId);
  }

  matchesOf(cookieId: string): string[] {
    return (this.people.get(this.logins.get(cookieId) ?? '') ?? []).filter((id) => id !== cookieId);
  }
}

/** One split. Methods see `training` and `pool`, in which no tested cookie has its login. */
export interface Trial {
  training: Profile[];
  pool: Profile[];
  truth: Truth;
  /** A sample of the tested cookies that have a true match, on which TopN is measured. */
  queries: string[];
}

function trialOf(training: Profile[], pool: Profile[], truth: Truth, seed: number): Trial {
  const matchable = [...truth.tested].filter((cookieId) => truth.matchesOf(cookieId).length > 0);
  return { training, pool, truth, queries: shuffle(matchable, seededRandom(seed)).slice(0, MOST_QUERIES) };
}

export function idsOf(cookies: readonly KnownCookie[]): Set<string> {
  return new Set(cookies.map(({ profile }) => profile.cookieId));
}

/** 70% of people train, and the rest are searched among themselves. */
export function splitByPerson(cookies: readonly KnownCookie[], seed: number): Trial {
  const people = shuffle(
    peopleOf(cookies.map(({ profile, login }) => withLogin(profile, login))),
    seededRandom(seed),
  );
  const teachers = people.slice(0, Math.round(TRAINING_SHARE * people.length));
  const taught = new Set(teachers.map(({ login }) => login));
  const tested = cookies.filter(({ login }) => !taught.has(login));
  const training = teachers.flatMap(({ profiles }) => profiles);
  return trialOf(
    training,
    tested.map(({ profile }) => profile),
    new Truth(tested, idsOf(tested)),
    seed,
  );
}

/** The 70% of cookies seen first, and the rest. */
export function oldAndNew(cookies: readonly KnownCookie[]): [KnownCookie[], KnownCookie[]] {
  const cut = Math.floor(TRAINING_SHARE * cookies.length);
  return [cookies.slice(0, cut), cookies.slice(cut)];
}

/** The old cookies train, and the new ones are matched against everyone. */
export function splitByTime(cookies: readonly KnownCookie[], seed: number): Trial {
  const [old, fresh] = oldAndNew(cookies);
  const pool = [
    ...old.map(({ profile, login }) => withLogin(profile, login)),
    ...fresh.map(({ profile }) => profile),
  ];
  return trialOf(pool, pool, new Truth(cookies, idsOf(fresh)), seed);
}
