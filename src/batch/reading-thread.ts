// A thread that reads chunks of a file, for gather-events.ts.
import { setImmediate as yieldToMessages } from 'node:timers/promises';
import { ChunkReader } from '../input/files/chunk-reader.js';
import type { LineChunk } from '../input/files/lines.js';
import type { Located } from '../input/sources/outcome.js';
import type { InputSettings } from '../settings/groups/input.js';
import { serve } from '../support/thread.js';
import { type Gathered, Gatherer } from './gatherer.js';
import { type EventIds, eventIdsOf } from './repeats.js';

let reader: ChunkReader;
const gatherer = new Gatherer();
const waiting: Located[][] = [];
let hasSeenIds = false;
let reading: Promise<unknown> = Promise.resolve();

/** Without a chunk, it reads what was held back. Once events have ids, each chunk waits for `gather`. */
function read(chunk?: LineChunk): Gathered | EventIds {
  const outcomes = gatherer.admit(chunk ? reader.read(chunk) : reader.flush()).admitted;
  const ids = eventIdsOf(outcomes);
  hasSeenIds ||= ids.hashes.length > 0;
  if (!hasSeenIds) return gatherer.add(outcomes, []);
  waiting.push(outcomes);
  return ids;
}

const api = {
  start(settings: Partial<InputSettings>): void {
    reader = new ChunkReader(settings);
  },

  /** Calls of `gather` may overtake it, so that few events wait long enough for the garbage collector to copy them. */
  read(chunk?: LineChunk): Promise<Gathered | EventIds> {
    const result = reading.then(() => yieldToMessages()).then(() => read(chunk));
    reading = result;
    return result;
  },

  gather: (repeats: number[]): Gathered => gatherer.add(waiting.shift() as Located[], repeats),

  finish: (): ReturnType<Gatherer['finish']> => gatherer.finish(),
};

export type ReadingApi = typeof api;
serve(api);
