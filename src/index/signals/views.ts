import type { KeyCounts } from '../key-counts.js';
import type { Cookie, Search } from './cookie.js';
import { attributeView, ATTRIBUTE_PREFIX } from './attributes.js';
import { compoundOf, partNames } from './compounds.js';
import { IDENTIFIER_PREFIX, identifierView } from './identifiers.js';
import { RETIRED } from './retired.js';
import { SIGNALS } from './table.js';

/** Adds a cookie's keys, which are 32-bit integers, each with how often it was seen. */
export interface Keys {
  (cookie: Cookie, keys: KeyCounts): void;
  /** Where each search gives keys of its own. */
  ofSearch?: (search: Search) => (number | undefined | false)[];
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

export function viewNamed(name: string): View | undefined {
  if (name.startsWith(ATTRIBUTE_PREFIX)) return attributeView(name.slice(ATTRIBUTE_PREFIX.length));
  if (name.startsWith(IDENTIFIER_PREFIX)) {
    const [, type, mostHolders] = name.split(':');
    return identifierView(type, Number(mostHolders));
  }
  const parts = partNames(name)?.map(viewNamed);
  if (parts?.every((part) => part !== undefined)) return compoundOf(parts);
  return [...SIGNALS, ...RETIRED].find((view) => view.name === name);
}

export function viewsNamed(names: readonly string[]): View[] {
  return names.flatMap((name) => viewNamed(name) ?? []);
}
