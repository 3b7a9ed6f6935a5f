import type { ClickEvent } from '../input/events/event.js';
import { foldName } from '../settings/field-names.js';
import { type Counted, tokensIn } from '../support/key-counts.js';

/** `type=hash`, with the type folded, so that `Device ID` and `deviceId` are one. */
export function identifierTokens({ identifiers }: ClickEvent): string[] | undefined {
  if (identifiers === undefined) return undefined;
  return Object.entries(identifiers).map(([type, hash]) => `${foldName(type)}=${hash}`);
}

export function identifierType(token: string): string {
  return token.slice(0, token.indexOf('='));
}

/** A cookie's identifiers, in an order that does not depend on their arrival. Undefined if it has none. */
export function identifiersIn(bag: Counted<string> | undefined): string[] | undefined {
  return bag?.size ? tokensIn(bag).sort() : undefined;
}
