import { Cookie } from '../signals/cookie.js';
import type { Entry } from '../pool/entry.js';
import { SIGNALS } from '../signals/table.js';
import { attributeName, attributeView } from '../signals/attributes.js';
import type { View } from '../signals/views.js';
import type { ProfileList } from '../../profiles/packed.js';

const SAMPLE = 3000;
const MOST_ATTRIBUTE_VIEWS = 16;
/** A view must be filled for this share of cookies to be worth its columns. */
const LEAST_COVERAGE = 0.005;

/** At most `most` items, at even steps. */
export function evenSample<Item>(
  items: { length: number; at(index: number): Item | undefined },
  most: number,
): Item[] {
  const stride = Math.ceil(items.length / most) || 1;
  return Array.from({ length: Math.ceil(items.length / stride) }, (_, at) => items.at(at * stride) as Item);
}

function tally(names: Iterable<string>, counts: Map<string, number>): void {
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
}

/** The views that the data fills, and one for each of the most usual attributes. */
export function chooseViews(profiles: ProfileList, allowed: (view: View) => boolean): View[] {
  const sample = evenSample(profiles, SAMPLE);
  const attributeCounts = new Map<string, number>();
  for (const { bags } of sample)
    tally(new Set([...(bags.attribute?.keys() ?? [])].map(attributeName)), attributeCounts);
  const attributes = [...attributeCounts]
    .sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1))
    .slice(0, MOST_ATTRIBUTE_VIEWS)
    .map(([name]) => attributeView(name));

  const coverage = new Map<string, number>();
  const views = [...SIGNALS, ...attributes];
  const cookie = new Cookie(views);
  for (const profile of sample) {
    cookie.load(profile);
    for (const view of views) if (cookie.keysOf(view.name).size > 0) tally([view.name], coverage);
  }
  return views.filter(
    (view) => allowed(view) && (coverage.get(view.name) ?? 0) > LEAST_COVERAGE * sample.length,
  );
}

/**
 * By view: how much more often a key turns up in the same person's other cookie than in a stranger's.
 * This is what makes a shared home city count for more than an equally rare shared tracking code.
 */
export function learnViewWeights(
  pairs: readonly (readonly [Entry, Entry])[],
  views: number,
  shareHolding: (key: number) => number,
): number[] {
  const sums = Array.from({ length: views }, () => ({ kept: 0.1, possible: 1 }));
  for (const [own, other] of pairs) {
    const theirs = new Set(other.data.subarray(2 * views, other.data[views - 1]));
    for (let view = 0, at = 2 * views; view < views; view++) {
      for (; at < own.data[view]; at++) {
        const byChance = shareHolding(own.data[at]);
        if (byChance === 0) continue;
        sums[view].kept += Number(theirs.has(own.data[at])) - byChance;
        sums[view].possible += 1 - byChance;
      }
    }
  }
  return sums.map(({ kept, possible }) => Number(Math.min(1, Math.max(0.01, kept / possible)).toFixed(3)));
}
