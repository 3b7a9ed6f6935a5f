import { readFileSync } from 'node:fs';
import avro from 'avsc';

export type SchemaName = 'event' | 'match' | 'traveller';

/** Confluent's framing: a zero byte, then the schema's id in four. */
export const FRAME_BYTES = 5;

export function schemaText(name: SchemaName): string {
  return readFileSync(new URL(`../../../../../schemas/${name}.avsc`, import.meta.url), 'utf8');
}

const types = new Map<SchemaName, avro.Type>();

export function avroType(name: SchemaName): avro.Type {
  const type = types.get(name) ?? avro.Type.forSchema(JSON.parse(schemaText(name)) as avro.Schema);
  types.set(name, type);
  return type;
}

/** Each of our schemas opens with a string that is never empty, so plain Avro never opens with a zero. */
export function isFramed(bytes: Buffer): boolean {
  return bytes.length >= FRAME_BYTES && bytes[0] === 0;
}

export function frame(schemaId: number, body: Buffer): Buffer {
  const framed = Buffer.concat([Buffer.alloc(FRAME_BYTES), body]);
  framed.writeUInt32BE(schemaId, 1);
  return framed;
}
