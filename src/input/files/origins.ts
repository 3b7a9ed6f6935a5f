// Turns paths into the files that hold records, wherever those lie: on disk or in an archive.
import { readdir, readFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { LIMITS } from '../events/limits.js';
import type { Origin } from '../sources/outcome.js';
import { type Archive, openArchive } from './archives.js';
import { type Bytes, inputError, peek } from './bytes.js';
import {
  ADOBE_HEADER_FILE,
  isFallback,
  warehouseTableOf,
  withoutAuxiliary,
  withoutLookups,
} from './exports.js';
import { lakeError, partitionOf } from './lakes.js';

export interface InputFile {
  origin: Origin;
  /** For messages. */
  name: string;
  /** Absent for a file on disk. */
  bytes?: Bytes;
  /** The line of column names that Adobe delivers apart from its hits, or empty text. */
  adobeHeader(this: void): Promise<string>;
}

/** A file on disk, and if it is an archive, what it holds. */
export interface Listing {
  path: string;
  archive?: Archive;
  /** Empty text stands for the file itself. */
  members: string[];
  /** Adobe's, by their folder in the archive. */
  headers: Map<string, string>;
}

export async function listingOf(path: string): Promise<Listing> {
  const archive = await openArchive(path);
  const headers = new Map<string, string>();
  if (archive === undefined) return { path, members: [''], headers };
  const names: string[] = [];
  for await (const { name, bytes } of archive()) {
    names.push(name);
    if (basename(name) !== ADOBE_HEADER_FILE) continue;
    const { head, close } = await peek(bytes, LIMITS.recordLength);
    headers.set(dirname(name), head.toString());
    await close();
  }
  if (names.includes('[Content_Types].xml') || names.includes('mimetype'))
    throw inputError(path, 'is a workbook: save it as CSV');
  const error = lakeError(path, names);
  if (error) throw error;
  return { path, archive, members: withoutLookups(withoutAuxiliary(names)), headers };
}

/** A feed of several files has it in an archive such as `rsid_2025-03-14-lookup_data.tar.gz`, one for each delivery. */
async function adobeHeaderBeside(path: string): Promise<string> {
  if (path === '-') return '';
  const folder = dirname(path);
  const names = await readdir(folder).catch((): string[] => []);
  const lookups = names.find(
    (name) => name.includes('-lookup_data.') && basename(path).includes(name.split('-lookup_data.')[0]),
  );
  if (lookups !== undefined) return [...(await listingOf(join(folder, lookups))).headers.values()][0] ?? '';
  return names.includes(ADOBE_HEADER_FILE) ? readFile(join(folder, ADOBE_HEADER_FILE), 'utf8') : '';
}

function fileOf({ path, headers }: Listing, member: string, isNamed: boolean): InputFile {
  const name = member === '' ? path : join(path, member);
  const whole = path === '-' ? '' : resolve(name);
  return {
    name,
    origin: {
      path,
      member,
      file: isNamed || member !== '' ? name : undefined,
      columns: partitionOf(whole),
      table: warehouseTableOf(whole),
    },
    adobeHeader: async () => headers.get(dirname(member)) ?? adobeHeaderBeside(path),
  };
}

/** Whether some of the files are fallbacks for others. */
export function hasFallbacks(listings: readonly Listing[]): boolean {
  const kinds = listings.flatMap(({ path, members }) =>
    members.map((member) => isFallback(join(path, member))),
  );
  return kinds.includes(true) && kinds.includes(false);
}

/** The files that are fallbacks, or those that are not. An archive's come in the order in which it holds them. */
export async function* filesOf(listings: readonly Listing[], fallbacks: boolean): AsyncGenerator<InputFile> {
  for (const listing of listings) {
    const { path, archive, members } = listing;
    const wanted = new Set(members.filter((member) => isFallback(join(path, member)) === fallbacks));
    if (wanted.size === 0) continue;
    if (archive === undefined) yield fileOf(listing, '', listings.length > 1);
    for await (const { name, bytes } of archive?.() ?? [])
      if (wanted.has(name)) yield { ...fileOf(listing, name, true), bytes };
  }
}
