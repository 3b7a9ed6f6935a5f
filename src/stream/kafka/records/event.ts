import avro from 'avsc';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../../support/errors.js';
import { writerType } from '../../../input/sources/avro-type.js';
import type { KafkaRecord } from '../kafka.js';
import { firstEventSchema, type Framed, type SchemaId, schemaText, unframe } from './avro.js';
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
const CLOSE_BRACE = 0x7d;
const SCHEMA_HEADER = '__value_schema_id';
const SCHEMAS_KEPT = 1000;
/** A schema may be registered just after its first use, so an unknown id is asked about again. */
const UNKNOWN_FOR_MS = 5000;

function decoderOf(type: avro.Type, what: string): Decode {
  const failure = new Undecodable('invalid_avro', `the record is cut short, or is not Avro in ${what}`);
  // A topic of several kinds of event has a union of them for its schema.
  const isWrapped = type.typeName === 'union:wrapped';
  return (body) => {
    try {
      const value = type.fromBuffer(body) as object | null;
      return isWrapped && value ? (Object.values(value)[0] as object) : value;
    } catch {
      return failure;
    }
  };
}

function registeredDecoder(id: SchemaId, { type, texts }: RegisteredSchema): Decode {
  if (type === 'JSON') return (body) => body;
  const unsupported = (why: string): Decode => {
    const refusal = new Undecodable(
      'unsupported_schema',
      `schema ${id} is neither valid Avro nor JSON Schema: ${why}`,
    );
    return () => refusal;
  };
  if (type !== 'AVRO') return unsupported(`it is ${type}`);
  try {
    // Fields are then taken by name, so writers may add, drop and reorder them.
    const schemas = texts.map((text) => JSON.parse(text) as avro.Schema);
    return decoderOf(writerType(schemas, { string: new SharedStrings() }), `schema ${id}`);
  } catch (error) {
    return unsupported(messageOf(error).slice(0, 200));
  }
}

/**
 * Plain Avro names no schema, and the first release's ended at `device`. No record fits both, so the one that
 * fitted last is tried first.
 */
function plainDecoder(): Decode {
  const decoders = [firstEventSchema(), JSON.parse(schemaText('event')) as avro.Schema].map((schema) => {
    // avsc's methods on a record would look like fields to the event reader.
    const options = { registry: { string: new SharedStrings() }, omitRecordMethods: true };
    return decoderOf(avro.Type.forSchema(schema, options), 'the schema of schemas/event.avsc');
  });
  return (body) => {
    const payload = decoders[0](body);
    return payload instanceof Undecodable ? decoders.reverse()[0](body) : payload;
  };
}

/**
 * Confluent's serializers may put a record's frame in a header. It is moved to the front of the value, where a
 * dead letter keeps it too. JSON is left alone, since it can be read without its schema.
 */
export function framedValue({ value, headers }: Pick<KafkaRecord, 'value' | 'headers'>): Buffer | null {
  const header = headers?.get(SCHEMA_HEADER);
  if (header === undefined || value === null) return value;
  const framed = unframe(header);
  if (framed === undefined || (value[0] === OPEN_BRACE && value.at(-1) === CLOSE_BRACE)) return value;
  return Buffer.concat([header.subarray(0, header.length - framed.body.length), value]);
}

/** Tells text, plain Avro and framed Avro apart record by record, so that a topic may mix them. */
export class EventDecoder {
  private readonly registry: SchemaRegistry | undefined;
  private readonly plain: Decode = plainDecoder();
  private readonly registered: LRUCache<SchemaId, Decode> = new LRUCache({ max: SCHEMAS_KEPT });

  constructor(schemaRegistryUrl: string | undefined) {
    this.registry = schemaRegistryUrl === undefined ? undefined : new SchemaRegistry(schemaRegistryUrl);
  }

  /** Undefined if the record's schema has yet to be fetched: call `decodeFetching` then. */
  decode(value: Buffer | null): Payload | undefined {
    if (value === null || value[0] === OPEN_BRACE) return value;
    const framed = unframe(value);
    if (framed) return this.registered.get(framed.id)?.(framed.body);
    // In Avro, each optional field opens with a 0 or a 2. Text has neither.
    return value.includes(0) || value.includes(2) ? this.plain(value) : value;
  }

  /** Throws a retryable error while the registry cannot be asked: that is no fault of the record. */
  async decodeFetching(value: Buffer): Promise<Payload> {
    const { id, body } = unframe(value) as Framed;
    const schema = await this.registry?.schema(id);
    const message = this.registry
      ? `the Schema Registry has no schema ${id}`
      : `the record names schema ${id} of a registry: set --schema-registry-url`;
    const decode = schema ? registeredDecoder(id, schema) : () => new Undecodable('unknown_schema', message);
    this.registered.set(id, decode, { ttl: schema ? 0 : UNKNOWN_FOR_MS });
    return decode(body);
  }
}
