// Trips that are told in a sentence, or in a slug made of one.

import { findDates } from './date-texts.js';
import { partyInText } from './party.js';
import { placeOf } from './places.js';
import type { Sequence } from './sequences.js';

const WORD = String.raw`\p{L}[\p{L}.']{0,30}(?:[- ]\p{L}[\p{L}.']{0,30}){0,4}?`;
const END = String.raw`(?=$|\.html?$|[- ](?:on|in|for|from|to|through|flights?|trains?|bus(?:es)?|ferry|coach|tickets|cheap|one[- ]?way|round[- ]?trip|\d)\b|[- ]\d)`;
const FROM = new RegExp(String.raw`\bfrom[- ](${WORD})${END}`, 'iu');
const TO = new RegExp(String.raw`\bto[- ](${WORD})${END}`, 'iu');
const BEFORE_TO = new RegExp(
  String.raw`^(?:cheap[- ])?(?:(?:flights?|trains?|bus(?:es)?|ferry|coach)[- ])?(${WORD})[- ]to[- ]`,
  'iu',
);

/** `Flights to CTA from KRK on 2026-11-16` and `london-to-paris`. */
export function wordedTrip(text: string): Sequence | undefined {
  if (
    text.length > 200 ||
    /\b(?:how|what|things|where|when|time|ways?|guide|places|need|back|up|welcome)[- ](?:\w+[- ])?to\b/i.test(
      text,
    )
  )
    return undefined;
  const read = (pattern: RegExp): string | undefined => placeOf(pattern.exec(text)?.[1] ?? '')?.text;
  const destination = read(TO);
  if (destination === undefined) return undefined;
  const [out, back] = findDates(text);
  return {
    origin: read(FROM) ?? read(BEFORE_TO),
    destination,
    out: out?.text,
    back: back?.text,
    passengers: partyInText(text),
  };
}
