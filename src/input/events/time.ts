import { DateTime } from 'luxon';
import {
  DATE_PATTERN,
  dateOfDay,
  type DateOrder,
  DAY_MS,
  isCalendarDate,
  type Reading,
  readingsOf,
} from './dates.js';
import { LIMITS } from './limits.js';
import { memoise } from '../../support/memo.js';

export type TimeProblem = 'invalid' | 'ambiguous' | 'out_of_range' | 'rounded';

export interface TimeOptions {
  timeZone?: string;
  dateOrder?: DateOrder;
}

const SPREADSHEET_DAY_OF_1970 = 25_569;

const DATE_AND_TIME = new RegExp(
  String.raw`^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(${DATE_PATTERN})` +
    String.raw`(?:(?:[T:_]|,?\s+)(\d\d?)(?:[:.]?(\d\d)(?:[:.]?(\d\d)([.,]\d+)?)?)?\s*([ap]m)?)?` +
    String.raw`\s*(Z|UTC|GMT)?(?:([+-])(\d\d?):?(\d\d)?)?(?:\[[\w/+-]+\])?$`,
  'i',
);

/** The number that `count` digits spell, or NaN. */
function digits(text: string, from: number, count: number): number {
  let value = 0;
  for (let at = from; at < from + count; at++) {
    const digit = text.charCodeAt(at) - 48;
    value = digit >= 0 && digit <= 9 ? value * 10 + digit : NaN;
  }
  return value;
}

/** The first day of each month since 1900, as it comes up. */
const monthStarts = new Int32Array(12 * (10_000 - 1900));

function monthStart(months: number): number {
  return (monthStarts[months] ||= Date.UTC(1900, months) / DAY_MS);
}

/** Midnight UTC of the YYYY-MM-DD that starts a text, or NaN. */
function isoMidnight(text: string): number {
  if (text.charCodeAt(4) !== 45 || text.charCodeAt(7) !== 45) return NaN;
  const year = digits(text, 0, 4);
  const month = digits(text, 5, 2);
  const day = digits(text, 8, 2);
  return year >= 1900 && isCalendarDate(year, month, day)
    ? (monthStart((year - 1900) * 12 + month - 1) + day - 1) * DAY_MS
    : NaN;
}

/** Reads 2025-01-06T00:01:36Z, with or without milliseconds, ten times faster than the general path. */
function isoTime(text: string): number {
  const { length } = text;
  if ((length !== 20 && length !== 24) || text[length - 1] !== 'Z' || text[10] !== 'T') return NaN;
  if (text[13] !== ':' || text[16] !== ':' || (length === 24 && text[19] !== '.')) return NaN;
  const hour = digits(text, 11, 2);
  const minute = digits(text, 14, 2);
  const second = digits(text, 17, 2);
  if (hour > 23 || minute > 59 || second > 59) return NaN;
  const fraction = length === 24 ? digits(text, 20, 3) : 0;
  return isoMidnight(text) + ((hour * 60 + minute) * 60 + second) * 1000 + fraction;
}

/** The accepted years span less than a factor of 1,000, so at most one unit fits. */
function epochTime(value: number): number | TimeProblem {
  const time = value < 1e11 ? value * 1000 : value < 1e14 ? value : value < 1e17 ? value / 1e3 : value / 1e6;
  return inRange(value < 1e11 ? Math.round(time) : Math.floor(time));
}

function inRange(time: number): number | TimeProblem {
  if (Number.isNaN(time)) return 'invalid';
  return time >= LIMITS.earliestTime && time < LIMITS.latestTime ? time : 'out_of_range';
}

export class TimeReader {
  private readonly dateOrder: DateOrder | undefined;
  private readonly timeZone: string;
  /** The zone's offset in minutes, by quarter of an hour on the wall clock. */
  private readonly offsetAt: (quarter: number) => number;
  private readonly readings = memoise(10_000, readingsOf);

  constructor({ timeZone = 'UTC', dateOrder }: TimeOptions) {
    this.dateOrder = dateOrder;
    this.timeZone = timeZone;
    this.offsetAt = memoise(100_000, (quarter: number) => {
      const wall = DateTime.fromMillis(quarter * 900_000, { zone: 'UTC' });
      return wall.setZone(timeZone, { keepLocalTime: true }).offset;
    });
  }

  /** Milliseconds since the epoch. */
  time(value: unknown): number | TimeProblem {
    if (typeof value === 'string') {
      const time = isoTime(value);
      return Number.isNaN(time) ? this.spelledTime(value.trim()) : inRange(time);
    }
    if (typeof value === 'number') return epochTime(value);
    if (typeof value === 'bigint') return this.spelledTime(String(value));
    return value instanceof Date ? inRange(value.getTime()) : 'invalid';
  }

  /** The calendar day as written, whatever time and zone follow it. */
  date(value: unknown): { date: string } | TimeProblem {
    if (typeof value === 'string' && value.length === 10 && isoMidnight(value) > 0) return { date: value };
    const text = value instanceof Date ? this.dayOf(value) : String(value).trim();
    if (/^[1-5]\d{4}$/.test(text)) {
      // Avro counts days from 1970 and spreadsheets from 1900. Travel dates fit only one of the two.
      return { date: dateOfDay(Number(text) - (Number(text) < 34_000 ? 0 : SPREADSHEET_DAY_OF_1970)) };
    }
    const found = text.length <= 64 ? DATE_AND_TIME.exec(text) : null;
    return found ? this.choose(found[1]) : 'invalid';
  }

  /** A Date at midnight UTC stands for that day. Any other is an instant, on the configured zone's calendar. */
  private dayOf(date: Date): string {
    const zone = date.getTime() % DAY_MS === 0 ? 'UTC' : this.timeZone;
    return DateTime.fromJSDate(date, { zone }).toISODate() ?? '';
  }

  private choose(text: string): Reading | TimeProblem {
    const all = this.readings(text);
    // Nobody who writes dots puts the month first, and 25/01/06 is not how anybody saves 6 January 2025.
    const order = this.dateOrder ?? (text.includes('.') ? 'dmy' : undefined);
    const left = all.filter(
      (one) => one.order === undefined || (order ? one.order === order : one.order !== 'ymd'),
    );
    if (left.length === 0 || /^\d{6}$/.test(text)) return 'invalid';
    return left.every(({ day }) => day === left[0].day) ? left[0] : 'ambiguous';
  }

  private spelledTime(text: string): number | TimeProblem {
    if (text.length > 64) return 'invalid';
    if (/^\d[.,]\d{0,6}E\+\d\d$/i.test(text)) return 'rounded';
    const compact = text.replace(/^((?:19|20)\d{6})(\d{4}|\d{6})$/, '$1T$2');
    if (/^-?\d+(?:[.,]\d+)?(?:e\+?\d+)?$/i.test(compact) && compact.length !== 8) {
      // Nanoseconds have more digits than a double holds.
      return epochTime(Number(compact.replace(/^(\d{15,16})\d{3}$/, '$1').replace(',', '.')));
    }
    const found = DATE_AND_TIME.exec(compact);
    if (!found) return /^[+-]?\d{5,}-\d\d-/.test(text) ? 'out_of_range' : 'invalid';
    const [, date, hour = '0', minute = '0', second = '0', fraction = '', half, utc, sign, hours, minutes] =
      found;
    const day = this.choose(date);
    if (typeof day === 'string') return /^(?:0|1[0-8])\d\d\d?-/.test(date) ? 'out_of_range' : day;
    if (+hour > (half ? 12 : 23) || +minute > 59 || +second > 60 || +hours > 14) return 'invalid';
    const hour24 = half ? (+hour % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : +hour;
    const milliseconds = Number(fraction.slice(1, 4).padEnd(3, '0'));
    const wall = day.day * DAY_MS + ((hour24 * 60 + +minute) * 60 + +second) * 1000 + milliseconds;
    const stated = sign ? (sign === '-' ? -1 : 1) * (+hours * 60 + +(minutes ?? 0)) : utc ? 0 : undefined;
    return inRange(wall - (stated ?? this.offsetAt(Math.floor(wall / 900_000))) * 60_000);
  }
}
