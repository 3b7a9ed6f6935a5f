import { hashPair, hashText, unitHash } from '../hash.js';
import { loginOf, type Profile } from '../profiles/profile.js';
import { cookieKeys, type Departure } from './keys.js';
import type { SetAsideReason } from './scorer.js';
import { setAsideReason } from './set-aside.js';
import type { View } from './views.js';

/**
 * A cookie as the pool holds it. With V views and K keys, `data` is:
 * where each view's keys end (V), each view's norm (V), the keys (K), their term frequencies
 * (K bytes), and then three numbers for each departure. One array keeps a comparison to a few cache lines.
 */
export interface Entry {
  cookieId: string;
  slot: number;
  events: number;
  firstSeen: number;
  lastSeen: number;
  login: string | undefined;
  /** The login's place in [0, 1), which assigns a person to folds. NaN without a login. */
  person: number;
  setAside: SetAsideReason | undefined;
  meanSearchLevel: number;
  meanLeadDays: number;
  activeHours: number;
  data: Int32Array;
  departuresAt: number;
  /** The pool's epoch when the norms were worked out. */
  weighedIn: number;
}

const MAX_DEPARTURES = 24;
const FREQUENCY_SCALE = 16;
const FREQUENCIES = Uint8Array.from({ length: 1024 }, (_, count) => scaledFrequency(count));

/** A search repeated ten times says little more than one made twice. */
function scaledFrequency(count: number): number {
  return Math.min(255, Math.round(FREQUENCY_SCALE * (1 + Math.log(Math.max(count, 1)))));
}

/** The term frequency of the `index`th key, where the keys end at `keysEnd`. */
export function frequencyAt(data: Int32Array, keysEnd: number, index: number): number {
  return ((data[keysEnd + (index >> 2)] >>> ((index & 3) << 3)) & 255) / FREQUENCY_SCALE;
}

function meanOf(bag: Map<number, number> | undefined): number {
  let sum = 0;
  let total = 0;
  bag?.forEach((count, value) => {
    sum += count * value;
    total += count;
  });
  return sum / total;
}

/** Distinct departures in order of day, thinned evenly if there are too many. */
function distinctDepartures(departures: Departure[]): Departure[] {
  const order = (a: Departure, b: Departure): number =>
    a.day - b.day || a.destination - b.destination || a.stay - b.stay;
  const distinct = departures
    .sort(order)
    .filter((one, at) => at === 0 || order(one, departures[at - 1]) !== 0);
  const stride = Math.ceil(distinct.length / MAX_DEPARTURES);
  return distinct.filter((_, at) => at % stride === 0);
}

/** Packs profiles for one list of views. */
export class EntryPacker {
  private readonly names: Set<string>;
  private readonly salts: number[];

  constructor(private readonly views: readonly View[]) {
    this.names = new Set(views.map(({ name }) => name));
    this.salts = views.map(({ name }) => hashText(name));
  }

  pack(profile: Profile, slot: number): Entry {
    const derived = cookieKeys(profile, (name) => this.names.has(name));
    const bags = this.views.map(({ name }) => derived.views.get(name));
    const departures = distinctDepartures(derived.departures);
    const keysAt = 2 * bags.length;
    const keyCount = bags.reduce((sum, bag) => sum + (bag?.size ?? 0), 0);
    const keysEnd = keysAt + keyCount;
    const departuresAt = keysEnd + Math.ceil(keyCount / 4);
    const data = new Int32Array(departuresAt + 3 * departures.length);

    let index = 0;
    bags.forEach((bag, view) => {
      const salt = this.salts[view];
      bag?.forEach((count, key) => {
        data[keysAt + index] = hashPair(salt, key);
        const frequency = count < FREQUENCIES.length ? FREQUENCIES[count] : scaledFrequency(count);
        data[keysEnd + (index >> 2)] |= frequency << ((index & 3) << 3);
        index++;
      });
      data[view] = keysAt + index;
    });
    departures.forEach(({ destination, day, stay }, at) => {
      data[departuresAt + 3 * at] = destination;
      data[departuresAt + 3 * at + 1] = day;
      data[departuresAt + 3 * at + 2] = stay;
    });

    const login = loginOf(profile);
    return {
      cookieId: profile.cookieId,
      slot,
      events: profile.events,
      firstSeen: profile.firstSeen,
      lastSeen: profile.lastSeen,
      login,
      person: login === undefined ? NaN : unitHash(login),
      setAside: setAsideReason(profile),
      meanSearchLevel: meanOf(profile.bags.searchLevel),
      meanLeadDays: meanOf(profile.bags.leadDays),
      activeHours: profile.bags.hour?.size ?? 0,
      data,
      departuresAt,
      weighedIn: -1,
    };
  }
}
