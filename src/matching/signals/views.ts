import type { KeyCounts } from '../pool/key-counts.js';
import type { Cookie } from './cookie.js';
import { attributeView, ATTRIBUTE_PREFIX } from './attributes.js';
import { SIGNALS } from './table.js';

/** Adds a cookie's keys, which are 32-bit integers, each with how often it was seen. */
export type Keys = (cookie: Cookie, keys: KeyCounts) => void;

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
  /** Its weight in the vectors that `embed` exports. Devices and dates say nothing of taste, and have none. */
  taste?: number;
}

export function viewNamed(name: string): View | undefined {
  if (name.startsWith(ATTRIBUTE_PREFIX)) return attributeView(name.slice(ATTRIBUTE_PREFIX.length));
  return SIGNALS.find((view) => view.name === name);
}

export function viewsNamed(names: readonly string[]): View[] {
  return names.flatMap((name) => viewNamed(name) ?? []);
}
