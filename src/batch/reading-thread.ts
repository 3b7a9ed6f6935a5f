// A thread that reads stretches of a file, for gather-events.ts. It takes each through the three calls in turn.
import { ChunkReader } from '../input/files/chunk-reader.js';
import type { LineChunk } from '../input/files/lines.js';
import type { Located } from '../input/sources/outcome.js';
import type { DateEvidence } from '../input/trips/date-order.js';
import type { InputSettings } from '../settings/groups/input.js';
import { serve } from '../support/thread.js';
import { type Findings, type Gathered, Gatherer } from './gatherer.js';
import { type EventIds, eventIdsOf, eventsWithIds } from './repeats.js';

let reader: ChunkReader;
let gatherer: Gatherer;
let gathered: Gathered[];
/** From the first event with an id on, outcomes wait to hear which are repeats. */
let waiting: Located[][];

function admit(outcomes: Located[]): void {
  const { admitted } = gatherer.admit(outcomes);
  if (waiting.length > 0 || eventsWithIds(admitted).length > 0) waiting.push(admitted);
  else gathered.push(gatherer.add(admitted, []));
}

const api = {
  start(settings: Partial<InputSettings>): void {
    reader = new ChunkReader(settings, Infinity);
  },

  /** Starts afresh, so that it does not matter which thread gets a stretch. Returns what this one's dates show. */
  read(chunks: LineChunk[]): DateEvidence {
    [gatherer, gathered, waiting] = [new Gatherer(), [], []];
    reader.reader.dateOrders.replace(new Map());
    for (const chunk of chunks) admit(reader.read(chunk));
    return reader.reader.dateOrders.evidence;
  },

  /** Reads the dates that were in doubt, by all that their sites have shown up to the end of this stretch. */
  settle(evidence: DateEvidence): EventIds[] {
    reader.reader.dateOrders.replace(evidence);
    admit(reader.flush());
    return waiting.map(eventIdsOf);
  },

  gather(repeats: number[][]): { gathered: Gathered[]; findings: Findings } {
    waiting.splice(0).forEach((outcomes, at) => gathered.push(gatherer.add(outcomes, repeats[at])));
    const { encoded, findings } = gatherer.finish();
    return { gathered: [...gathered.splice(0), { events: 0, encoded }], findings };
  },
};

export type ReadingApi = typeof api;
serve(api);
