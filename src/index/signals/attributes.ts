import { hashText } from '../../support/hash.js';
import type { Keys, View } from './view.js';

export const ATTRIBUTE_PREFIX = 'attribute:';

/** The name in a token of the attribute bag. */
export function attributeName(token: string): string {
  return token.slice(0, token.indexOf('=')).replaceAll('%3D', '=');
}

/** An attribute that has a view of its own. */
export function attributeView(attribute: string): View {
  const start = `${attribute.replaceAll('=', '%3D')}=`;
  return {
    name: ATTRIBUTE_PREFIX + attribute,
    label: attribute,
    steady: true,
    keys: ({ bags }, keys) =>
      bags.attribute?.forEach((count, token) => token.startsWith(start) && keys.add(hashText(token), count)),
  };
}

/** The attributes that have no view of their own. */
export const otherAttributes: Keys = (cookie, keys) =>
  cookie.bags.attribute?.forEach((count, token) => {
    if (!cookie.uses(ATTRIBUTE_PREFIX + attributeName(token))) keys.add(hashText(token), count);
  });
