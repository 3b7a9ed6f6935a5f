// state.json: all of a state that is not about one cookie, and the checksums of its other files.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { AuditEntry } from '../../engine/audit.js';
import type { Places } from '../../input/files/places.js';
import type { SignedRuling } from '../../linking/clustering/rulings.js';
import type { ConsentTimes } from '../../profiles/consent.js';
import { TripstitchError } from '../../support/errors.js';
import type { State } from './state.js';

const FORMAT = 2;
export const INDEX = 'state.json';

export interface Index extends Pick<State, 'secretRecord' | 'settings' | 'runs' | 'fit' | 'hasRawLogins'> {
  salt: string;
  cookiesSha256: string;
  modelVersion: string;
  rulings: SignedRuling[];
  audit: AuditEntry[];
  files: string[];
  refused?: [fingerprint: string, places: Places][];
  barred: string[];
  consents: ConsentEntry[];
  /** Of a snapshot: whether the deployment's model was pinned. */
  isPinned?: boolean;
}

/** JSON writes a time of minus infinity as null. */
export type ConsentEntry = [
  key: string,
  refusedAt: number | null,
  grantedAt: number | null,
  arrivedAt: number,
];

export function consentFrom([, refusedAt, grantedAt, arrivedAt]: ConsentEntry): ConsentTimes & {
  arrivedAt: number;
} {
  return { refusedAt: refusedAt ?? -Infinity, grantedAt: grantedAt ?? -Infinity, arrivedAt };
}

function checksumOf(index: object): string {
  return createHash('sha256').update(JSON.stringify(index)).digest('hex');
}

export function damaged(folder: string, file: string): TripstitchError {
  const message = `the state in ${folder} is damaged (${file} is missing or has changed): restore the whole folder from a copy`;
  return new TripstitchError('TRIPSTITCH_STATE_CORRUPT', message);
}

export async function readIndex(folder: string): Promise<{ format: number; index: Index }> {
  const text = existsSync(join(folder, INDEX)) ? await readFile(join(folder, INDEX), 'utf8') : '';
  let stored: Index & { format: number; checksum: string };
  try {
    stored = { ...(JSON.parse(text) as typeof stored) };
  } catch {
    throw damaged(folder, INDEX);
  }
  const { format, checksum, ...index } = stored;
  if (format > FORMAT) {
    const message = `the state in ${folder} has format ${format}, and this release reads up to ${FORMAT}: upgrade tripstitch`;
    throw new TripstitchError('TRIPSTITCH_FORMAT_TOO_NEW', message);
  }
  if (checksum !== checksumOf(index)) throw damaged(folder, INDEX);
  return { format, index };
}

export function writeIndex(folder: string, index: Index): Promise<void> {
  const text = JSON.stringify({ format: FORMAT, checksum: checksumOf(index), ...index });
  return writeFile(join(folder, INDEX), `${text}\n`);
}
