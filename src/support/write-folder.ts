// Replaces several files of a folder as one step, and leaves its other files alone.
//
// The files are written to a hidden draft. Each name in the folder then becomes a link through the draft's
// `current`, which shows the old files until one rename turns it to the new. Last, the files take the links' places.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { TripstitchError } from './errors.js';

const DRAFT = '.tripstitch-draft-';
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const CAUSES: Record<string, string> = {
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'a file is larger than the limit on file size allows',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EROFS: 'the file system is read-only',
  EEXIST: 'it is a file, and a folder is needed',
  ENOTDIR: 'a part of that path is a file, and a folder is needed',
  EISDIR: 'a folder in it has the name of a file that is to be written',
  EIO: 'the disk failed',
};

export interface FolderOptions {
  /** Files to remove in the same step. */
  obsolete?: readonly string[];
  /** Whether the files, and the folder if it is new, are for their owner alone. */
  isPrivate?: boolean;
}

/** Puts a failure of the file system into plain words. Any other error is returned as it is. */
export function writeError(folder: string, error: unknown): unknown {
  if (!(error instanceof Error) || !('syscall' in error)) return error;
  const { code = '' } = error as NodeJS.ErrnoException;
  const why = code in CAUSES ? `${CAUSES[code]} (${code})` : error.message;
  return new TripstitchError('TRIPSTITCH_WRITE_FAILED', `cannot write to ${folder}: ${why}`, {
    cause: error,
  });
}

/** Makes the folder and checks that it can be written, so that a mistake shows before the long work. */
export function prepareFolder(folder: string, { isPrivate }: FolderOptions = {}): void {
  try {
    if (isPrivate) fs.mkdirSync(dirname(folder), { recursive: true });
    fs.mkdirSync(folder, { recursive: true, mode: isPrivate ? 0o700 : 0o777 });
    fs.accessSync(folder, fs.constants.W_OK);
  } catch (error) {
    throw writeError(folder, error);
  }
}

function flush(path: string): void {
  const file = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(file);
  } catch (error) {
    // Some systems cannot flush a folder, or a file that is open for reading.
    if (!['EINVAL', 'EPERM', 'ENOTSUP'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  } finally {
    fs.closeSync(file);
  }
}

/** Leaves plain files, of whichever side is current, and removes the draft. It may be repeated after a kill. */
function settle(folder: string, draft: string): void {
  const current = join(folder, draft, 'current');
  if (fs.lstatSync(current, { throwIfNoEntry: false })?.isDirectory())
    for (const name of fs.readdirSync(current)) fs.renameSync(join(current, name), join(folder, name));
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (!entry.isSymbolicLink() || !fs.readlinkSync(path).startsWith(draft)) continue;
    if (fs.existsSync(path)) fs.renameSync(join(current, entry.name), path);
    else fs.unlinkSync(path);
  }
  fs.rmSync(join(folder, draft), { recursive: true, force: true, maxRetries: 3 });
}

function isRunning(pid: number): boolean {
  try {
    // In a container, each run may have the same id as the last.
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** The drafts that this process is writing. */
const open = new Set<string>();

/** Clears up after killed writers. `alone` says that a lock rules out any other writer. */
export function clearDrafts(folder: string, alone: boolean = false): void {
  for (const name of fs.readdirSync(folder)) {
    if (!name.startsWith(DRAFT) || open.has(name)) continue;
    if (alone || !isRunning(Number.parseInt(name.slice(DRAFT.length)))) settle(folder, name);
  }
}

/** Returns false on a file system that has no links, such as a mounted bucket. */
function linkOld(folder: string, draft: string, names: string[]): boolean {
  try {
    fs.mkdirSync(join(folder, draft, 'old'));
    for (const name of names.filter((one) => fs.existsSync(join(folder, one))))
      fs.linkSync(fs.realpathSync(join(folder, name)), join(folder, draft, 'old', name));
    fs.symlinkSync('old', join(folder, draft, 'current'));
    return true;
  } catch {
    return false;
  }
}

function commit(folder: string, draft: string, { obsolete = [], isPrivate }: FolderOptions): void {
  const inDraft = (...parts: string[]): string => join(folder, draft, ...parts);
  const written = fs.readdirSync(inDraft('new'));
  for (const name of written) {
    const old = fs.statSync(join(folder, name), { throwIfNoEntry: false });
    if (old?.isDirectory()) throw Object.assign(new Error(name), { code: 'EISDIR', syscall: 'rename' });
    flush(inDraft('new', name));
    // A file that was made private stays so.
    const { mode } = fs.statSync(inDraft('new', name));
    const wanted = isPrivate ? mode & ~0o077 : (old?.mode ?? mode);
    if (wanted !== mode) fs.chmodSync(inDraft('new', name), wanted);
  }
  flush(inDraft('new'));
  const removed = obsolete.filter(
    (name) => !written.includes(name) && fs.statSync(join(folder, name), { throwIfNoEntry: false })?.isFile(),
  );
  const names = [...written, ...removed];
  if (linkOld(folder, draft, names)) {
    const point = (path: string, target: string): void => {
      fs.symlinkSync(target, inDraft('link'));
      fs.renameSync(inDraft('link'), path);
    };
    for (const name of names) point(join(folder, name), join(draft, 'current', name));
    point(inDraft('current'), 'new');
  } else {
    // The files then move one by one, and after a kill the next writer moves the rest.
    fs.renameSync(inDraft('new'), inDraft('current'));
    for (const name of removed) fs.unlinkSync(join(folder, name));
  }
}

/**
 * `write` puts files into the empty folder that it is given. Whatever fails, and whenever the process is killed,
 * `folder` shows either all of them or none.
 */
export async function writeFolder<Result>(
  folder: string,
  write: (draft: string) => Promise<Result>,
  options: FolderOptions = {},
): Promise<Result> {
  prepareFolder(folder, options);
  const draft = `${DRAFT}${process.pid}-${crypto.randomUUID()}`;
  const finish = (): void => {
    for (const signal of SIGNALS) process.off(signal, onSignal);
    open.delete(draft);
    settle(folder, draft);
  };
  const onSignal = (signal: NodeJS.Signals): void => {
    finish();
    process.stderr.write(`error: stopped by ${signal}, so ${folder} is unchanged\n`);
    process.kill(process.pid, signal);
  };
  try {
    clearDrafts(folder);
    open.add(draft);
    for (const signal of SIGNALS) process.on(signal, onSignal);
    try {
      fs.mkdirSync(join(folder, draft, 'new'), { recursive: true, mode: options.isPrivate ? 0o700 : 0o777 });
      const result = await write(join(folder, draft, 'new'));
      commit(folder, draft, options);
      return result;
    } finally {
      finish();
      flush(folder);
    }
  } catch (error) {
    throw writeError(folder, error);
  }
}
