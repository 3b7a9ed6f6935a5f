import { createHash } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { glob, isDynamicPattern } from 'tinyglobby';
import { inputError } from './bytes.js';
import { ADOBE_HEADER_FILE } from './logs.js';

/** Files, folders and globs, or `-` for standard input. */
export type Inputs = string | readonly string[];

/** Spark and Hadoop leave `_SUCCESS`, checksums and unfinished parts beside their output. */
const NOT_EVENTS = ['**/_*', '**/_*/**', '**/*.crc', '**/*.md'];

/** Beside the hits of an Adobe feed lie its lookup tables. */
function withoutLookups(paths: string[]): string[] {
  const feeds = new Set(paths.filter((path) => basename(path) === ADOBE_HEADER_FILE).map(dirname));
  return paths.filter((path) => !feeds.has(dirname(path)) || /hit_data|^\d+-/.test(basename(path)));
}

async function filesOf(input: string, except: string | undefined): Promise<string[]> {
  const found = input === '-' ? undefined : await stat(input).catch(() => undefined);
  if (found ? !found.isDirectory() : !isDynamicPattern(input)) return [input];
  const paths = found
    ? (await glob('**', { cwd: input, ignore: NOT_EVENTS })).map((path) => join(input, path))
    : await glob(input, { absolute: input.startsWith('/') });
  const files = withoutLookups(paths).filter(
    (path) => except === undefined || resolve(path) !== resolve(except),
  );
  if (files.length === 0)
    throw inputError(input, found ? 'is a folder with no files in it' : 'matches no file');
  return files.sort();
}

/** Whether an input can be read only once. */
export function isPipe(path: string): boolean {
  return path === '-' || statSync(path, { throwIfNoEntry: false })?.isFIFO() === true;
}

/** The SHA-256 of a file's bytes, by which it is known under any name. */
export async function fingerprint(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const part of createReadStream(path)) hash.update(part as Buffer);
  return hash.digest('hex');
}

/**
 * The files to read, in the order given, and by name within a folder or glob. A file that is given twice, or a copy
 * of one, is listed once. `except` is a file of another kind, such as the labels, that may lie among them.
 */
export async function listFiles(inputs: Inputs, except?: string): Promise<string[]> {
  const paths: string[] = [];
  for (const input of [inputs].flat()) paths.push(...(await filesOf(input, except)));
  const sizes = new Map<string, number | undefined>();
  const counts = new Map<number | undefined, number>();
  for (const path of new Set(paths)) {
    const found = path === '-' ? undefined : await stat(path).catch(() => null);
    if (found === null) throw inputError(path, 'no such file');
    const size = found?.isFile() ? found.size : undefined;
    sizes.set(path, size);
    counts.set(size, (counts.get(size) ?? 0) + 1);
  }
  const files = new Map<string, string>();
  for (const [path, size] of sizes) {
    // Only files of one size can be copies, so most are not read for this.
    const mayBeCopy = size !== undefined && (counts.get(size) ?? 0) > 1;
    const key = mayBeCopy ? await fingerprint(path).catch(() => path) : path;
    if (!files.has(key)) files.set(key, path);
  }
  return [...files.values()];
}
