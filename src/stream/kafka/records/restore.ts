// What `restore` writes to the control topic: its two marks and, between them, what a state knows only by hashes.
import { z } from 'zod';
import type { KafkaRecord, OutgoingRecord } from '../kafka.js';
import { versionedJson } from './versioned.js';

const KEY = 'restore:';
const time = z.number().nullable();

const step = z.discriminatedUnion('step', [
  /** `state` is set once the deployment has been found empty, and only that state may go on with it. */
  z.object({ step: z.literal('begun'), salt: z.string(), state: z.string().optional() }),
  z.object({
    step: z.literal('hashes'),
    part: z.number(),
    barred: z.array(z.string()),
    consents: z.array(z.tuple([z.string(), time, time, z.number()])),
  }),
  z.object({ step: z.literal('done') }),
]);

export type RestoreStep = z.infer<typeof step>;

export const restoreSchema = z.object({ kind: z.literal('restore') });
const codec = versionedJson('the record of a restore', 1, step.and(restoreSchema));

export function restoreRecord(topic: string, one: RestoreStep): OutgoingRecord {
  const key = KEY + (one.step === 'hashes' ? one.part : one.step);
  return { topic, key, value: codec.encode({ kind: 'restore', ...one }) };
}

/** Takes back a restore that has written nothing else. */
export function restoreCancelled(topic: string): OutgoingRecord {
  return { topic, key: `${KEY}begun`, value: null };
}

/** Undefined for the control topic's other records. */
export function decodeRestore({ key, value }: KafkaRecord): RestoreStep | { step: 'cancelled' } | undefined {
  if (key?.toString('latin1', 0, KEY.length) !== KEY) return undefined;
  return value === null ? { step: 'cancelled' } : codec.decode(value);
}
