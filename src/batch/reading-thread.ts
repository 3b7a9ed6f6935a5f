// A thread that reads stretches of a file, for reading-threads.ts. It takes each through up to three calls in turn.
import { ChunkReader } from '../input/files/chunk-reader.js';
import { type Piece, readPiece } from '../input/files/formats.js';
import type { Located } from '../input/sources/outcome.js';
import { createEventReader, type EventReader } from '../input/sources/reader.js';
import type { DateEvidence } from '../input/trips/date-order.js';
import type { InputSettings } from '../settings/groups/input.js';
import { serve } from '../support/thread.js';
import { Turns } from '../support/turns.js';
import { type Findings, type Gathered, Gatherer } from './gatherer.js';
import { type EventIds, eventIdsOf, eventsWithIds } from './repeats.js';

export interface StretchResult {
  gathered: Gathered[];
  findings: Findings;
  /** See `Consents`. */
  isOrderNeeded: boolean;
}

/** Each starts afresh, so that it does not matter which thread gets it. */
class Stretch {
  readonly gatherer = new Gatherer();
  readonly chunks = new ChunkReader(reader, Infinity);
  /** From the first event with an id on, outcomes wait to hear which are repeats. */
  readonly waiting: Located[][] = [];
  private readonly gathered: Gathered[] = [];

  admit(outcomes: Located[]): void {
    const { admitted } = this.gatherer.admit(outcomes);
    if (this.waiting.length > 0 || eventsWithIds(admitted).length > 0) this.waiting.push(admitted);
    else this.gathered.push(this.gatherer.add(admitted, []));
  }

  finish(repeats: number[][]): StretchResult {
    const { gatherer, gathered } = this;
    this.waiting.forEach((outcomes, at) => gathered.push(gatherer.add(outcomes, repeats[at])));
    const { encoded, findings } = gatherer.finish();
    const { isOrderNeeded } = gatherer.consents;
    return { gathered: [...gathered, { events: 0, encoded }], findings, isOrderNeeded };
  }
}

let reader: EventReader;
const unfinished = new Map<number, Stretch>();
/** The reader holds the orders of dates for one stretch at a time. */
const turns = new Turns();

const api = {
  start(settings: Partial<InputSettings>): void {
    reader = createEventReader(settings);
  },

  /** Returns what the stretch's dates show, and its result if that hangs on no other stretch. */
  read: (id: number, pieces: Piece[]): Promise<{ dates: DateEvidence; result?: StretchResult }> =>
    turns.take(pieces, async () => {
      const stretch = new Stretch();
      const { chunks } = stretch;
      reader.dateOrders.replace(new Map());
      for (const piece of pieces)
        for await (const outcomes of readPiece(piece, chunks))
          stretch.admit(chunks.pass(outcomes, piece.origin));
      const dates = reader.dateOrders.evidence;
      if (!chunks.isHolding && stretch.waiting.length === 0) return { dates, result: stretch.finish([]) };
      unfinished.set(id, stretch);
      return { dates };
    }),

  /** Reads the dates that were in doubt, by all that their sites have shown up to the end of this stretch. */
  settle: (id: number, evidence: DateEvidence): Promise<EventIds[]> =>
    turns.take(unfinished.get(id) as Stretch, (stretch) => {
      reader.dateOrders.replace(evidence);
      stretch.admit(stretch.chunks.flush());
      return stretch.waiting.map(eventIdsOf);
    }),

  finish(id: number, repeats: number[][]): StretchResult {
    const stretch = unfinished.get(id) as Stretch;
    unfinished.delete(id);
    return stretch.finish(repeats);
  },
};

export type ReadingApi = typeof api;
serve(api);
