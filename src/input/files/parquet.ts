import { isUtf8 } from 'node:buffer';
import { tableFromIPC } from '@uwdata/flechette';
import {
  type AsyncBuffer,
  asyncBufferFromFile,
  type FileMetaData,
  parquetMetadataAsync,
  parquetReadObjects,
  parquetSchema,
  type SchemaTree,
} from 'hyparquet';
import { FixedOffsetZone, Info } from 'luxon';
import { BlockTooLarge } from '../../support/decompress.js';
import { messageOf, TripstitchError } from '../../support/errors.js';
import { memoise } from '../../support/memo.js';
import { decimalOf, textOfBytes } from '../events/binary.js';
import { dateOfDay } from '../events/dates.js';
import { type Fields, isObject } from '../events/raw-event.js';
import { type Bytes, inputError } from './bytes.js';
import { rowGroupCodecs } from './parquet-codecs.js';

type Convert = (value: unknown) => unknown;

const parsers = {
  dateFromDays: dateOfDay,
  // Decoding bytes that are not UTF-8 would make one id of many.
  stringFromBytes(bytes: Uint8Array | undefined): string | undefined {
    if (!bytes) return undefined;
    return isUtf8(bytes)
      ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString()
      : textOfBytes(bytes);
  },
};

const MAX_HELD_BYTES = 512 * 2 ** 20;

/** Parquet is read from its end, so a stream has to be held whole. A plain file is read a row group at a time. */
async function open(path: string, source: string | Bytes): Promise<AsyncBuffer> {
  if (typeof source === 'string') return asyncBufferFromFile(source);
  const parts: Buffer[] = [];
  let length = 0;
  for await (const part of source) {
    if ((length += part.length) > MAX_HELD_BYTES)
      throw inputError(
        path,
        'is Parquet of more than 512 MiB, which must be given as a plain file: unpack it, or save it',
      );
    parts.push(part);
  }
  const whole = Buffer.concat(parts);
  return { byteLength: length, slice: (start, end) => new Uint8Array(whole.subarray(start, end)).buffer };
}

/** Parquet itself keeps no zones, but pandas, Polars and Arrow note each column's. Null is a time without one. */
function zonesOf({ key_value_metadata: notes }: FileMetaData): Map<string, string | null> {
  const schema = notes?.find(({ key }) => key === 'ARROW:schema')?.value;
  const fields = schema ? tableFromIPC(new Uint8Array(Buffer.from(schema, 'base64'))).schema.fields : [];
  return new Map(
    fields.flatMap(({ name, type }) => ('timezone' in type ? [[name, type.timezone ?? null]] : [])),
  );
}

/** As text without a zone, a time is read in the configured one. */
const wallClock: Convert = (time) => (time instanceof Date ? time.toJSON()?.slice(0, -1) : time);

/** As text in its own zone, midnight in Paris stays on its day. */
function inZone(name: string): Convert | undefined {
  const zone = Info.normalizeZone(/^[+-]/.test(name) ? `UTC${name}` : name);
  if (!zone.isValid || zone.equals(FixedOffsetZone.utcInstance)) return undefined;
  const offsetAt = memoise(100_000, (quarter: number) => zone.offset(quarter * 900_000));
  return (time) => {
    if (!(time instanceof Date)) return time;
    const offset = offsetAt(Math.floor(time.getTime() / 900_000));
    const wall = new Date(time.getTime() + offset * 60_000).toJSON();
    return wall?.replace('Z', FixedOffsetZone.instance(offset).formatOffset(0, 'short'));
  };
}

const withoutBytes: Convert = (value) => {
  if (value instanceof Uint8Array) return textOfBytes(value);
  if (Array.isArray(value)) return value.map(withoutBytes);
  if (!isObject(value) || value instanceof Date) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withoutBytes(inner)]));
};

/**
 * What must still be done to a column's values, if anything. It takes the mark off a wide decimal, so that
 * the reader gives its bytes and not a rounded number.
 */
function converterOf(
  { element, children, path }: SchemaTree,
  zones: Map<string, string | null>,
): Convert | undefined {
  const { type, logical_type: logical, converted_type: converted } = element;
  if (
    converted === 'LIST' ||
    converted === 'MAP' ||
    (element.repetition_type === 'REPEATED' && path.length > 0)
  )
    return undefined;
  if (children.length > 0) {
    const converters = children.flatMap((column) => {
      const convert = converterOf(column, zones);
      return convert ? [{ name: column.element.name, convert }] : [];
    });
    if (converters.length === 0) return undefined;
    return (row) => {
      if (isObject(row))
        for (const { name, convert } of converters) if (row[name] != null) row[name] = convert(row[name]);
      return row;
    };
  }
  if (converted === 'DECIMAL' && (element.precision ?? 0) > 15) {
    element.converted_type = element.logical_type = undefined;
    return (value) => decimalOf(value as Uint8Array | bigint, element.scale ?? 0);
  }
  if (logical?.type === 'TIMESTAMP' && !logical.isAdjustedToUTC) return wallClock;
  const zone = zones.get(path.join('.'));
  // INT96 says nothing of zones. Spark and Hive write it in UTC.
  if (zone === null) return type === 'INT96' ? wallClock : undefined;
  return zone === undefined ? undefined : inZone(zone);
}

/** Rows of a file, counted from 0, up to but without `end`. */
export interface RowRange {
  start: number;
  end: number;
}

const RANGE_ROWS = { least: 32_768, most: 131_072 };
/** A damaged file may claim any number of rows. */
const MOST_RANGES = 100_000;

/** Parts of a file that can be read apart: small row groups are joined, and large ones cut. */
export async function parquetRanges(path: string): Promise<RowRange[]> {
  const { row_groups: groups } = await parquetMetadataAsync(await asyncBufferFromFile(path));
  const ranges: RowRange[] = [];
  let [start, end] = [0, 0];
  for (const group of groups) {
    end += Number(group.num_rows);
    if (end - start < RANGE_ROWS.least && group !== groups.at(-1)) continue;
    const step = Math.ceil((end - start) / Math.ceil((end - start) / RANGE_ROWS.most));
    for (; start < end; start = Math.min(start + step, end)) {
      if (ranges.length === MOST_RANGES) throw new RangeError('it has too many rows');
      ranges.push({ start, end: Math.min(start + step, end) });
    }
  }
  return ranges;
}

export async function* parquetRows(
  path: string,
  source: string | Bytes,
  range: RowRange = { start: 0, end: Infinity },
): AsyncGenerator<Fields[]> {
  try {
    const file = await open(path, source);
    const metadata = await parquetMetadataAsync(file);
    const hasBytes = metadata.schema.some(
      (column) => column.type?.endsWith('BYTE_ARRAY') && !(column.converted_type ?? column.logical_type),
    );
    const convert = converterOf(parquetSchema(metadata), zonesOf(metadata));
    let groupEnd = 0;
    for (const group of metadata.row_groups) {
      const rowStart = Math.max(groupEnd, range.start);
      const rowEnd = Math.min((groupEnd += Number(group.num_rows)), range.end);
      if (rowStart >= rowEnd) continue;
      const rows = await parquetReadObjects({
        file,
        metadata,
        compressors: await rowGroupCodecs(new Set(group.columns.map(({ meta_data }) => meta_data?.codec))),
        parsers,
        utf8: false,
        rowStart,
        rowEnd,
      });
      if (convert) rows.forEach(convert);
      for (let at = 0; at < rows.length; at += 4096) {
        const batch = rows.slice(at, at + 4096);
        yield hasBytes ? (withoutBytes(batch) as Fields[]) : batch;
      }
    }
  } catch (cause) {
    if (cause instanceof TripstitchError) throw cause;
    const hint = cause instanceof BlockTooLarge ? '' : ', and may be cut short';
    throw inputError(path, `cannot be read as Parquet${hint}: ${messageOf(cause)}`, cause);
  }
}
