import { z } from 'zod';
import { auditEntry } from '../../../engine/audit.js';
import type { Command } from '../../../engine/register.js';
import { matchId } from '../../../linking/decisions.js';
import { type SecretRecord, secretRecordSchema } from '../../../profiles/secret.js';
import type { OutgoingRecord } from '../kafka.js';
import { restoreSchema } from './restore.js';
import { settingSchema } from './setting.js';
import { versionedJson } from './versioned.js';

const cookieId = z.string().min(1);
/** Milliseconds since the epoch. */
const at = z.number();

const control = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('forget'), cookieId, reason: z.enum(['request', 'consent']), at }),
  z.object({
    kind: z.enum(['link', 'unlink']),
    cookieId,
    otherCookieId: cookieId,
    at,
    by: z.string().optional(),
  }),
  auditEntry.extend({ kind: z.literal('audit') }),
]);

export type Control = z.infer<typeof control>;

const secret = secretRecordSchema.extend({ kind: z.literal('secret') });
const codec = versionedJson(
  'a control record',
  1,
  z.discriminatedUnion('kind', [control, secret, settingSchema, restoreSchema]),
);

/** A later ruling on a pair has the same key as an earlier one, and so replaces it. */
function controlKey(command: Control | Command): string {
  if (command.kind === 'forget') return `forget:${command.cookieId}`;
  if (command.kind === 'audit') return `audit:${command.id}`;
  return `pair:${matchId(command.cookieId, command.otherCookieId)}`;
}

/** A ruling is undone by a tombstone. */
export function controlRecord(topic: string, command: Control | Command): OutgoingRecord {
  return {
    topic,
    key: controlKey(command),
    value: command.kind === 'undo' ? null : codec.encode({ at: Date.now(), ...command }),
  };
}

/** Undefined for a record of the secret, of a setting or of a restore, which are no commands. */
export function decodeControl(value: Buffer): Control | undefined {
  const record = codec.decode(value);
  return record.kind === 'secret' || record.kind === 'setting' || record.kind === 'restore'
    ? undefined
    : record;
}

/** How the keys of the secret's records start. */
export const SECRET_KEY = 'secret:';

export function secretRecord(topic: string, record: SecretRecord): OutgoingRecord {
  return { topic, key: SECRET_KEY + record.salt, value: codec.encode({ kind: 'secret', ...record }) };
}

export function decodeSecret(value: Buffer): SecretRecord | undefined {
  const record = codec.decode(value);
  return record.kind === 'secret' ? record : undefined;
}
