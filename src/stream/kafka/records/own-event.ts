// The records that `produce` and `backfill` write. A header marks them, so that ingest reads them as
// they are, whatever source or mapping it is set to for other producers' records.
import { z } from 'zod';
import { hashUserId } from '../../../input/events/user-key.js';
import type { KafkaRecord, OutgoingRecord } from '../kafka.js';
import { VERSION_HEADER } from './output.js';
import { versionedJson } from './versioned.js';

const KIND_HEADER = 'tripstitch-kind';
const id = z.string().min(1).max(256);
const login = z.object({ cookieId: id, userKey: id });
const codec = versionedJson('a login record', 1, login);

export type Login = z.infer<typeof login>;

/** A login without a page view, as from an identify call. */
export function loginRecord(topic: string, { cookieId, userKey }: Login): OutgoingRecord {
  return {
    topic,
    key: cookieId,
    headers: { [KIND_HEADER]: 'login' },
    value: codec.encode({ cookieId, userKey }),
  };
}

/** An earlier release may have sent the login as it came. */
export function decodeLogin(value: Buffer, secret: string | undefined): Login {
  const { cookieId, userKey } = codec.decode(value);
  return { cookieId, userKey: hashUserId(userKey, secret) };
}

/** Undefined for the records of other producers. */
export function ownKind({ headers }: KafkaRecord): 'event' | 'login' | undefined {
  if (headers?.get(KIND_HEADER)?.toString() === 'login') return 'login';
  return headers?.has(VERSION_HEADER) ? 'event' : undefined;
}
