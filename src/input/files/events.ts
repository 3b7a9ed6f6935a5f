import { stat } from 'node:fs/promises';
import type { InputSettings } from '../../settings/groups/input.js';
import { hashText } from '../../support/hash.js';
import type { Located } from '../sources/outcome.js';
import { inputError } from './bytes.js';
import { ChunkReader } from './chunk-reader.js';
import { type Part, partsOf } from './formats.js';
import { type Inputs, isPipe, listFiles } from './inputs.js';
import type { LineChunk } from './lines.js';
import { openContent } from './open.js';
import { filesOf, hasFallbacks, type Listing, listingOf } from './origins.js';
import { type Places, placeTest } from './places.js';

/** Sets aside the events of fallbacks, such as a warehouse's `tracks`, that other files have given already. */
function repeatFinder(): (outcome: Located, isFallback: boolean) => Located {
  const idsByCookie = new Map<string, Set<number>>();
  return (outcome, isFallback) => {
    if (outcome.kind !== 'event' || outcome.event.eventId === undefined) return outcome;
    const { cookieId, eventId } = outcome.event;
    const ids = idsByCookie.get(cookieId);
    if (!isFallback) idsByCookie.set(cookieId, (ids ?? new Set<number>()).add(hashText(eventId)));
    const isRepeat = isFallback && ids?.has(hashText(eventId));
    return isRepeat ? { kind: 'set_aside', reason: 'repeat', line: outcome.line } : outcome;
  };
}

/** The bytes of each file on disk. Undefined if there is a pipe among them. */
export async function sizesOf(paths: readonly string[]): Promise<Map<string, number> | undefined> {
  if (paths.some(isPipe)) return undefined;
  const sizes = new Map<string, number>();
  // Opening a file that cannot be read gives the better message.
  for (const path of paths) sizes.set(path, (await stat(path).catch(() => undefined))?.size ?? 0);
  return sizes;
}

/** Returns what gives the share of the files' bytes that has been read, or 0 where there is no telling. */
async function shareMeter(paths: readonly string[]): Promise<(path: string, bytesRead: number) => number> {
  const sizes = await sizesOf(paths);
  if (sizes === undefined) return () => 0;
  const total = [...sizes.values()].reduce((sum, size) => sum + size, 0) || 1;
  let [before, current] = [0, ''];
  return (path, bytesRead) => {
    if (path !== current) before += sizes.get(current) ?? 0;
    current = path;
    return Math.min(1, (before + bytesRead) / total);
  };
}

export interface PartOptions {
  /** Of these files, just the records at those places are read. */
  only?: ReadonlyMap<string, Places>;
  onShare?(this: void, share: number): void;
  /** See `partsOf`. */
  tablesInPieces?: boolean;
}

/**
 * The first half of `readEvents`, for callers that share out the pieces. Outcomes have passed through `chunks`,
 * which may hold some back, so callers `flush` it, and call `requireEvents`, at the end.
 */
export async function* readParts(
  paths: readonly string[],
  chunks: ChunkReader,
  { only, onShare, tablesInPieces = false }: PartOptions = {},
): AsyncGenerator<Part> {
  const listings: Listing[] = [];
  for (const path of paths) listings.push(await listingOf(path));
  const shareAt = await shareMeter(paths);
  const unlessRepeat = hasFallbacks(listings) ? repeatFinder() : undefined;
  for (const isFallback of [false, true]) {
    for await (const file of filesOf(listings, isFallback)) {
      const { origin } = file;
      const places = only?.get(origin.path);
      const isWanted = places && placeTest(places, origin.member);
      const content = await openContent(file.name, chunks.reader.settings.encoding, file.bytes);
      const isShared = !isWanted && !unlessRepeat;
      for await (const part of await partsOf(file, content, chunks, isShared && tablesInPieces)) {
        onShare?.(shareAt(origin.path, content.kind === 'text' ? content.bytesRead() : 0));
        if (!Array.isArray(part) && isShared) {
          yield { ...part, origin };
          continue;
        }
        let outcomes = Array.isArray(part) ? part : chunks.outcomesOf({ ...(part as LineChunk), origin });
        if (isWanted) outcomes = outcomes.filter(isWanted);
        if (unlessRepeat) outcomes = outcomes.map((outcome) => unlessRepeat(outcome, isFallback));
        yield chunks.pass(outcomes, origin);
      }
    }
  }
}

/** Stops a run whose input gave nothing to work with. */
export function requireEvents(
  inputs: Inputs,
  usable: number,
  refusal?: { file?: string; line?: number; message: string },
): void {
  if (usable > 0) return;
  throw inputError(
    refusal?.file ?? [inputs].flat().join(', '),
    refusal ? `no record could be read; line ${refusal.line}: ${refusal.message}` : 'holds no events',
  );
}

/**
 * Reads files of events in any format as one input, in batches of outcomes in the files' order.
 * A bad record is an outcome. It throws if a file as a whole can't be read, or if no record at all can.
 */
export async function* readEvents(
  inputs: Inputs,
  settings: Partial<InputSettings> & { labels?: string; listsUnread?: boolean } = {},
): AsyncGenerator<Located[]> {
  const paths = await listFiles(inputs, settings.labels);
  const chunks = new ChunkReader(settings);
  chunks.reader.listsUnread = settings.listsUnread ?? false;
  async function* batches(): AsyncGenerator<Located[]> {
    for await (const part of readParts(paths, chunks))
      yield Array.isArray(part) ? part : chunks.read(part as LineChunk);
    yield chunks.flush();
  }
  let usable = 0;
  let firstRefusal: (Located & { kind: 'refused' }) | undefined;
  for await (const batch of batches()) {
    if (batch.length === 0) continue;
    usable ||= batch.filter(({ kind }) => kind !== 'refused').length;
    if (usable === 0) firstRefusal ??= batch.find((outcome) => outcome.kind === 'refused');
    yield batch;
  }
  requireEvents(inputs, usable, firstRefusal);
}
