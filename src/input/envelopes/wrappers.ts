// What connectors and brokers wrap around a record. It comes off before the record's source is recognised.
import { type Fields, isObject } from '../events/raw-event.js';
import { textOf, unwrap } from '../records/fields.js';

/** The record inside, which may be JSON text. Null if the envelope only says that a row was deleted. */
export type Inside = Fields | string | null;

/** Airbyte's raw tables keep each record in this column. */
export const AIRBYTE_COLUMN = '_airbyte_data';

/** For each kind of envelope, what it holds, or undefined if the record is not of that kind. */
const KINDS: Record<string, (record: Fields) => unknown> = {
  kafkaConnect: (record) =>
    record.schema !== undefined && Object.keys(record).length === 2 ? record.payload : undefined,
  debezium: ({ op, before, after }) =>
    (after !== undefined || before !== undefined) && /^[cudrt]$/.test(textOf(op))
      ? (after ?? null)
      : undefined,
  flattenedDebezium: ({ __deleted }) => (__deleted === true || __deleted === 'true' ? null : undefined),
  airbyte: (record) => record[AIRBYTE_COLUMN] ?? record._AIRBYTE_DATA,
  flattenedAirbyte: ({ _ab_cdc_deleted_at: deletedAt }) =>
    deletedAt !== undefined && /\d/.test(textOf(deletedAt)) ? null : undefined,
  airbyteOrSingerMessage: ({ type, record, stream }) =>
    type === 'RECORD' && isObject(record) ? (stream === undefined ? record.data : record) : undefined,
  cloudEvent: ({ specversion, data, data_base64: base64 }) => {
    if (specversion === undefined) return undefined;
    return typeof base64 === 'string' ? Buffer.from(base64, 'base64').toString() : (data ?? undefined);
  },
};
const OPENERS = Object.values(KINDS);

/** Undefined if the record is no envelope. */
function insideOf(record: Fields): Inside | undefined {
  for (const open of OPENERS) {
    const inside = unwrap(open(record));
    if (inside === null || isObject(inside) || typeof inside === 'string') return inside;
    if (Array.isArray(inside)) return { batch: inside };
  }
  return undefined;
}

/** The record without its envelopes, as far as they open without parsing. One that is in none is itself. */
export function openEnvelopes(record: Fields): Inside {
  const plain = unwrap(record);
  const own = isObject(plain) ? plain : record;
  const inside = insideOf(own);
  return inside === undefined ? own : isObject(inside) ? openEnvelopes(inside) : inside;
}
