import { append } from '../../support/append.js';
import { within } from '../../support/ml/committee.js';
import { LOGIN_BAG } from '../../profiles/logins.js';
import { countsIn, type ProfileList } from '../../profiles/packed.js';
import { loginOf, type Profile } from '../../profiles/profile.js';
import { type Aged, oldestOf, placeOf } from '../../index/people.js';
import { KeyCounts } from '../../support/key-counts.js';
import { setAsideReason } from '../../profiles/set-aside.js';
import { type Compound, compoundOf, type Parts } from '../../index/signals/compounds.js';
import { ProfileKeys } from '../../index/signals/profile-keys.js';
import type { View } from '../../index/signals/view.js';
import { viewsNamed } from '../../index/signals/views.js';
import { HELD_OUT } from './folds.js';
import { gainOf, LEAST_PAIRS_GAINED, mean, type Reach, reachOf, together } from './reach.js';
import { worthKeeping } from './worth-keeping.js';

const MOST_PAIRS = 1500;
const MOST_COOKIES_A_PERSON = 4;
const MOST_COMPOUNDS = 8;
/** A part has few keys a cookie, and a person's other cookie holds at least this share of them beyond chance. */
const MOST_PART_KEYS = 12;
const LEAST_PART_KEPT = 0.05;
/** So many of the best compounds of two parts are tried with a third. */
const EXTENDED = 6;
/** Of many people, only so many try every compound. The rest try the most promising, of each number of parts. */
const SCREENING_PEOPLE = 200;
const PROMISING = 24;
/** A compound that brings so many pairs within reach is worth a closer look. */
const LEAST_PAIRS_PROMISED = 1;
/** A new choice must reach this share of the true pairs beyond the one in use, whose index can then not be kept. */
const WORTH_A_CHANGE = 0.03;
const TO_SET_ASIDE = new Set(['login', 'hour', 'trip'] as const);

/** The cookies of people who have several, and who are not held out. */
function samplePeople(profiles: ProfileList): Profile[][] {
  const labelled: (Aged & { at: number; login: string })[] = [];
  const cookiesOf = new Map<string, typeof labelled>();
  let place = 0;
  for (const profile of countsIn(profiles, LOGIN_BAG)) {
    const at = place++;
    const login = loginOf(profile);
    if (login === undefined) continue;
    const cookie = { at, cookieId: profile.cookieId, firstSeen: profile.firstSeen, login };
    labelled.push(cookie);
    append(cookiesOf, login, cookie);
  }
  // This takes more of a profile, so it is asked only of the logins that the sample reaches.
  const usable = new Map<string, { places: Set<number>; isHeldOut: boolean }>();
  const byLogin = new Map<string, number[]>();
  let pairs = 0;
  for (const { at, login } of labelled) {
    if (pairs === MOST_PAIRS) break;
    if (cookiesOf.get(login)?.length === 1) continue;
    let person = usable.get(login);
    if (person === undefined) {
      const cookies = (cookiesOf.get(login) ?? []).filter(
        (one) => !setAsideReason(profiles.at(one.at, TO_SET_ASIDE) as Profile),
      );
      const isHeldOut = cookies.length > 0 && within(placeOf(oldestOf(cookies)), HELD_OUT);
      usable.set(login, (person = { places: new Set(cookies.map((one) => one.at)), isHeldOut }));
    }
    if (person.isHeldOut || !person.places.has(at)) continue;
    const known = byLogin.get(login);
    if (known === undefined) byLogin.set(login, [at]);
    else if (known.length < MOST_COOKIES_A_PERSON) pairs += Math.sign(known.push(at));
  }
  return [...byLogin.values()]
    .filter(({ length }) => length > 1)
    .map((places) => places.map((at) => profiles.at(at) as Profile));
}

/** A cookie's keys, derived once, since hundreds of compounds are tried on it. */
interface Sampled extends Parts {
  views: { keys: Int32Array; size: number }[];
}

function sampled(cookie: ProfileKeys, profile: Profile, views: readonly View[]): Sampled {
  cookie.load(profile);
  const main = new Map(views.map(({ name }) => [name, cookie.mainKeys(name)]));
  const copies = views
    .map(({ name }) => cookie.keysOf(name))
    .map(({ keys, size }) => ({ keys: keys.slice(0, size), size }));
  return { searches: cookie.searches, views: copies, mainKeys: (name) => main.get(name) ?? [] };
}

type Tried = Reach & { view: Compound };

/** Takes the best, one at a time, each for what it adds to those before. */
function chooseGreedily(
  options: Tried[],
  before: Float32Array,
  most: number,
  leastPairs: number = LEAST_PAIRS_GAINED,
): Tried[] {
  const chosen: Tried[] = [];
  while (chosen.length < most) {
    const reached = together(chosen, before);
    const gains = options.map((option) => gainOf(option, reached));
    const best = Math.max(...gains);
    if (best * before.length < leastPairs) break;
    chosen.push(options[gains.indexOf(best)]);
  }
  return chosen;
}

/** Several choices in turn, each from what the others left, so that they are not all variants of the best. */
function mostPromising(options: Tried[], before: Float32Array): Compound[] {
  const taken: Tried[] = [];
  while (taken.length < PROMISING) {
    const left = options.filter((option) => !taken.includes(option));
    const more = chooseGreedily(left, before, MOST_COMPOUNDS, LEAST_PAIRS_PROMISED);
    if (more.length === 0) break;
    taken.push(...more);
  }
  return taken.map(({ view }) => view);
}

function pairsAmong(people: readonly Sampled[][]): number {
  return people.reduce((sum, { length }) => sum + length - 1, 0);
}

/**
 * Adds to the views those pairs and triples of them whose keys bring most true pairs together among fewest strangers,
 * as blocking schemes are learned in record linkage. `inUse` names the views of the model that this one will follow.
 */
export function withCompounds(
  profiles: ProfileList,
  given: readonly View[],
  inUse: readonly string[],
): View[] {
  const cookie = new ProfileKeys(given);
  const people = samplePeople(profiles).map((own) => own.map((profile) => sampled(cookie, profile, given)));
  if (people.length === 0 || given.length === 0) return [...given];
  const measured = given.map((view, at) => ({
    view,
    ...reachOf(people, profiles.length, (one) => one.views[at]),
  }));
  const plain = worthKeeping(measured, inUse, profiles.length);
  const views = plain.map(({ view }) => view);
  const reached = together(
    plain.filter(({ view }) => !view.common),
    new Float32Array(pairsAmong(people)),
  );
  const parts = views.filter(
    (_, at) => plain[at].keysEach <= MOST_PART_KEYS && plain[at].kept >= LEAST_PART_KEPT,
  );

  const keys = new KeyCounts();
  const measure = (view: Compound, among: Sampled[][] = people): Tried => ({
    view,
    ...reachOf(among, profiles.length, (one) => {
      keys.clear();
      view.keys(one, keys);
      return keys;
    }),
  });
  const few = people.slice(0, SCREENING_PEOPLE);
  /** The compounds of one of the `stems` and one more part. */
  const tryOut = (stems: (readonly View[])[]): Tried[] => {
    const grown = stems.flatMap((stem) =>
      parts
        .filter((added) => !stem.includes(added))
        .map((added) => compoundOf(parts.filter((part) => part === added || stem.includes(part)))),
    );
    let wanted = [...new Map(grown.map((view) => [view.name, view])).values()];
    if (people.length > 2 * SCREENING_PEOPLE) {
      const screened = wanted.map((view) => measure(view, few));
      wanted = mostPromising(screened, reached.subarray(0, pairsAmong(few)));
    }
    return wanted.map((view) => measure(view));
  };
  const twos = tryOut(parts.map((part) => [part]));
  const threes = tryOut(
    chooseGreedily(twos, reached, EXTENDED, LEAST_PAIRS_PROMISED).map(({ view }) => view.parts),
  );
  const chosen = chooseGreedily([...twos, ...threes], reached, MOST_COMPOUNDS);

  const keepsIndex = views.every(({ name }, at) => name === inUse[at]);
  const old = viewsNamed(inUse.slice(views.length)).filter((view): view is Compound => 'parts' in view);
  const gain =
    mean(together(chosen, reached)) -
    mean(
      together(
        old.map((view) => measure(view)),
        reached,
      ),
    );
  const stays = keepsIndex && views.length + old.length === inUse.length && gain < WORTH_A_CHANGE;
  return [...views, ...(stays ? old : chosen.map(({ view }) => view))];
}
