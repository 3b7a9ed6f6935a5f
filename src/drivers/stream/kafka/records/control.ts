import { z } from 'zod';
import { matchId } from '../../../../linking/decisions.js';
import type { OutgoingRecord } from '../kafka.js';
import { versionedJson } from './versioned.js';

const cookieId = z.string().min(1);
/** Milliseconds since the epoch. */
const at = z.number();

const control = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('forget'), cookieId, reason: z.enum(['request', 'consent']), at }),
  z.object({ kind: z.enum(['link', 'unlink']), cookieId, otherCookieId: cookieId, at }),
]);

export type Control = z.infer<typeof control>;

const codec = versionedJson('a control record', 1, control);

/** A later ruling on a pair has the same key as an earlier one, and so replaces it. */
export function controlKey(command: Control): string {
  return command.kind === 'forget'
    ? `forget:${command.cookieId}`
    : `pair:${matchId(command.cookieId, command.otherCookieId)}`;
}

export function controlRecord(topic: string, command: Control): OutgoingRecord {
  return { topic, key: controlKey(command), value: codec.encode(command) };
}

export function decodeControl(value: Buffer): Control {
  return codec.decode(value);
}
