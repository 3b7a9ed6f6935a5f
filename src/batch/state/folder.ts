// The files of a state, checked against each other and brought up to today's format.
import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { fingerprint } from '../../input/files/inputs.js';
import { readModel } from '../../training/folder.js';
import type { Model } from '../../training/model.js';
import { eachUnscored, readCookies, type StoredCookie } from './cookie-file.js';
import { damaged, INDEX, type Index, readIndex } from './index-file.js';
import { migrateCookie, migrateIndex } from './migrate.js';

export const COOKIES = 'cookies.avro';
const MODEL = 'model.json';

export interface StateFolder {
  /** It differs after any change of the state. */
  id: string;
  index: Index;
  model: Model;
  /** One at a time, and so without their shortlists. */
  cookies(this: void): AsyncIterable<StoredCookie>;
  allCookies(): Promise<StoredCookie[]>;
}

export function hasState(folder: string): boolean {
  return [INDEX, COOKIES].some((name) => existsSync(join(folder, name)));
}

/** Call it under the folder's lock. */
export async function openFolder(folder: string): Promise<StateFolder> {
  const { format, index: stored } = await readIndex(folder);
  const savedAt = Math.floor((await stat(join(folder, INDEX))).mtimeMs);
  const index = format === 1 ? migrateIndex(stored, savedAt) : stored;
  const path = join(folder, COOKIES);
  if (!existsSync(path) || (await fingerprint(path)) !== index.cookiesSha256) throw damaged(folder, COOKIES);
  const model = await readModel(join(folder, MODEL));
  if (model.version !== index.modelVersion) throw damaged(folder, MODEL);
  const migrated = (cookie: StoredCookie): StoredCookie =>
    format === 1 ? migrateCookie(cookie, savedAt) : cookie;
  return {
    id: await fingerprint(join(folder, INDEX)),
    index,
    model,
    async *cookies() {
      for await (const cookie of eachUnscored(path)) yield migrated(cookie);
    },
    allCookies: async () => (await readCookies(path)).map(migrated),
  };
}
