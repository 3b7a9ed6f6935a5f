import { createHash } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { glob, isDynamicPattern } from 'tinyglobby';
import { inputError } from './bytes.js';
import { withoutAuxiliary, withoutLookups } from './exports.js';
import { partitionOf, refuseLakes } from './lakes.js';

/** Files, folders and globs, or `-` for standard input. */
export type Inputs = string | readonly string[];

async function filesOf(input: string, except: string | undefined): Promise<string[]> {
  const found = input === '-' ? undefined : await stat(input).catch(() => undefined);
  if (found ? !found.isDirectory() : !isDynamicPattern(input)) return [input];
  const paths = found
    ? withoutAuxiliary(await glob('**', { cwd: input })).map((path) => join(input, path))
    : await glob(input, { absolute: input.startsWith('/') });
  if (found && paths.length === 0) refuseLakes([input]);
  const files = withoutLookups(paths).filter(
    (path) => except === undefined || resolve(path) !== resolve(except),
  );
  if (files.length === 0)
    throw inputError(input, found ? 'is a folder with no files in it' : 'matches no file');
  return files.sort();
}

/** Whether an input can be read only once. */
export function isPipe(path: string): boolean {
  const found = path === '-' ? undefined : statSync(path, { throwIfNoEntry: false });
  return path === '-' || (found !== undefined && !found.isFile() && !found.isDirectory());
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
  refuseLakes(paths.filter((path) => /\.(?:parquet|avro|orc)$/.test(path)).map(dirname));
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
    const content = mayBeCopy ? await fingerprint(path).catch(() => path) : path;
    // The same rows in another partition are other records.
    const key = JSON.stringify([content, partitionOf(resolve(path))]);
    if (!files.has(key)) files.set(key, path);
  }
  return [...files.values()];
}
