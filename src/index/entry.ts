import { hashPair, hashText } from '../support/hash.js';
import { type Counted, KeyCounts } from '../support/key-counts.js';
import { identifiersIn } from '../profiles/identifiers.js';
import { loginOf, type ProfileCounts } from '../profiles/profile.js';
import { ProfileKeys } from './signals/profile-keys.js';
import { lookOf } from '../profiles/look.js';
import { type SetAsideReason, setAsideReason } from '../profiles/set-aside.js';
import type { SearchedTrip, View } from './signals/view.js';

/** A cookie as a search reads it. A shard keeps only its record, and makes the entry when it is asked for. */
export interface Entry {
  cookieId: string;
  /** Its integer in the shard that holds it, or `NO_SLOT`. */
  slot: number;
  events: number;
  firstSeen: number;
  lastSeen: number;
  login: string | undefined;
  /** See `placeOf`. A shard sets it, and it is NaN without a login. */
  person: number;
  setAside: SetAsideReason | undefined;
  look: number;
  identifiers: string[] | undefined;
  /**
   * All that a comparison reads, in one array, because its time goes to cache misses. With V views and
   * K keys: where each view's keys end (V), each view's norm (V), the keys (K), their term frequencies
   * (K bytes), three numbers for each departure, and last the `SCALARS`.
   */
  data: Int32Array;
  departuresAt: number;
}

export const NO_SLOT = -1;
/** A power of two above the most keys that a capped profile can give. */
export const MAX_KEYS = 16_384;
/** Norms are stored as integers, beside the keys. */
export const NORM_SCALE = 4096;

/** How far before the end of `data` each lies. */
export const SCALARS = {
  firstMinute: 5,
  lastMinute: 4,
  activeHours: 3,
  searchLevel: 2,
  leadDays: 1,
} as const;
export const SCALAR_COUNT = 5;

const NO_KEYS = new KeyCounts();
const MAX_DEPARTURES = 24;
const MEAN_SCALE = 1000;
const NO_MEAN = -(2 ** 30);
const FREQUENCY_SCALE = 16;
const FREQUENCIES = Uint8Array.from({ length: 1024 }, (_, count) => scaledFrequency(count));

/** A search repeated ten times says little more than one made twice. */
function scaledFrequency(count: number): number {
  return Math.min(255, Math.round(FREQUENCY_SCALE * (1 + Math.log(Math.max(count, 1)))));
}

/** The term frequency of the `index`th key, where the keys end at `keysEnd`. */
export function frequencyAt(data: Int32Array, keysEnd: number, index: number): number {
  return ((data[keysEnd + (index >> 2)] >>> ((index & 3) << 3)) & 255) * (1 / FREQUENCY_SCALE);
}

export function keysOf({ data }: Entry, views: number): Int32Array {
  return data.subarray(2 * views, data[views - 1]);
}

/** The index of a view's most frequent key, or -1 if it has none. The entry's data begins at `start`. */
export function mainKeyIndex(data: Int32Array, views: number, view: number, start: number = 0): number {
  const keysAt = start + 2 * views;
  const first = view === 0 ? keysAt : start + data[start + view - 1];
  const end = start + data[start + view];
  if (end === first + 1) return first - keysAt;
  const keysEnd = start + data[start + views - 1];
  let best = -1;
  let bestFrequency = 0;
  for (let at = first; at < end; at++) {
    const frequency = frequencyAt(data, keysEnd, at - keysAt);
    if (frequency < bestFrequency || (frequency === bestFrequency && data[at] < data[keysAt + best]))
      continue;
    best = at - keysAt;
    bestFrequency = frequency;
  }
  return best;
}

/** Works out each view's TF-IDF norm, from the IDF of each key. The entry's data begins at `start`. */
export function writeNorms(data: Int32Array, start: number, views: number, idf: Float32Array): void {
  const keysEnd = start + data[start + views - 1];
  for (let view = 0, index = 0; view < views; view++) {
    let squares = 0;
    for (const end = data[start + view] - 2 * views; index < end; index++) {
      const weight = frequencyAt(data, keysEnd, index) * idf[index];
      squares += weight * weight;
    }
    data[start + views + view] = Math.ceil(Math.sqrt(squares) * NORM_SCALE);
  }
}

/** A scalar that is the mean of a bag, or NaN if the bag was empty. The entry's data stops at `end`. */
export function meanAt(data: Int32Array, end: number, scalar: number): number {
  const scaled = data[end - scalar];
  return scaled === NO_MEAN ? NaN : scaled / MEAN_SCALE;
}

function scaledMean(bag: Counted<number> | undefined): number {
  let sum = 0;
  let total = 0;
  bag?.forEach((count, value) => {
    sum += count * value;
    total += count;
  });
  return total === 0 ? NO_MEAN : Math.round((MEAN_SCALE * sum) / total);
}

type Departure = SearchedTrip & { day: number };

function byDay(a: Departure, b: Departure): number {
  return a.day - b.day || a.destination - b.destination || a.stay - b.stay;
}

/** Distinct departures in order of day, thinned evenly if there are too many. */
function distinctDepartures(searches: readonly SearchedTrip[]): Departure[] {
  const distinct = searches
    .filter((search): search is Departure => search.day !== undefined)
    .sort(byDay)
    .filter((one, at, all) => at === 0 || byDay(one, all[at - 1]) !== 0);
  const stride = Math.ceil(distinct.length / MAX_DEPARTURES);
  return stride > 1 ? distinct.filter((_, at) => at % stride === 0) : distinct;
}

/** Packs profiles for one list of views. */
export class EntryPacker {
  private readonly cookie: ProfileKeys;
  private readonly salts: number[];

  /** The views that are not `wanted` are left empty. */
  constructor(
    private readonly views: readonly View[],
    private readonly wanted: (view: View) => boolean = () => true,
  ) {
    this.cookie = new ProfileKeys(views);
    this.salts = views.map(({ name }) => hashText(name));
  }

  /** The entry has no slot until a shard takes it. */
  pack(profile: ProfileCounts): Entry {
    const { cookie, salts } = this;
    cookie.load(profile);
    const bags = this.views.map((view) => (this.wanted(view) ? cookie.keysOf(view.name) : NO_KEYS));
    const departures = distinctDepartures(cookie.searches);
    const keysAt = 2 * bags.length;
    const keyCount = bags.reduce((sum, { size }) => sum + size, 0);
    const keysEnd = keysAt + keyCount;
    const departuresAt = keysEnd + Math.ceil(keyCount / 4);
    const data = new Int32Array(departuresAt + 3 * departures.length + SCALAR_COUNT);

    for (let view = 0, index = 0; view < bags.length; view++) {
      const { keys, counts, size } = bags[view];
      const salt = salts[view];
      for (let at = 0; at < size; at++, index++) {
        data[keysAt + index] = hashPair(salt, keys[at]);
        const count = counts[at];
        const frequency = count < FREQUENCIES.length ? FREQUENCIES[count | 0] : scaledFrequency(count);
        data[keysEnd + (index >> 2)] |= frequency << ((index & 3) << 3);
      }
      data[view] = keysAt + index;
    }
    departures.forEach(({ destination, day, stay }, at) => {
      data[departuresAt + 3 * at] = destination;
      data[departuresAt + 3 * at + 1] = day;
      data[departuresAt + 3 * at + 2] = stay;
    });
    const { cookieId, events, firstSeen, lastSeen } = profile;
    data[data.length - SCALARS.firstMinute] = firstSeen / 60_000;
    data[data.length - SCALARS.lastMinute] = lastSeen / 60_000;
    data[data.length - SCALARS.activeHours] = profile.bags.hour?.size ?? 0;
    data[data.length - SCALARS.searchLevel] = scaledMean(profile.bags.searchLevel);
    data[data.length - SCALARS.leadDays] = scaledMean(profile.bags.leadDays);

    const login = loginOf(profile);
    const setAside = setAsideReason(profile);
    return {
      cookieId,
      slot: NO_SLOT,
      events,
      firstSeen,
      lastSeen,
      login,
      person: NaN,
      setAside,
      look: lookOf(profile),
      identifiers: identifiersIn(profile.bags.identifier),
      data,
      departuresAt,
    };
  }
}
