import { withCompounds } from './choose-compounds.js';
import { ProfileKeys } from '../../index/signals/profile-keys.js';
import { SIGNALS } from '../../index/signals/table.js';
import { attributeName, attributeView } from '../../index/signals/attributes.js';
import { identifierType } from '../../profiles/identifiers.js';
import type { Profile } from '../../profiles/profile.js';
import { identifierRules } from '../../settings/identifier-types.js';
import { IDENTIFIER_PREFIX, identifierView } from '../../index/signals/identifiers.js';
import type { View } from '../../index/signals/view.js';
import type { ProfileList } from '../../profiles/packed.js';

const SAMPLE = 3000;
const MOST_ATTRIBUTE_VIEWS = 16;
const MOST_IDENTIFIER_VIEWS = 8;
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

/** The names that the most cookies have, in alphabetical order. */
function commonest(
  sample: readonly Profile[],
  namesOf: (profile: Profile) => string[],
  most: number,
): string[] {
  const counts = new Map<string, number>();
  for (const profile of sample) tally(new Set(namesOf(profile)), counts);
  const ranked = [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));
  return ranked
    .slice(0, most)
    .map(([name]) => name)
    .sort();
}

function identifierViews(sample: readonly Profile[], rules: readonly string[] | undefined): View[] {
  const ruleOf = identifierRules(rules);
  const types = commonest(
    sample,
    ({ bags }) => [...(bags.identifier?.keys() ?? [])].map(identifierType),
    MOST_IDENTIFIER_VIEWS,
  );
  return types.map((type) => identifierView(type, ruleOf(type).mostCookies));
}

/** The views that the data fills, one for each of the most usual attributes, and the best compounds of those. */
export function chooseViews(
  profiles: ProfileList,
  allowed: (view: View) => boolean,
  inUse: readonly string[] = [],
  identifierTypes?: readonly string[],
): View[] {
  const sample = evenSample(profiles, SAMPLE);
  const namesOf = ({ bags }: Profile): string[] => [...(bags.attribute?.keys() ?? [])].map(attributeName);
  const attributes = commonest(sample, namesOf, MOST_ATTRIBUTE_VIEWS).map(attributeView);

  const coverage = new Map<string, number>();
  const views = [...SIGNALS, ...attributes];
  const cookie = new ProfileKeys(views);
  for (const profile of sample) {
    cookie.load(profile);
    for (const view of views) if (cookie.keysOf(view.name).size > 0) tally([view.name], coverage);
  }
  const isFilled = (name: string): boolean => (coverage.get(name) ?? 0) > LEAST_COVERAGE * sample.length;
  // Places are taken for their cities only where `exactPlace` is in use, so it stays even while it is empty.
  const plain = views.filter(
    (view) => allowed(view) && isFilled(view.name === 'exactPlace' ? 'place' : view.name),
  );
  // No compound has an identifier for a part, as that would get round its cap.
  const behavioural = withCompounds(
    profiles,
    plain,
    inUse.filter((name) => !name.startsWith(IDENTIFIER_PREFIX)),
  );
  return [...behavioural, ...identifierViews(sample, identifierTypes)].filter(allowed);
}
