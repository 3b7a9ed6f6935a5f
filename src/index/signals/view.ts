import type { CountedBags } from '../../profiles/bags.js';
import type { KeyCounts } from '../../support/key-counts.js';

/** One distinct search. Places and the cabin are hashes, or 0 where unknown. Days count from the epoch. */
export interface SearchedTrip {
  origin: number;
  destination: number;
  /** The origin and the destination before they were taken for their cities. */
  written: [number, number];
  /** The same either way round: the flight home is the same route. */
  route: number;
  cabin: number;
  passengers: number | undefined;
  day: number | undefined;
  back: number | undefined;
  /** Nights away, or -1. */
  stay: number;
  count: number;
}

export interface MainKey {
  key: number;
  count: number;
}

/** What signals read of one cookie. */
export interface KeySource {
  /** No signal reads `login`: a login is a label, never a feature. */
  bags: Omit<CountedBags, 'login'>;
  searches: SearchedTrip[];
  /** The tokens of that bag. */
  hours: number[];
  /** Whether the view is one of those in use. */
  uses(name: string): boolean;
  keysOf(name: string): KeyCounts;
  /** A view's few most frequent keys. */
  mainKeys(name: string): readonly MainKey[];
}

/** Adds a cookie's keys, which are 32-bit integers, each with how often it was seen. */
export interface Keys {
  (cookie: KeySource, keys: KeyCounts): void;
  /** Where each search gives keys of its own. */
  ofSearch?: (search: SearchedTrip) => (number | undefined | false)[];
}

/** A view is one way to see a cookie: a weighted set of keys. */
export interface View {
  /** Models store it, so the keys that it stands for may never change. */
  name: string;
  /** What two cookies that share a key have in common, to follow "same". */
  label: string;
  keys: Keys;
  /** Its keys are too common to find candidates by, and are only compared. */
  common?: true;
  /** A cookie mostly has one value of it, so whether two cookies' main values agree helps to rank candidates. */
  steady?: true;
  /** It tells when a cookie was alive, so it goes when time gaps are switched off. */
  timed?: true;
  /** A key that more cookies than this hold is junk, and counts as not shared. */
  mostHolders?: number;
  /** Its weight in the vectors that `embed` exports. Devices and dates say nothing of taste, and have none. */
  taste?: number;
}
