// A state on disk: state.json, model.json and cookies.avro, which are replaced as one.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { open, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { tryLock } from 'fs-native-extensions';
import type { AuditEntry } from '../../engine/audit.js';
import { TripstitchError } from '../../support/errors.js';
import { fingerprint } from '../../input/files/inputs.js';
import type { SignedRuling } from '../../linking/clustering/rulings.js';
import { readModel, writeModel } from '../../training/folder.js';
import type { Model } from '../../training/model.js';
import { clearDrafts, prepareFolder, writeError, writeFolder } from '../../support/write-folder.js';
import { readCookies, writeCookies } from './cookie-file.js';
import { State } from './state.js';

const FORMAT = 1;
const INDEX = 'state.json';
const COOKIES = 'cookies.avro';

interface Index extends Pick<State, 'salt' | 'secretCheck' | 'fit' | 'linking'> {
  cookiesSha256: string;
  modelVersion: string;
  rulings: SignedRuling[];
  audit: AuditEntry[];
  files: string[];
  barred: string[];
  /** JSON writes a time of minus infinity as null. */
  consents: [key: string, refusedAt: number | null, grantedAt: number | null, arrivedAt: number][];
}

function checksumOf(index: object): string {
  return createHash('sha256').update(JSON.stringify(index)).digest('hex');
}

function damaged(folder: string, file: string): TripstitchError {
  const message = `the state in ${folder} is damaged (${file} is missing or has changed): restore the whole folder from a copy`;
  return new TripstitchError('TRIPSTITCH_STATE_CORRUPT', message);
}

async function readIndex(folder: string): Promise<Index> {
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
  return index;
}

async function readState(folder: string): Promise<State> {
  const { salt, secretCheck, fit, linking, ...index } = await readIndex(folder);
  const state = Object.assign(new State(salt), { secretCheck, fit, linking, audit: index.audit });
  const cookies = join(folder, COOKIES);
  if (!existsSync(cookies) || (await fingerprint(cookies)) !== index.cookiesSha256)
    throw damaged(folder, COOKIES);
  await readCookies(cookies, state.cookies);
  state.model = await readModel(join(folder, 'model.json'));
  if (state.model.version !== index.modelVersion) throw damaged(folder, 'model.json');
  state.files = new Set(index.files);
  state.barred = new Set(index.barred);
  for (const ruling of index.rulings) state.rulings.set(ruling);
  for (const [key, refusedAt, grantedAt, arrivedAt] of index.consents)
    state.consents.set(key, {
      refusedAt: refusedAt ?? -Infinity,
      grantedAt: grantedAt ?? -Infinity,
      arrivedAt,
    });
  return state;
}

/** `first` runs when the new state is on disk but not yet in force. If it fails, the old state stays. */
export function saveState(folder: string, state: State, first?: () => Promise<void>): Promise<void> {
  return writeFolder(folder, async (draft) => {
    const { salt, secretCheck, fit, linking, audit } = state;
    const model = state.model as Model;
    await writeCookies(join(draft, COOKIES), state.cookies);
    await writeModel(draft, model);
    const index: Index = {
      salt,
      secretCheck,
      fit,
      linking,
      cookiesSha256: await fingerprint(join(draft, COOKIES)),
      modelVersion: model.version,
      rulings: state.rulings.list(),
      audit,
      files: [...state.files],
      barred: [...state.barred],
      consents: Array.from(state.consents, ([key, one]) => [
        key,
        one.refusedAt,
        one.grantedAt,
        one.arrivedAt,
      ]),
    };
    const text = JSON.stringify({ format: FORMAT, checksum: checksumOf(index), ...index });
    await writeFile(join(draft, INDEX), `${text}\n`);
    await first?.();
  });
}

/**
 * Gives `work` the state in a folder. Readers may share it, and a writer has it alone. The lock is the operating
 * system's, so it ends with the process however that ends. Only `create` takes a folder without a state.
 */
export async function withState<Result>(
  folder: string,
  access: 'read' | 'write' | 'create',
  work: (state: State) => Promise<Result>,
): Promise<Result> {
  const exists = (): boolean => [INDEX, COOKIES].some((name) => existsSync(join(folder, name)));
  if (access === 'create') prepareFolder(folder);
  else if (!exists()) {
    const message = `there is no state in ${folder}: \`tripstitch match --state\` makes one`;
    throw new TripstitchError('TRIPSTITCH_STATE_MISSING', message);
  }
  const lock = await open(join(folder, 'lock'), 'a+').catch((error: unknown) => {
    throw writeError(folder, error);
  });
  try {
    if (!tryLock(lock.fd, { shared: access === 'read' })) {
      const message = `the state in ${folder} is in use by another run: try again when that has ended`;
      throw new TripstitchError('TRIPSTITCH_STATE_LOCKED', message, { retryable: true });
    }
    if (access !== 'read') clearDrafts(folder, true);
    return await work(exists() ? await readState(folder) : new State());
  } finally {
    await lock.close();
  }
}
