import type { Profile } from '../../profiles/profile.js';
import { DAY_MS } from '../../profiles/trip.js';
import type { Located } from './neighbours.js';
import type { Space } from './space.js';
import { type Counts, hashed, type TokenView, tripCounts, type View } from './views.js';

/** What the pair features need of a cookie. Modes are hashes, and NaN is missing. */
export interface Described extends Located {
  firstSeen: number;
  lastSeen: number;
  passengerCounts: number[];
  passengers: number;
  os: number;
  city: number;
  language: number;
  searchLevel: number;
  leadDays: number;
}

function mode(counts: Counts): number {
  let best = NaN;
  let most = 0;
  for (const [token, times] of counts) {
    if (times > most || (times === most && token < best)) [best, most] = [token, times];
  }
  return best;
}

function mean(counts: Counts | undefined): number {
  let sum = 0;
  let total = 0;
  for (const [value, times] of counts ?? []) {
    sum += value * times;
    total += times;
  }
  return sum / total;
}

export function describeCookie(profile: Profile, space: Space): Described {
  const { cookieId, firstSeen, lastSeen, bags } = profile;
  const passengers = tripCounts(profile, ['passengers']);
  return {
    cookieId,
    point: space.locate(profile),
    firstSeen,
    lastSeen,
    passengerCounts: [...passengers.keys()],
    passengers: mode(passengers),
    os: mode(hashed(bags.os)),
    city: mode(hashed(bags.city)),
    language: mode(hashed(bags.language)),
    searchLevel: mean(bags.searchLevel),
    leadDays: mean(bags.leadDays),
  };
}

export interface Feature {
  /** The view that it needs, and drops out with. */
  view?: View;
  /** The space's focus is on `a`. */
  measure(a: Described, b: Described, space: Space): number;
  describe(value: number): string;
}

const percent = (share: number): string => `${Math.round(100 * share)}%`;

function cosine(view: View, subject: string): Feature {
  return {
    view,
    measure: (_, b, space) => space.cosine(view, b.point),
    describe: (value) => `${subject} are ${percent(value)} alike`,
  };
}

function jaccard(view: TokenView, subject: string): Feature {
  return {
    view,
    measure: (_, b, space) => space.jaccard(view, b.point),
    describe: (value) => `${percent(value)} of ${subject} in common`,
  };
}

function same(field: 'passengers' | 'os' | 'city' | 'language', subject: string): Feature {
  return {
    measure: (a, b) => (Number.isNaN(a[field] + b[field]) ? NaN : Number(a[field] === b[field])),
    describe: (value) => `${Number.isNaN(value) ? 'unknown' : value ? 'same' : 'different'} ${subject}`,
  };
}

function gap(field: 'searchLevel' | 'leadDays', subject: string): Feature {
  return {
    measure: (a, b) => Math.abs(a[field] - b[field]),
    describe: (value) =>
      Number.isNaN(value) ? `unknown ${subject}` : `${subject} differs by ${value.toFixed(1)}`,
  };
}

export const FEATURES = {
  samePassengers: same('passengers', 'usual number of passengers'),
  passengersJaccard: {
    measure({ passengerCounts: a }, { passengerCounts: b }) {
      const shared = a.filter((count) => b.includes(count)).length;
      return shared / (a.length + b.length - shared || 1);
    },
    describe: (value) => `${percent(value)} of passenger counts in common`,
  },
  sameOs: same('os', 'operating system'),
  sameCity: same('city', 'usual city'),
  sameLanguage: same('language', 'language'),
  searchLevelGap: gap('searchLevel', 'mean search level'),
  overlapDays: {
    measure: (a, b) =>
      Math.max(0, Math.min(a.lastSeen, b.lastSeen) - Math.max(a.firstSeen, b.firstSeen)) / DAY_MS,
    describe: (value) =>
      value > 0 ? `both in use for ${value.toFixed(1)} days` : 'never in use at the same time',
  },
  leadDaysGap: gap('leadDays', 'mean number of days from search to departure'),
  ondJaccard: jaccard('ond', 'origins and destinations'),
  ondCosine: cosine('ond', 'origins and destinations'),
  datesJaccard: jaccard('dates', 'travel dates'),
  datesCosine: cosine('dates', 'travel dates'),
  cityJaccard: jaccard('city', 'cities'),
  cityCosine: cosine('city', 'cities'),
  userAgentJaccard: jaccard('userAgent', 'user-agent words'),
  userAgentCosine: cosine('userAgent', 'user agents'),
  siteCosine: cosine('site', 'sites'),
  urlCosine: cosine('url', 'URLs'),
  siameseCosine: cosine('siamese', 'learned URL habits'),
  fused: {
    measure: (_, b, space) => space.fused(b.point),
    describe: (value) => `${percent(value)} alike over all views`,
  },
} satisfies Record<string, Feature>;

export type FeatureName = keyof typeof FEATURES;
export const FEATURE_NAMES = Object.keys(FEATURES) as FeatureName[];

/** Whether the feature can be measured with these views. */
export function isAvailable(name: FeatureName, views: readonly View[]): boolean {
  const { view }: Feature = FEATURES[name];
  return view === undefined || views.includes(view);
}

export function pairRow(
  names: readonly FeatureName[],
  a: Described,
  b: Described,
  space: Space,
): Float32Array {
  space.focus(a.point);
  const row = new Float32Array(names.length);
  names.forEach((name, at) => (row[at] = FEATURES[name].measure(a, b, space)));
  return row;
}
