// Trips that are told by the order of their parts, as in /flights/LHR-JFK/2025-03-01/2025-03-08.

import { monthNumber } from '../events/dates.js';
import { cabinOf } from './cabin.js';
import { type DateText, findDates } from './date-texts.js';
import { partyInText } from './party.js';
import { isCurrency, isRoute, type Route } from './places.js';
import { isNoPlace } from './vocabulary.js';

export interface Sequence extends Route {
  out?: string;
  back?: string;
  passengers?: number;
  cabin?: string;
}

const CODE = String.raw`[ac]?([A-Z]{3})(?:\.AIRPORT|\.CITY|(?:,[A-Z]{3}|,nearby)*)`;
const UPPER_PAIR = new RegExp(
  String.raw`(?<![A-Za-z\d])(?=(${CODE}(?:[-_./|:~*>, ]|[-_ ]to[-_ ]|)${CODE})(?![A-Za-z]))`,
  'g',
);
/** Codes of four letters are those of cities, on sites that write codes in lower case. */
const LOWER_PAIR = /(?<![A-Za-z\d])(?=(([a-z]{3,4})(?:[-_./]|-to-)([a-z]{3,4}))(?![A-Za-z\d]))/g;
/** `MOW1507LED2207` and `LHR01MARJFK08MAR`, with the size of the party at the end. */
const PACKED =
  /(?<![A-Za-z\d])([A-Z]{3})(\d\d)(\d\d|[A-Z]{3})([A-Z]{3})(?:(\d\d)(\d\d|[A-Z]{3}))?[a-z]?(\d{0,3})(?![A-Za-z\d])/;
const MONTH_WORDS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');

interface Pair {
  origin: string;
  destination: string;
  end: number;
}

function pairsIn(
  text: string,
  pattern: RegExp,
  accept: (start: number, end: number, joined: boolean) => boolean,
): Pair[] {
  const pairs: Pair[] = [];
  // `matchAll` would copy the pattern each time. These match no characters, so each search starts one further on.
  pattern.lastIndex = 0;
  for (let found = pattern.exec(text); found; found = pattern.exec(text)) {
    const { 1: whole, 2: first, 3: second, index } = found;
    pattern.lastIndex++;
    const end = index + whole.length;
    if (index < (pairs.at(-1)?.end ?? 0) || isNoPlace(first) || isNoPlace(second)) continue;
    const [origin, destination] = [first.toUpperCase(), second.toUpperCase()];
    if (isRoute(origin, destination) && accept(index, end, whole.length === 6))
      pairs.push({ origin, destination, end });
  }
  return pairs;
}

/** Three capitals may be anything, and three small letters are usually a word, so what stands around them must agree. */
function routesIn(text: string, dates: DateText[], travel: boolean): Pair[] {
  const beforeDate = (end: number): boolean => dates.some(({ start }) => start >= end && start <= end + 1);
  const afterDate = (start: number): boolean => dates.some(({ end }) => end === start - 1);
  const upper = pairsIn(
    text,
    UPPER_PAIR,
    (start, end, joined) => beforeDate(end) || afterDate(start) || (travel && !joined),
  );
  if (upper.length > 0) return upper;
  return pairsIn(text, LOWER_PAIR, (start, end) => {
    if (beforeDate(end)) return travel || text[end] === '/';
    const before = /[^/]*(?=.$)/s.exec(text.slice(0, start))?.[0] ?? '';
    const endsSegment = end === text.length || text[end] === '/';
    return (
      endsSegment &&
      /(?:fl[iy]ghts?|fl[uü]e?ge?|vols|vuelos|voos|voli|vluchten|aereas|routes|fares|round(?:trip)?|oneway)$/.test(
        before,
      )
    );
  });
}

function packedTrip(text: string): Sequence | undefined {
  const found = PACKED.exec(text);
  if (!found) return undefined;
  const [, origin, day, month, destination, backDay, backMonth, party] = found;
  const spell = (dd: string, mm: string): string => `${dd}${MONTH_WORDS[Number(mm) - 1] ?? mm}`;
  if (findDates(spell(day, month)).length === 0) return undefined;
  const passengers = party.split('').reduce((total, digit) => total + Number(digit), 0) || undefined;
  return {
    origin,
    destination,
    out: spell(day, month),
    back: backDay && spell(backDay, backMonth),
    passengers,
  };
}

/** What follows the dates: counts of adults, children and infants, and a cabin. */
export function tailOf(tail: string): Pick<Sequence, 'passengers' | 'cabin'> {
  const counts = /^(?:[/_-]+(?:null|NA))?[/_-]+([1-9])(?:[/_-](\d)(?:[/_-](\d))?(?![\d:])|$)/.exec(tail);
  const cabins = tail.split(/[/;]/).map((segment) => cabinOf(segment));
  return {
    passengers: counts
      ? Number(counts[1]) + Number(counts[2] ?? 0) + Number(counts[3] ?? 0)
      : partyInText(tail),
    cabin: cabins.find((cabin) => cabin !== undefined),
  };
}

/** Ids can pass for dates when they are all digits, so those must stand apart, or next to the route. */
export function standsApart(text: string, { text: date, start, end }: DateText): boolean {
  return /\D/.test(date)
    ? !/^\d+[a-z]+$/i.test(date) || !/[a-z\d]/i.test(text[end] ?? '')
    : !/[a-z]/.test(`${text[start - 1] ?? ''}${text[end] ?? ''}`);
}

/** A route of codes, and the dates around it, in a path or in one value. */
export function codedTrip(text: string, travel: boolean): Sequence | undefined {
  if (text.length < 6 || text.length > 400) return undefined;
  const dates = findDates(text).filter((date) => standsApart(text, date));
  if (dates.length === 0 && !/[A-Z]{3}/.test(text) && !(travel && text.includes('/'))) return undefined;
  const routes = routesIn(text, dates, travel);
  if (routes.length === 0) return packedTrip(text);
  const [{ origin, destination, end }] = routes;
  const later = dates.filter(({ start }) => start >= end);
  const [out, next] = later.length > 0 && dates[0].end < end - 12 ? later : dates;
  // A second date of digits alone is a return only if nothing but the way back stands between the two.
  const adjacent = next && (/\D/.test(next.text) || /^[^a-z\d]{0,12}$/.test(text.slice(out.end, next.start)));
  const back = adjacent ? next : undefined;
  const onward =
    routes.length > 1 &&
    routes[routes.length - 1].destination !== origin &&
    routes[1].destination !== destination;
  const tail = out ? tailOf(text.slice((back ?? out).end)) : {};
  return { origin, destination, onward, out: out?.text, back: back?.text, ...tail };
}

/** The last resort: the first two codes and the first two dates, with anything between them. */
export function scatteredTrip(text: string): Sequence | undefined {
  const found = text.match(/(?<![A-Za-z])[A-Z]{3}(?![A-Za-z])/g) ?? [];
  if (found.length < 2) return undefined;
  const codes = [...new Set(found)].filter(
    (code) => !isNoPlace(code) && !isCurrency(code) && monthNumber(code) === 0,
  );
  const [out, back] = findDates(text).filter((date) => standsApart(text, date));
  if (codes.length < 2 || !out) return undefined;
  return {
    origin: codes[0],
    destination: codes[1],
    onward: codes.length > 2,
    out: out.text,
    back: back?.text,
  };
}
