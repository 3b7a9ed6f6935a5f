import avro from 'avsc';
import { LRUCache } from 'lru-cache';
import { DAY_MS } from '../../../../profiles/trip.js';
import { FRAME_BYTES, isFramed, schemaText } from './avro.js';
import type { DeadLetterReason } from './dead-letter.js';
import { type RegisteredSchema, SchemaRegistry } from './registry.js';
import { SharedStrings } from './shared-strings.js';

/** Why a record's bytes gave nothing for the event reader to read. */
export class Undecodable {
  readonly kind = 'refused';
  readonly reason: DeadLetterReason;
  readonly message: string;

  constructor(reason: DeadLetterReason, message: string) {
    this.reason = reason;
    this.message = message;
  }
}

/** Text as bytes, a decoded Avro record, or null for a record with no value. */
export type Payload = Buffer | object | null | Undecodable;
type Decode = (body: Buffer) => Payload;

const OPEN_BRACE = 0x7b;
const SCHEMAS_KEPT = 1000;
/** A schema may be registered just after its first use, so an unknown id is asked about again. */
const UNKNOWN_FOR_MS = 5000;

/** Ids are often longs, which must not be rounded. */
function exactLong(): avro.Type {
  return avro.types.LongType.__with({
    fromBuffer: (bytes: Buffer) => {
      const value = bytes.readBigInt64LE();
      return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    },
    toBuffer: (value: number | string) => Buffer.from(BigInt64Array.of(BigInt(value)).buffer),
    fromJSON: Number,
    toJSON: Number,
    isValid: (value: unknown) => typeof value === 'number',
    compare: (a: number, b: number) => Math.sign(a - b),
  }) as avro.Type;
}

class CalendarDate extends avro.types.LogicalType {
  override _fromValue(days: number): string {
    return new Date(days * DAY_MS).toISOString().slice(0, 10);
  }

  override _toValue(date: string): number {
    return Date.parse(date) / DAY_MS;
  }
}

/** `texts` ends with the schema, after those that it refers to. */
function decoderOf(texts: string[], what: string, primitives: Record<string, avro.Type> = {}): Decode {
  const options = {
    registry: { ...primitives, string: new SharedStrings() },
    logicalTypes: { date: CalendarDate },
    // avsc's methods on a record would look like fields to the event reader.
    omitRecordMethods: true,
  };
  const [type] = texts.map((text) => avro.Type.forSchema(JSON.parse(text) as avro.Schema, options)).slice(-1);
  const failure = new Undecodable('invalid_avro', `the record is cut short, or is not Avro in ${what}`);
  return (body) => {
    try {
      return type.fromBuffer(body) as object;
    } catch {
      return failure;
    }
  };
}

function registeredDecoder(id: number, { type, texts }: RegisteredSchema): Decode {
  if (type === 'JSON') return (body) => body;
  const unsupported = new Undecodable(
    'unsupported_schema',
    `schema ${id} is neither valid Avro nor JSON Schema`,
  );
  if (type !== 'AVRO') return () => unsupported;
  try {
    // Fields are then taken by name, so writers may add, drop and reorder them.
    return decoderOf(texts, `schema ${id}`, { long: exactLong() });
  } catch {
    return () => unsupported;
  }
}

/**
 * Plain Avro names no schema, and the first release's ended at `device`. No record fits both, so the one that
 * fitted last is tried first.
 */
function plainDecoder(): Decode {
  const current = JSON.parse(schemaText('event')) as { fields: { name: string }[] };
  const fields = current.fields.slice(0, current.fields.findIndex(({ name }) => name === 'device') + 1);
  const decoders = [current, { ...current, fields }].map((schema) =>
    decoderOf([JSON.stringify(schema)], 'the schema of schemas/event.avsc'),
  );
  return (body) => {
    const payload = decoders[0](body);
    return payload instanceof Undecodable ? decoders.reverse()[0](body) : payload;
  };
}

/** Tells text, plain Avro and framed Avro apart record by record, so that a topic may mix them. */
export class EventDecoder {
  private readonly registry: SchemaRegistry | undefined;
  private readonly plain: Decode = plainDecoder();
  private readonly registered: LRUCache<number, Decode> = new LRUCache({ max: SCHEMAS_KEPT });

  constructor(schemaRegistryUrl: string | undefined) {
    this.registry = schemaRegistryUrl === undefined ? undefined : new SchemaRegistry(schemaRegistryUrl);
  }

  /** Undefined if the record's schema has yet to be fetched: call `decodeFetching` then. */
  decode(value: Buffer | null): Payload | undefined {
    if (value === null || value[0] === OPEN_BRACE) return value;
    if (isFramed(value)) return this.registered.get(value.readUInt32BE(1))?.(value.subarray(FRAME_BYTES));
    // In Avro, each optional field opens with a 0 or a 2. Text has neither.
    return value.includes(0) || value.includes(2) ? this.plain(value) : value;
  }

  /** Throws a retryable error while the registry cannot be asked: that is no fault of the record. */
  async decodeFetching(value: Buffer): Promise<Payload> {
    const id = value.readUInt32BE(1);
    const schema = id < 2 ** 31 ? await this.registry?.schema(id) : undefined;
    const message = this.registry
      ? `the Schema Registry has no schema ${id}`
      : `the record names schema ${id} of a registry: set --schema-registry-url`;
    const decode = schema ? registeredDecoder(id, schema) : () => new Undecodable('unknown_schema', message);
    this.registered.set(id, decode, { ttl: schema ? 0 : UNKNOWN_FOR_MS });
    return decode(value.subarray(FRAME_BYTES));
  }
}
