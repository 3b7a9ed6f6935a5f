import { hashText } from '../../support/hash.js';
import type { View } from './view.js';

export const IDENTIFIER_PREFIX = 'identifier:';

/** A type of identifier as evidence. Its name holds its cap, since a model is fitted to that. */
export function identifierView(type: string, mostHolders: number): View {
  return {
    name: `${IDENTIFIER_PREFIX}${type}:${mostHolders}`,
    label: `identifier (${type})`,
    mostHolders,
    keys: ({ bags }, keys) =>
      bags.identifier?.forEach((_, token) => token.startsWith(`${type}=`) && keys.add(hashText(token), 1)),
  };
}
