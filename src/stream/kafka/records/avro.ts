import { readFileSync } from 'node:fs';
import avro from 'avsc';

export type SchemaName = 'event' | 'match' | 'traveller' | 'enriched';

/** Confluent's framing: a 0 and the schema's id in four bytes, or a 1 and its GUID in sixteen. */
const FRAME_BYTES = 5;
const GUID_FRAME_BYTES = 17;

/** A registry's number for a schema, or the schema's GUID. */
export type SchemaId = number | string;

export interface Framed {
  id: SchemaId;
  body: Buffer;
}

export function schemaText(name: SchemaName): string {
  return readFileSync(new URL(`../../../../schemas/${name}.avsc`, import.meta.url), 'utf8');
}

/** The fields that were added to the event's schema after the first release. */
const LATER_FIELDS = ['identifiers', 'ip', 'conversion', 'consentRule'];

export function firstEventSchema(): avro.Schema {
  const schema = JSON.parse(schemaText('event')) as { fields: { name: string }[] };
  return {
    ...schema,
    fields: schema.fields.filter(({ name }) => !LATER_FIELDS.includes(name)),
  } as avro.Schema;
}

export function fitsFirstEvent(event: object): boolean {
  return LATER_FIELDS.every((field) => (event as Record<string, unknown>)[field] == null);
}

let firstEvent: avro.Type | undefined;

/** Plain Avro names no schema, so an event without the later fields is written as the first release's readers expect. */
export function firstEventType(): avro.Type {
  return (firstEvent ??= avro.Type.forSchema(firstEventSchema()));
}

/** Makes the event's type read the first release's records too. */
function readingFirstEvents(type: avro.Type): avro.Type {
  const fromFirst = type.createResolver(firstEventType());
  const fromBuffer: avro.Type['fromBuffer'] = (bytes, resolver, noCheck) =>
    type.fromBuffer(bytes, resolver ?? (type.decode(bytes).offset < 0 ? fromFirst : undefined), noCheck);
  return Object.create(type, { fromBuffer: { value: fromBuffer } }) as avro.Type;
}

const types = new Map<SchemaName, avro.Type>();

export function avroType(name: SchemaName): avro.Type {
  let type = types.get(name);
  if (type === undefined) {
    type = avro.Type.forSchema(JSON.parse(schemaText(name)) as avro.Schema);
    types.set(name, (type = name === 'event' ? readingFirstEvents(type) : type));
  }
  return type;
}

/** Undefined without a frame. Each of our schemas opens with a string that is never empty, so never with 0 or 1. */
export function unframe(bytes: Buffer): Framed | undefined {
  if (bytes[0] === 0 && bytes.length >= FRAME_BYTES) {
    return { id: bytes.readInt32BE(1), body: bytes.subarray(FRAME_BYTES) };
  }
  if (bytes[0] !== 1 || bytes.length < GUID_FRAME_BYTES) return undefined;
  const id = bytes.toString('hex', 1, GUID_FRAME_BYTES).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  return { id, body: bytes.subarray(GUID_FRAME_BYTES) };
}

export function frame(schemaId: number, body: Buffer): Buffer {
  const framed = Buffer.concat([Buffer.alloc(FRAME_BYTES), body]);
  framed.writeUInt32BE(schemaId, 1);
  return framed;
}
