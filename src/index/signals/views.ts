import { attributeView, ATTRIBUTE_PREFIX } from './attributes.js';
import { compoundOf, partNames } from './compounds.js';
import { IDENTIFIER_PREFIX, identifierView } from './identifiers.js';
import { RETIRED } from './retired.js';
import { SIGNALS } from './table.js';
import type { View } from './view.js';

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
