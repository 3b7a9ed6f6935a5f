import { chooseCompounds } from './choose-compounds.js';
import { Cookie } from '../signals/cookie.js';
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

/** The views that the data fills, one for each of the most usual attributes, and the best compounds of those. */
export function chooseViews(
  profiles: ProfileList,
  allowed: (view: View) => boolean,
  inUse: readonly string[] = [],
): View[] {
  const sample = evenSample(profiles, SAMPLE);
  const attributeCounts = new Map<string, number>();
  for (const { bags } of sample)
    tally(new Set([...(bags.attribute?.keys() ?? [])].map(attributeName)), attributeCounts);
  const attributes = [...attributeCounts]
    .sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1))
    .slice(0, MOST_ATTRIBUTE_VIEWS)
    .map(([name]) => name)
    .sort()
    .map(attributeView);

  const coverage = new Map<string, number>();
  const views = [...SIGNALS, ...attributes];
  const cookie = new Cookie(views);
  for (const profile of sample) {
    cookie.load(profile);
    for (const view of views) if (cookie.keysOf(view.name).size > 0) tally([view.name], coverage);
  }
  const isFilled = (name: string): boolean => (coverage.get(name) ?? 0) > LEAST_COVERAGE * sample.length;
  // Places are taken for their cities only where `exactPlace` is in use, so it stays even while it is empty.
  const plain = views.filter(
    (view) => allowed(view) && isFilled(view.name === 'exactPlace' ? 'place' : view.name),
  );
  return [...plain, ...chooseCompounds(profiles, plain, inUse).filter(allowed)];
}
