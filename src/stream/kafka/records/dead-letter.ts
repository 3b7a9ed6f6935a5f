import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { REFUSAL_REASONS } from '../../../input/sources/outcome.js';
import type { OutgoingRecord } from '../kafka.js';
import { versionedJson } from './versioned.js';

export const DEAD_LETTER_REASONS = [
  ...REFUSAL_REASONS,
  'invalid_avro',
  'unknown_schema',
  'unsupported_schema',
  'invalid_control',
  'invalid_login',
] as const;
export type DeadLetterReason = (typeof DEAD_LETTER_REASONS)[number];

/** Even with every byte escaped in JSON, a letter then fits in Kafka's default 1 MB. */
export const MAX_LETTER_BYTES = 128 * 1024;

const deadLetter = z.object({
  reason: z.string(),
  message: z.string(),
  /** Where the record was. */
  topic: z.string(),
  partition: z.number(),
  offset: z.string(),
  /** Milliseconds since the epoch. */
  failedAt: z.number(),
  encoding: z.enum(['utf8', 'base64']),
  value: z.string().nullable(),
  truncated: z.boolean(),
});

export type DeadLetter = z.infer<typeof deadLetter>;

const codec = versionedJson('a dead letter', 1, deadLetter);

export function deadLetterRecord(
  topic: string,
  details: Omit<DeadLetter, 'encoding' | 'value'>,
  bytes: Buffer | null,
): OutgoingRecord {
  const kept = bytes?.subarray(0, MAX_LETTER_BYTES);
  const encoding = kept === undefined || isUtf8(kept) ? 'utf8' : 'base64';
  const truncated = details.truncated || kept?.length !== bytes?.length;
  const value = codec.encode({ ...details, truncated, encoding, value: kept?.toString(encoding) ?? null });
  return { topic, key: `${details.topic}:${details.partition}:${details.offset}`, value };
}

export function decodeDeadLetter(value: Buffer): DeadLetter {
  return codec.decode(value);
}

export function bytesOf({ value, encoding }: DeadLetter): Buffer | null {
  return value === null ? null : Buffer.from(value, encoding);
}
