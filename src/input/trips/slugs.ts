// Trips whose places are names or ids in the path, as in /bus/lyon/paris/2025-03-01 and /hotels-in-rome.

import { findDates } from './date-texts.js';
import { type Place, placeOf, type Route } from './places.js';
import { type Sequence, standsApart, tailOf } from './sequences.js';
import { isPageWords, LEAD_SEGMENT, TRAVEL_WORD } from './vocabulary.js';

const OPEN_DATE = /^(?:anytime|flexible|no-return)$/;
const LOCALE = /^[a-z]{2}(?:[-_][a-z]{2})?$/i;
const LODGING =
  '(?:hotels|hostels|hoteles|hoteis|apartments|accommodation|campsites|(?:vacation|holiday)-rentals)';
const STAY_SLUG = new RegExp(
  `^(?:cheap-)?${LODGING}[-_](?:(?:in|en|em|a|near)[-_])?(.+)$|^(.+?)[-_]${LODGING}(?:[-_]list)?$`,
  'i',
);
const STAY_SEGMENT = new RegExp(`${LODGING}|hotel|stays`, 'i');
/** "To" in English, German, French, Dutch and the Iberian languages, and signs that stand for it. */
const BETWEEN = /[-_](?:to|nach|vers|naar|para|a)[-_]|--|~|\s[-–]\s/i;

function slugPlace(segment: string | undefined): Place | undefined {
  if (segment === undefined || LOCALE.test(segment) || isPageWords(segment)) return undefined;
  if (TRAVEL_WORD.test(segment.replace(/airport|(?:bus|train|coach|ferry)[- ](?:station|terminal)/i, '')))
    return undefined;
  return placeOf(segment.replace(/\.html?$/, '').replace(/-[a-z]\d+$/, ''));
}

function nameIn(segment: string | undefined): string | undefined {
  const place = slugPlace(segment);
  return place?.kind === 'code' || place?.kind === 'name' ? place.text : undefined;
}

/** Both ends in one text. With a mere hyphen between them, each must be one word. */
export function splitRoute(text: string): Route | undefined {
  const ends = [BETWEEN, /[-_,|>]/]
    .map((separator) => text.split(separator))
    .find(({ length }) => length === 2);
  const [origin, destination] = (ends ?? []).map(nameIn);
  return origin && destination ? { origin, destination } : undefined;
}

/** Two segments of one kind, each of which may be followed by its id. */
function routeOf(slugs: string[]): Route | undefined {
  const isId = (slug: string): boolean => /^\d+$/.test(slug);
  const ends = slugs.length === 4 && isId(slugs[1]) && isId(slugs[3]) ? [slugs[0], slugs[2]] : slugs;
  const [first, second] = ends.length === 2 ? ends.map(slugPlace) : [];
  if (first && /^(?:any|every)where$/.test(ends[1])) return { origin: first.text };
  if (!first || !second) return undefined;
  const isNamed = ({ kind }: Place): boolean => kind === 'code' || kind === 'name';
  const isAlike =
    isNamed(first) === isNamed(second) || (ends[0].length === ends[1].length && !ends.some(isId));
  return isAlike ? { origin: first.text, destination: second.text } : undefined;
}

/** `349-372`, right before a date. A year and a month are no route. */
function idPair(segment: string = ''): Route | undefined {
  const [, origin, destination] =
    /^(?!20\d\d-)([1-9]\d{1,8}(?:_\d+)?)-([1-9]\d{1,8}(?:_\d+)?)$/.exec(segment) ?? [];
  return origin === undefined ? undefined : { origin, destination };
}

/** `hotels-in-rome` and `rome-hotels`. */
function stayIn(segments: string[]): string | undefined {
  const found = segments.map((segment) => STAY_SLUG.exec(segment.replace(/\.html?$/, ''))).findLast(Boolean);
  return nameIn(found?.[1] ?? found?.[2]);
}

export interface PathClues {
  travel: boolean;
  /** Whether a parameter gives a date, and whether it is a check-in. */
  dated: boolean;
  stay: boolean;
}

/** Places in a path: those before its dates, or those that follow a word such as `hotels`. */
export function sluggedTrip(segments: string[], { travel, dated, stay }: PathClues): Sequence | undefined {
  const dates = segments.map((segment) => findDates(segment).filter((date) => standsApart(segment, date)));
  const at = segments.findIndex((segment, index) => dates[index][0]?.start === 0 || OPEN_DATE.test(segment));
  const before = at < 0 ? segments : segments.slice(0, at);
  const lead = before.findLastIndex((segment) => LEAD_SEGMENT.test(segment));
  const slugs = lead < 0 ? [] : before.slice(lead + 1).filter((segment) => !LOCALE.test(segment));
  const isStay = stay || before.some((segment) => STAY_SEGMENT.test(segment));
  const isAboutRoutes = before.some((segment) =>
    /(?:routes?|bus|trains?|ferr(?:y|ies)|tickets)$/.test(segment),
  );
  const joined = !isStay && slugs.length === 1 && isAboutRoutes ? splitRoute(slugs[0]) : undefined;
  if (at < 0) {
    if (slugs.length === 2 && slugs[1] === 'homes') return { destination: nameIn(slugs[0]) };
    if (!dated) return before.some((segment) => /routes?$/.test(segment)) ? joined : undefined;
    const route = isStay || !travel ? undefined : (joined ?? routeOf(slugs));
    return route ?? { destination: (slugs.length === 1 ? nameIn(slugs[0]) : undefined) ?? stayIn(segments) };
  }
  const [out, back] = OPEN_DATE.test(segments[at]) ? [] : [...dates[at], ...(dates[at + 1] ?? [])];
  const route = isStay
    ? undefined
    : (joined ?? idPair(before.at(-1)) ?? routeOf(lead < 0 && travel ? before.slice(-2) : slugs));
  if (!travel && !route && !back) return undefined;
  const destination = slugs.length <= 2 ? nameIn(slugs.at(-1)) : undefined;
  const tail = tailOf(`/${segments.slice(at + (dates[at + 1]?.length ? 2 : 1)).join('/')}`);
  return {
    ...(route ?? { destination: destination ?? stayIn(before) }),
    out: out?.text,
    back: back?.text,
    ...tail,
  };
}
