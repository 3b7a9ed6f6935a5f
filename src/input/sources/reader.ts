import { isUtf8 } from 'node:buffer';
import { LIMITS } from '../events/limits.js';
import { type InputSettings, inputSettings } from '../../settings/groups/input.js';
import { loadSettings } from '../../settings/load.js';
import { TripReader } from '../trips/trip-reader.js';
import { type Fields, isObject, type RawEvent } from '../events/raw-event.js';
import { parseKeepingDigits, RecordView, unwrap, withNullForNaN } from './fields.js';
import { isTooDeep, Layout } from './layout.js';
import { Normaliser } from './normalise.js';
import { tooDeep } from './optional-fields.js';
import { type EventOutcome, type Outcome, type Refusal, refuse } from './outcome.js';
import { isSnowplowLine, SNOWPLOW_FIELD_COUNT, snowplowRecord } from '../vendors/snowplow.js';

/** The combined log format of Apache and nginx, the W3C format, and their kin. */
export function isServerLog(line: string): boolean {
  return /^(?:\S+ ){3,4}\[\d\d\/\w{3}\/\d{4}:|^#(?:Fields|Software|Version): /.test(line);
}

export const SERVER_LOG =
  'this is a web-server log with no cookie field that can be read, and an IP address is no stand-in for one: ' +
  'log JSON lines that hold a visitor cookie, and name it with --mapping cookieId=NAME';

export function tooLarge(): Refusal {
  return refuse('record_too_large', `the record is longer than ${LIMITS.recordLength} characters`);
}

export function notUtf8(): Refusal {
  return refuse(
    'invalid_encoding',
    'the text is not UTF-8; for a file, name its encoding, as in --encoding windows-1252',
  );
}

/** Fills in the defaults. Other groups' settings may be passed along, and are ignored. */
export function resolveInputSettings(settings: Partial<InputSettings>): InputSettings {
  return loadSettings(inputSettings, { flags: settings });
}

function within(envelope: Fields | undefined, record: Fields): Fields {
  if (envelope?.batch === undefined) return record;
  const { sentAt, receivedAt, context } = envelope;
  const merged = { ...(isObject(context) && context), ...(isObject(record.context) && record.context) };
  return { sentAt, receivedAt, ...record, context: merged };
}

function hasNumericId(raw: RawEvent): boolean {
  if (isObject(raw.identifiers) && Object.values(raw.identifiers).some(isNumber)) return true;
  return isNumber(raw.cookieId) || isNumber(raw.userKey) || isNumber(raw.userId) || isNumber(raw.eventId);
}

function isNumber(value: unknown): boolean {
  return value !== undefined && typeof value !== 'string' && typeof unwrap(value) === 'number';
}

/**
 * Reads records of any source into events. It is synchronous, does no I/O and never throws on a bad record.
 * All that it remembers is caches, and the day-month order that each site's URLs have shown.
 */
export class EventReader {
  readonly settings: InputSettings;
  readonly layout: Layout;
  private readonly normaliser: Normaliser;
  private readonly trips: TripReader;
  private envelope: Fields | undefined;

  constructor(settings: Partial<InputSettings>) {
    this.settings = resolveInputSettings(settings);
    this.layout = new Layout(this.settings);
    this.normaliser = new Normaliser(this.settings);
    this.trips = new TripReader(this.settings.siteRules);
  }

  /** Takes JSON or a line of Snowplow TSV, as text or as UTF-8, or a record that is already decoded. */
  readonly read = (record: unknown): Outcome => {
    if (typeof record === 'string') return this.readText(record);
    if (record instanceof Uint8Array) {
      if (record.length > 4 * LIMITS.recordLength) return tooLarge();
      const bytes = Buffer.from(record.buffer, record.byteOffset, record.length);
      return isUtf8(bytes) ? this.readText(bytes.toString()) : notUtf8();
    }
    return this.readValue(record);
  };

  /** Reads a record without learning from it, so that later records are read as if it had never come. */
  peek(record: unknown): Outcome {
    this.trips.learns = false;
    const outcome = this.read(record);
    this.trips.learns = true;
    return outcome;
  }

  /** Reads a record of a batch. It takes the batch's context and times where it has none of its own. */
  readIn(record: Buffer, envelope: Fields | undefined): Outcome {
    this.envelope = envelope;
    const outcome = this.read(record);
    this.envelope = undefined;
    return outcome;
  }

  /** Reads an unsettled event's dates again, in the light of the URLs read since. */
  review(outcome: EventOutcome): void {
    this.trips.review(outcome);
  }

  private readText(given: string): Outcome {
    if (given.length > LIMITS.recordLength) return tooLarge();
    const text = given.charCodeAt(0) === 123 ? given : given.trim();
    if (text === '') return refuse('empty_record', 'the record is empty');
    if (text.charCodeAt(0) !== 123) {
      if (isSnowplowLine(given)) return this.readSnowplow(given.split('\t'));
      if (isServerLog(text)) return refuse('server_log', SERVER_LOG);
    }
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch {
      // Python writes NaN for a missing number.
      const mended = /NaN|Infinity/.test(text) ? withNullForNaN(text) : text;
      if (mended !== text) return this.readText(mended);
      // The parser's own message quotes the record.
      return refuse(
        'invalid_json',
        `the record is not valid JSON${text[0] === '{' && !text.endsWith('}') ? ': it seems cut short' : ''}`,
      );
    }
    return this.readValue(value, text);
  }

  private readSnowplow(cells: string[]): Outcome {
    const isWhole =
      cells.length >= SNOWPLOW_FIELD_COUNT && cells.slice(SNOWPLOW_FIELD_COUNT).join('').trim() === '';
    if (isWhole) return this.readValue(snowplowRecord(cells));
    return refuse(
      'wrong_field_count',
      `a Snowplow enriched event has ${SNOWPLOW_FIELD_COUNT} fields, not ${cells.length}`,
    );
  }

  private readValue(value: unknown, json?: string, conversion?: unknown): Outcome {
    if (value == null) return refuse('empty_record', 'the record is null');
    if (!isObject(value)) return refuse('not_a_record', 'the record is not an object');
    let raw: RawEvent = value;
    let isRounded = false;
    if (!this.layout.isCanonical(value)) {
      if (isTooDeep(value)) return tooDeep();
      if (Array.isArray(value.batch))
        return refuse('not_a_record', 'the record is a batch of calls: send one call a record');
      const record = unwrap(value);
      const view = new RecordView(within(this.envelope, isObject(record) ? record : value));
      raw = this.layout.fieldsOf(view);
      isRounded = view.hasLostDigits;
    }
    if (json !== undefined && (isRounded || hasNumericId(raw)))
      return this.readValue(parseKeepingDigits(json), undefined, raw.conversion);
    // As text, a number such as 1.234 could be a thousand and more.
    if (typeof conversion === 'number') raw.conversion = conversion;
    const outcome = this.normaliser.read(raw);
    if (outcome.kind === 'event') this.trips.complete(outcome);
    return outcome;
  }
}

export function createEventReader(settings: Partial<InputSettings> = {}): EventReader {
  return new EventReader(settings);
}
