import { z } from 'zod';
import { keptSchema, type KeptSettings } from '../../../settings/kept.js';
import type { KafkaRecord, OutgoingRecord } from '../kafka.js';
import { isCorrupt, versionedJson } from './versioned.js';

const KEY = 'setting:';

export interface SettingRecord {
  name: string;
  /** What is in force. It is empty for the default. */
  values: KeptSettings;
  /** What `run` was last given. */
  flags: KeptSettings;
}

export const settingSchema = z.object({
  kind: z.literal('setting'),
  name: z.string(),
  values: keptSchema,
  flags: keptSchema,
});
const codec = versionedJson('the record of a setting', 1, settingSchema);

export function settingRecord(topic: string, record: SettingRecord): OutgoingRecord {
  return { topic, key: KEY + record.name, value: codec.encode({ kind: 'setting', ...record }) };
}

/** Undefined for the control topic's other records. */
export function decodeSetting({ key, value }: KafkaRecord): SettingRecord | undefined {
  if (value === null || key?.toString('latin1', 0, KEY.length) !== KEY) return undefined;
  try {
    return codec.decode(value);
  } catch (error) {
    if (isCorrupt(error)) return undefined;
    throw error;
  }
}
