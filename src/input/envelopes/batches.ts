// Several records that came as one: Segment's batches, lists, and objects that run together.
import { asBuffer } from '../../support/decompress.js';
import { isTooDeep } from '../events/limits.js';
import { type Fields, isObject } from '../events/raw-event.js';
import { parseKeepingDigits } from '../records/fields.js';
import { type JsonObject, LIST_NAMES, ObjectCutter } from './object-cutter.js';
import { openEnvelopes } from './wrappers.js';

/** Whether a record has a list under a name that exports give to their records. */
export function holdsList(record: Fields): boolean {
  return LIST_NAMES.some((name) => Array.isArray(record[name]) && isObject(record[name][0]));
}

/** A call takes its batch's context and times where it has none of its own. */
export function inBatch(batch: Fields | undefined, record: Fields): Fields {
  if (batch?.batch === undefined) return record;
  const { sentAt, receivedAt, context } = batch;
  if ((sentAt ?? receivedAt ?? context) === undefined) return record;
  const merged = { ...(isObject(context) && context), ...(isObject(record.context) && record.context) };
  return { sentAt, receivedAt, ...record, context: merged };
}

function parsed(text: string): unknown {
  try {
    return /\d{16}/.test(text) ? parseKeepingDigits(text) : JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The JSON that is left when every envelope is off. Bytes that are in none stay as they are. */
function innermost(record: unknown): Buffer {
  const text =
    record instanceof Uint8Array
      ? asBuffer(record)
      : typeof record === 'string'
        ? Buffer.from(record)
        : undefined;
  const value = text ? parsed(text.toString()) : record;
  const inside = isObject(value) && !isTooDeep(value) ? openEnvelopes(value) : null;
  if (inside !== null && inside !== value) return innermost(inside);
  return (
    text ??
    Buffer.from(JSON.stringify(value, (_, one: unknown) => (typeof one === 'bigint' ? String(one) : one)))
  );
}

/** The records in a line, a row or a Kafka record, or undefined if it is just one. */
export function recordsIn(record: unknown): JsonObject[] | undefined {
  const bytes = innermost(record);
  const cutter = new ObjectCutter();
  const objects = [...cutter.push(bytes), ...cutter.end()];
  const isList = objects[0]?.envelope !== undefined || /^\s*\[\s*\{/.test(bytes.toString('latin1', 0, 64));
  return isList || objects.length > 1 ? objects : undefined;
}

/** Some of a batch's records, as a batch that reads as they did. */
export function batchOf(objects: readonly JsonObject[]): Buffer {
  const { sentAt, receivedAt, context, consent } = objects[0].envelope ?? {};
  const rest = JSON.stringify({ sentAt, receivedAt, context, consent }).slice(1, -1);
  return Buffer.from(
    `{${rest && `${rest},`}"batch":[${objects.map(({ bytes }) => bytes.toString()).join(',')}]}`,
  );
}
