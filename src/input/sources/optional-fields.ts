import { type ClickEvent, VALUE_SEPARATOR } from '../events/event.js';
import { isTooDeep, LIMITS } from '../events/limits.js';
import { type Scrubber, withoutEmails } from '../events/scrub.js';
import type { TimeReader } from '../events/time.js';
import { plainAgent } from '../events/user-agent.js';
import { isObject, type RawEvent } from '../events/raw-event.js';
import { isNoValue, nested, unwrap } from '../records/fields.js';
import { type Note, type Refusal, refuse } from './outcome.js';

export function ambiguousDate(field: string, value: unknown): Refusal {
  const text = String(value).trim();
  return refuse(
    'ambiguous_date',
    `${field} ${text} may be day first or month first: set --date-order to dmy or mdy`,
  );
}

/** Faster than `trim` where there is nothing to take off, as in nearly every field. */
function trimmed(text: string): string {
  const first = text.charCodeAt(0);
  const last = text.charCodeAt(text.length - 1);
  return first > 32 && first < 127 && last > 32 && last < 127 ? text : text.trim();
}

/** Reads the fields that an event can do without. One that makes no sense is left out, with a note. */
export class OptionalFields {
  /** What the last call of `read` found. The caller resets them. */
  notes: Note[] | undefined;
  refusal: Refusal | undefined;
  private readonly times: TimeReader;
  private readonly scrubber: Scrubber;

  constructor(times: TimeReader, scrubber: Scrubber) {
    this.times = times;
    this.scrubber = scrubber;
  }

  note(note: Note): undefined {
    if (!this.notes?.includes(note)) (this.notes ??= []).push(note);
    return undefined;
  }

  /** Every event gets the same shape, which keeps the code that reads events monomorphic. */
  read(raw: RawEvent, cookieId: string, timestamp: number): ClickEvent {
    return {
      cookieId,
      timestamp,
      url: this.url(raw.url),
      site: this.words(raw.site, 'site'),
      userAgent: this.agent(raw.userAgent),
      browser: this.words(raw.browser, 'browser'),
      os: this.words(raw.os, 'os'),
      device: this.words(raw.device, 'device'),
      city: this.words(raw.city, 'city'),
      // Namibia.
      country: unwrap(raw.country) === 'NA' ? 'NA' : this.words(raw.country, 'country'),
      language: this.words(raw.language, 'language'),
      productType: this.words(raw.productType, 'productType'),
      productName: this.words(raw.productName, 'productName'),
      searchLevel: this.count(raw.searchLevel),
      origin: this.words(raw.origin, 'origin'),
      destination: this.words(raw.destination, 'destination'),
      departureDate: this.date(raw.departureDate, 'departureDate'),
      returnDate: this.date(raw.returnDate, 'returnDate'),
      passengers: this.count(raw.passengers),
      cabin: this.words(raw.cabin, 'cabin'),
      attributes: this.attributes(raw.attributes),
      eventId: this.text(raw.eventId, 'eventId'),
      consent: undefined,
      userKey: undefined,
      identifiers: undefined,
      ip: undefined,
      conversion: this.amount(raw.conversion),
    };
  }

  private text(value: unknown, field: string, limit: number = LIMITS.textLength): string | undefined {
    if (typeof value === 'string') {
      const text = trimmed(value);
      if (text.length <= limit) return isNoValue(text) ? undefined : text;
      const reason = field === 'url' ? 'url_too_long' : 'field_too_long';
      this.refusal = refuse(reason, `${field} is longer than ${limit} characters`);
      return undefined;
    }
    // A data frame's missing value is NaN, in a column of any type.
    if (value == null || Number.isNaN(value)) return undefined;
    if (typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean')
      return String(value);
    if (value instanceof Date) return value.toJSON() ?? undefined;
    const inner = unwrap(value);
    const isScalar = typeof inner !== 'object' || inner === null;
    return inner !== value && isScalar ? this.text(inner, field, limit) : this.invalid(value, 'invalid_text');
  }

  /** Text that a site may have built from what a visitor typed. */
  private words(value: unknown, field: string): string | undefined {
    const text = this.text(value, field);
    if (text === undefined) return undefined;
    const scrubbed = this.scrubber.field(text);
    if (scrubbed !== text) this.note('scrubbed');
    return scrubbed;
  }

  invalid(value: unknown, note: Note): undefined {
    if (isTooDeep(value)) this.refusal = tooDeep();
    return this.note(note);
  }

  private url(value: unknown): string | undefined {
    const given = this.text(value, 'url', LIMITS.urlLength);
    if (given === undefined) return undefined;
    // Servers log the whole request line.
    const url =
      given.charCodeAt(0) > 90 ? given : (/^[A-Z]{3,7} (\S+)(?: HTTP\/[\d.]+)?$/.exec(given)?.[1] ?? given);
    const scrubbed = this.scrubber.url(url);
    if (scrubbed !== url) this.note('scrubbed');
    return scrubbed;
  }

  private agent(value: unknown): string | undefined {
    const text = this.text(value, 'userAgent');
    return text && withoutEmails(plainAgent(text));
  }

  private count(value: unknown): number | undefined {
    if (value == null || Number.isNaN(value)) return undefined;
    if (typeof value === 'number') {
      return Number.isInteger(value) && value >= 0 && value < 1e6 ? value : this.note('invalid_number');
    }
    const text = this.text(value, 'a number');
    if (text === undefined) return undefined;
    // 1,000 and 1.000 could be one or a thousand.
    const isNumber = /^\+?\d+(?:[.,](?!\d{3}$)\d+)?(?:e[+-]?\d+)?$/i.test(text);
    return isNumber ? this.count(Number(text.replace(',', '.'))) : this.note('invalid_number');
  }

  private amount(value: unknown): number | undefined {
    if (value == null || Number.isNaN(value)) return undefined;
    const given = unwrap(value);
    if (typeof given === 'number') return Number.isFinite(given) ? given : this.note('invalid_conversion');
    const text = this.text(given, 'conversion')?.replace(/\p{Sc}|[\s']/gu, '');
    if (text === undefined) return undefined;
    // Only a mark that is followed by three digits, and by no other mark, could be either kind.
    if (/^[+-]?[1-9]\d{0,2}[.,]\d{3}$/.test(text)) return this.note('invalid_conversion');
    const found = /^([+-]?(?:\d+|\d{1,3}(?:[.,]\d{3})+))(?:[.,](\d+))?(e[+-]?\d\d?)?$/i.exec(text);
    if (!found) return this.note('invalid_conversion');
    return this.amount(Number(`${found[1].replace(/[.,]/g, '')}.${found[2] ?? 0}${found[3] ?? ''}`));
  }

  private date(value: unknown, field: string): string | undefined {
    if (value == null) return undefined;
    const given = value instanceof Date ? value : this.text(value, field);
    if (given === undefined) return undefined;
    const found = this.times.date(given);
    if (typeof found !== 'string') return found.date;
    if (found === 'ambiguous') this.refusal = ambiguousDate(field, given);
    return this.note('invalid_date');
  }

  private attributes(value: unknown): Record<string, string> | undefined {
    if (value == null || (typeof value === 'string' && isNoValue(value.trim()))) return undefined;
    const given = nested(value);
    if (given == null) return undefined;
    if (!isObject(given)) return this.invalid(given, 'invalid_attributes');
    const names = Object.keys(given);
    if (names.length > LIMITS.attributes) {
      this.refusal = refuse('too_many_attributes', `there are more than ${LIMITS.attributes} attributes`);
      return undefined;
    }
    const kept: [string, string][] = [];
    for (const name of names) {
      const one = given[name];
      const text = Array.isArray(one) ? this.list(name, one) : this.attribute(name, one);
      if (text !== undefined) kept.push([name, text]);
    }
    // Unlike assignment, this makes `__proto__` an ordinary key.
    return kept.length > 0 ? Object.fromEntries(kept) : undefined;
  }

  private attribute(name: string, value: unknown): string | undefined {
    const text = this.text(value, 'an attribute');
    if (text === undefined || this.text(name, "an attribute's name") === undefined) return undefined;
    const scrubbed = this.scrubber.attribute(name, text);
    if (scrubbed !== text) this.note('scrubbed');
    return scrubbed;
  }

  private list(name: string, items: unknown[]): string | undefined {
    const values = items.slice(0, LIMITS.attributeValues).flatMap((item) => this.attribute(name, item) ?? []);
    let length = -1;
    const fitting = values.filter((value) => (length += value.length + 1) <= LIMITS.textLength);
    if (items.length > LIMITS.attributeValues || fitting.length < values.length) this.note('long_list');
    return fitting.join(VALUE_SEPARATOR) || undefined;
  }
}

export function tooDeep(): Refusal {
  return refuse('nested_too_deeply', `the record is nested more than ${LIMITS.nesting} levels deep`);
}
