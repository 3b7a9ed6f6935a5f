import { isUtf8 } from 'node:buffer';
import { holdsList, inBatch, recordsIn } from '../envelopes/batches.js';
import type { JsonObject } from '../envelopes/object-cutter.js';
import { openEnvelopes } from '../envelopes/wrappers.js';
import { isTooDeep, LIMITS } from '../events/limits.js';
import { type InputSettings, inputSettings } from '../../settings/groups/input.js';
import { loadSettings } from '../../settings/load.js';
import type { DateOrders } from '../trips/date-order.js';
import { TripReader } from '../trips/trip-reader.js';
import { type Fields, isObject, type RawEvent } from '../events/raw-event.js';
import { parseKeepingDigits, RecordView, unwrap, withNullForNaN } from '../records/fields.js';
import { Layout } from './layout.js';
import { unreadIn } from '../records/leaves.js';
import { Normaliser } from './normalise.js';
import { tooDeep } from './optional-fields.js';
import { type EventOutcome, type Origin, type Outcome, type Refusal, refuse } from './outcome.js';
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

/** What is known of a record from outside it. */
export interface Surroundings extends Pick<Origin, 'columns' | 'table'> {
  /** The rest of the batch that it came in. */
  batch?: Fields;
  /** The outermost envelope that it came in. */
  envelope?: Fields;
}

const ALONE: Surroundings = {};

/** How several records are refused when they are taken for one. */
const SEVERAL = new Set(['invalid_json', 'not_a_record', 'record_too_large']);
/** Of a line that is longer, the middle is gone. */
const LONGEST_SEVERAL = 3 * LIMITS.recordLength;

function isBatch(): Refusal {
  return refuse('not_a_record', 'the record is a batch of calls: give them one at a time');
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
  /** Whether each event comes with the paths that nothing read. That is slow. */
  listsUnread: boolean = false;

  constructor(settings: Partial<InputSettings>) {
    this.settings = resolveInputSettings(settings);
    this.layout = new Layout(this.settings);
    this.normaliser = new Normaliser(this.settings);
    this.trips = new TripReader(this.settings.siteRules);
  }

  get dateOrders(): DateOrders {
    return this.trips.orders;
  }

  /** Takes JSON or a line of Snowplow TSV, as text or as UTF-8, or a record that is already decoded. */
  readonly read = (record: unknown): Outcome => this.readIn(record, ALONE);

  readIn(record: unknown, around: Surroundings = ALONE): Outcome {
    if (typeof record === 'string') return this.readText(record, around);
    if (record instanceof Uint8Array) {
      if (record.length > 4 * LIMITS.recordLength) return tooLarge();
      const bytes = Buffer.from(record.buffer, record.byteOffset, record.length);
      return isUtf8(bytes) ? this.readText(bytes.toString(), around) : notUtf8();
    }
    return this.readValue(record, around);
  }

  /** Reads each record in one that was refused for holding several. Undefined if that was not its fault. */
  readSeveral(
    record: unknown,
    { reason }: Refusal,
    around: Surroundings = ALONE,
  ): { part: JsonObject; outcome: Outcome }[] | undefined {
    const length = typeof record === 'string' || record instanceof Uint8Array ? Buffer.byteLength(record) : 0;
    if (!SEVERAL.has(reason) || length > LONGEST_SEVERAL) return undefined;
    const all = recordsIn(record)?.map((part) => ({
      part,
      outcome: this.readIn(part.bytes, { ...around, batch: part.envelope ?? around.batch }),
    }));
    // Broken JSON falls into pieces too.
    return all?.some(({ outcome }) => reason === 'not_a_record' || outcome.kind !== 'refused')
      ? all
      : undefined;
  }

  /** Reads a record without learning from it, so that later records are read as if it had never come. */
  peek(record: unknown): Outcome {
    this.trips.learns = false;
    const outcome = this.read(record);
    this.trips.learns = true;
    return outcome;
  }

  /** Reads an unsettled event's dates again, in the light of the URLs read since. */
  review(outcome: EventOutcome): void {
    this.trips.review(outcome);
  }

  private readText(given: string, around: Surroundings): Outcome {
    if (given.length > LIMITS.recordLength) return tooLarge();
    const text = given.charCodeAt(0) === 123 ? given : given.trim();
    if (text === '') return refuse('empty_record', 'the record is empty');
    if (text.charCodeAt(0) !== 123) {
      if (isSnowplowLine(given)) return this.readSnowplow(given.split('\t'), around);
      if (isServerLog(text)) return refuse('server_log', SERVER_LOG);
    }
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch {
      // Python writes NaN for a missing number.
      const mended = /NaN|Infinity/.test(text) ? withNullForNaN(text) : text;
      if (mended !== text) return this.readText(mended, around);
      // The parser's own message quotes the record.
      return refuse(
        'invalid_json',
        `the record is not valid JSON${text[0] === '{' && !text.endsWith('}') ? ': it seems cut short' : ''}`,
      );
    }
    return this.readValue(value, around, text);
  }

  private readSnowplow(cells: string[], around: Surroundings): Outcome {
    const isWhole =
      cells.length >= SNOWPLOW_FIELD_COUNT && cells.slice(SNOWPLOW_FIELD_COUNT).join('').trim() === '';
    if (isWhole) return this.readValue(snowplowRecord(cells), around);
    return refuse(
      'wrong_field_count',
      `a Snowplow enriched event has ${SNOWPLOW_FIELD_COUNT} fields, not ${cells.length}`,
    );
  }

  private readValue(value: unknown, around: Surroundings, json?: string, conversion?: unknown): Outcome {
    if (value == null) return refuse('empty_record', 'the record is null');
    if (!isObject(value)) return refuse('not_a_record', 'the record is not an object');
    let raw: RawEvent = value;
    let view: RecordView | undefined;
    if (this.listsUnread || around.envelope || around.batch || !this.layout.isCanonical(value)) {
      if (isTooDeep(value)) return tooDeep();
      const opened = openEnvelopes(value);
      if (opened === null) return { kind: 'set_aside', reason: 'not_a_visit' };
      if (opened !== value) around = { ...around, envelope: around.envelope ?? value };
      if (typeof opened === 'string') return this.readText(opened, around);
      if (Array.isArray(opened.batch)) return isBatch();
      view = this.viewOf(opened, around);
      raw = this.layout.fieldsOf(view);
      if (raw.cookieId === undefined && !raw.cookieless && holdsList(opened)) return isBatch();
    }
    if (json !== undefined && (view?.hasLostDigits || hasNumericId(raw))) {
      const envelope = around.envelope === value ? undefined : around.envelope;
      return this.readValue(parseKeepingDigits(json), { ...around, envelope }, undefined, raw.conversion);
    }
    // As text, a number such as 1.234 could be a thousand and more.
    if (typeof conversion === 'number') raw.conversion = conversion;
    if (around.columns) this.layout.addColumns(raw, around.columns);
    if (around.batch) this.layout.addConsent(raw, around.batch.consent);
    if (around.envelope) this.layout.addConsent(raw, around.envelope.consent);
    const outcome = this.normaliser.read(raw);
    if (outcome.kind !== 'event') return outcome;
    this.trips.complete(outcome);
    if (view && this.listsUnread) outcome.unread = unreadIn(view);
    return outcome;
  }

  private viewOf(record: Fields, { batch, envelope, columns, table }: Surroundings): RecordView {
    const own = inBatch(batch, record);
    const paths = this.listsUnread ? new Set<string>() : undefined;
    return new RecordView(columns ? { ...columns, ...own } : own, { envelope, table, paths });
  }
}

export function createEventReader(settings: Partial<InputSettings> = {}): EventReader {
  return new EventReader(settings);
}
