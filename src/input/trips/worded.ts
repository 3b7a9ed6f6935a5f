// Trips whose places are names rather than codes: slugs in a path, or a sentence.

import { findDates } from './date-texts.js';
import { partyInText } from './party.js';
import { placeOf } from './places.js';
import { type Sequence, standsApart, tailOf } from './sequences.js';
import { TRAVEL_WORD } from './vocabulary.js';

const OPEN_DATE = /^(?:anytime|flexible|no-return)$/;

function slugPlace(segment: string | undefined): string | undefined {
  if (
    segment === undefined ||
    /^[a-z]{2}[-_][a-z]{2}$/i.test(segment) ||
    TRAVEL_WORD.test(segment.replace(/airport/i, ''))
  )
    return undefined;
  const place = placeOf(segment.replace(/-[a-z]\d+$/, ''));
  return place?.kind === 'id' ? undefined : place?.text;
}

/** Places by name in a path: those before its dates, or those that follow a word such as `hotels`. */
export function sluggedTrip(segments: string[], travel: boolean, dated: boolean): Sequence | undefined {
  const dates = segments.map((segment) => findDates(segment).filter((date) => standsApart(segment, date)));
  const at = segments.findIndex((segment, index) => dates[index][0]?.start === 0 || OPEN_DATE.test(segment));
  const lead = segments.findLastIndex(
    (segment, index) =>
      (at < 0 || index < at) && /^(?:s|search|results?|hotels|stays|cars|flights|trains?|bus)$/.test(segment),
  );
  if (at < 0) {
    const last = segments.length - (segments.at(-1) === 'homes' ? 2 : 1);
    const known = segments.at(-1) === 'homes' || dated;
    return known && lead >= 0 && last === lead + 1 ? { destination: slugPlace(segments[last]) } : undefined;
  }
  const [out, back] = OPEN_DATE.test(segments[at]) ? [] : [...dates[at], ...(dates[at + 1] ?? [])];
  const slugs = lead >= 0 ? segments.slice(lead + 1, at) : [];
  if (!travel && slugs.length !== 2 && !back) return undefined;
  const places =
    slugs.length === 2
      ? slugs.map(slugPlace)
      : [undefined, slugs.length === 1 ? slugPlace(slugs[0]) : undefined];
  const isStay = /hotels|stays/.test(segments[lead] ?? '');
  const tail = tailOf(`/${segments.slice(at + (dates[at + 1]?.length ? 2 : 1)).join('/')}`);
  return {
    origin: isStay ? undefined : places[0],
    destination: places[1],
    out: out?.text,
    back: back?.text,
    ...tail,
  };
}

const WORD = String.raw`\p{L}[\p{L}.']{0,30}(?:[- ]\p{L}[\p{L}.']{0,30}){0,4}?`;
const END = String.raw`(?=$|\.html?$|[- ](?:on|in|for|from|to|through|flights?|trains?|bus|tickets|cheap|one[- ]?way|round[- ]?trip|\d)\b|[- ]\d)`;
const FROM = new RegExp(String.raw`\bfrom[- ](${WORD})${END}`, 'iu');
const TO = new RegExp(String.raw`\bto[- ](${WORD})${END}`, 'iu');
const BEFORE_TO = new RegExp(
  String.raw`^(?:cheap[- ])?(?:(?:flights?|trains?|bus)[- ])?(${WORD})[- ]to[- ]`,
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
