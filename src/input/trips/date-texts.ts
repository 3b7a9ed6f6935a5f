import {
  DATE_PATTERN,
  dateOfDay,
  DAY_MS,
  MONTH,
  monthNumber,
  type Reading,
  readingsOf,
} from '../events/dates.js';
import { memoise } from '../../support/memo.js';
import type { DateRole, Named } from './names.js';

/** A date as a URL spells it. */
export interface DateText {
  text: string;
  /** Where it stands in the text that it was found in. */
  start: number;
  end: number;
}

/** The dates of a trip, not yet read. */
export interface TripDates {
  out?: string;
  back?: string;
  /** The fewest days after which `back` is a return rather than the arrival of the outward journey. */
  shortestStay?: number;
}

const DATES = new RegExp(
  String.raw`(?<!\d)(?:(20\d{6})(?:\d{4}|\d{6})|(${DATE_PATTERN}|\d\d?[- ]?${MONTH}(?![a-z])))(?!\d)`,
  'gi',
);

/** The readings of a spelling that has a year. */
export const readingsOfText: (text: string) => Reading[] = memoise(20_000, readingsOf);

export function hasYear(text: string): boolean {
  return !/^\d\d?[- ]?\p{L}+$/u.test(text);
}

export function findDates(text: string): DateText[] {
  const found: DateText[] = [];
  if (text.length < 4 || text.length > 400 || !/\d/.test(text)) return found;
  DATES.lastIndex = 0;
  for (let match = DATES.exec(text); match; match = DATES.exec(text)) {
    const date = match[1] ?? match[2];
    if (!hasYear(date) || readingsOfText(date).length > 0) {
      found.push({ text: date, start: match.index, end: DATES.lastIndex });
    }
  }
  return found;
}

/** A calendar's midnight in epoch time is up to half a day off UTC's, either way. */
function epochDate(value: string): string | undefined {
  if (!/^[12]\d{9}(?:\d{3})?$/.test(value)) return undefined;
  const time = Number(value.padEnd(13, '0'));
  return time % 900_000 === 0 ? dateOfDay(Math.ceil(time / DAY_MS - 0.5)) : undefined;
}

function datesIn(value: string): string[] {
  const found = findDates(value);
  // A date that a parameter is named for starts its value, after a weekday at most.
  if (found.length > 0 && /^(?:[a-z]{3,9},? |\W)?$/i.test(value.slice(0, found[0].start)))
    return found.map(({ text }) => text);
  const epoch = epochDate(value);
  return epoch ? [epoch] : [];
}

/** Joins a day, a month and a year, of which the month may also hold the year. */
function joinParts({
  day,
  month,
  year,
}: Partial<Record<'day' | 'month' | 'year', string>>): string | undefined {
  if (day === undefined || month === undefined) return undefined;
  const both = /^(?<y>20\d\d)\D?(?<m>\d\d?)$/.exec(month) ?? /^(?<m>\d\d?)\D?(?<y>20\d\d)$/.exec(month);
  const text = `${both?.groups?.y ?? year}-${both?.groups?.m ?? (monthNumber(month) || month)}-${day}`;
  return /^\d{4}-\d\d?-\d\d?$/.test(text) && readingsOfText(text).length > 0 ? text : undefined;
}

interface Candidate {
  texts: string[];
  stem: string;
  index: number;
  prefixed: boolean;
}

function candidatesOf(parameters: Named[]): Partial<Record<DateRole, Candidate[]>> {
  const found: Partial<Record<DateRole, Candidate[]>> = {};
  const parts: Partial<Record<DateRole, Record<string, string>>> = {};
  for (const { meaning, value } of parameters) {
    const texts = meaning.date ? datesIn(value) : [];
    const { stem, index, prefixed } = meaning;
    if (meaning.date && texts.length > 0) (found[meaning.date] ??= []).push({ texts, stem, index, prefixed });
    else if (meaning.datePart) (parts[meaning.datePart.role] ??= {})[meaning.datePart.part] ??= value;
  }
  for (const role of Object.keys(parts) as DateRole[]) {
    const text = joinParts(parts[role] ?? {});
    if (text) (found[role] ??= []).push({ texts: [text], stem: role, index: -1, prefixed: true });
  }
  for (const candidates of Object.values(found)) {
    candidates.sort((a, b) => Number(a.prefixed) - Number(b.prefixed) || a.index - b.index);
  }
  return found;
}

/** The dates that parameters name. Which is which can depend on whether the trip has an origin. */
export function namedDates(parameters: Named[]): ((hasOrigin: boolean) => TripDates) | undefined {
  const found = candidatesOf(parameters);
  const { out, departure, arrival, back, some } = found;
  if (!out && !departure && !arrival && !back && !some) return undefined;
  return (hasOrigin) => {
    // `dateIn` and `dateOut` are a flight's way back and way out, but a hotel's first and last day.
    if (!hasOrigin && back && /^(?:date)?in(?:date)?$/.test(back[0].stem))
      return { out: back[0].texts[0], back: out?.[0].texts[0] };
    const stay = !hasOrigin && (out ?? arrival);
    const legs =
      stay || (departure?.[0].prefixed ? (out ?? departure) : (departure ?? out)) || some || arrival;
    if (!legs) return { back: back?.[0].texts[0] };
    const [first] = legs;
    const next = legs.find(
      (leg) =>
        leg !== first &&
        (leg.stem === first.stem
          ? leg.index > first.index || leg.texts[0] !== first.texts[0]
          : first.stem === 'od'),
    );
    const given =
      back?.[0].texts[0] ?? first.texts[1] ?? next?.texts[0] ?? (stay ? departure?.[0].texts[0] : undefined);
    if (given !== undefined || legs === arrival) return { out: first.texts[0], back: given };
    return { out: first.texts[0], back: arrival?.[0].texts[0], shortestStay: 3 };
  };
}
