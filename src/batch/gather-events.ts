import { ChunkReader } from '../input/files/chunk-reader.js';
import { readParts, sizesOf } from '../input/files/events.js';
import { cutChunk, type LineChunk } from '../input/files/lines.js';
import type { Places } from '../input/files/places.js';
import type { Located } from '../input/sources/outcome.js';
import type { ThreadSettings } from '../settings/groups/batch.js';
import type { InputSettings } from '../settings/groups/input.js';
import { TripstitchError } from '../support/errors.js';
import { threadCount } from '../support/thread-count.js';
import type { EarlierConsent } from './consents.js';
import { type Findings, type Gathered, Gatherer } from './gatherer.js';
import { ReadingThreads } from './reading-threads.js';
import { eventIdsOf, type Repeats } from './repeats.js';

/** Unless the input is known to be larger, lines are read in this thread up to here, so a small one starts no others. */
const FIRST_BYTES = 6 * 2 ** 20;

/** Threads have met something that only reading in order can settle. */
export class OrderNeeded extends Error {}

export interface Sink {
  /** Shared by all the files of a run. */
  repeats: Repeats;
  /** With this, all is read in order. */
  consentOf?: EarlierConsent;
  /** Of these files, just the records at those places are read. */
  only?: ReadonlyMap<string, Places>;
  /** Hears what share of the input has been read, where that is known. */
  onShare(this: void, share: number): void;
  take(gathered: Gathered): void;
  /** Drops all that it has taken of a cookie. */
  erase(cookieId: string): void;
}

/**
 * Reads files of events into encoded partial profiles. A large input is shared out among threads, unless `inOrder` is
 * set, or its start shows that consent needs the order. Of files that can be read again, it may throw `OrderNeeded`.
 */
export async function gatherEvents(
  paths: readonly string[],
  settings: Partial<InputSettings> & ThreadSettings,
  sink: Sink,
  inOrder: boolean = false,
): Promise<Findings[]> {
  const reader = new ChunkReader(settings);
  const gatherer = new Gatherer(sink.consentOf);
  inOrder ||= sink.consentOf !== undefined;
  const sizes = [...((await sizesOf(paths))?.values() ?? [])];
  const isLarge = !inOrder && sizes.reduce((sum, size) => sum + size, 0) > FIRST_BYTES;
  let share = 0;
  const gather = (outcomes: Located[]): void => {
    if (outcomes.length > 0) sink.onShare(share);
    const { admitted, erased } = gatherer.admit(outcomes);
    for (const cookieId of erased) {
      sink.erase(cookieId);
      sink.repeats.forget(cookieId);
    }
    sink.take(gatherer.add(admitted, sink.repeats.find(eventIdsOf(admitted))));
  };
  const found: Findings[] = [];
  const threads = new ReadingThreads({
    settings,
    threads: threadCount(settings),
    firstStretchBytes: isLarge ? FIRST_BYTES : undefined,
    earlierDates: reader.reader.dateOrders,
    repeats: sink.repeats,
    take({ gathered, findings, isOrderNeeded }, reached) {
      if (found.push(findings) === 1 && isLarge && isOrderNeeded) throw new OrderNeeded();
      sink.onShare(reached);
      for (const one of gathered) sink.take(one);
    },
  });
  // A table may have been cut inside a value, so only reading it whole can say what is wrong with it.
  const shareOut = (work: Promise<void>): Promise<void> =>
    work.catch((error: unknown) => {
      throw isLarge && error instanceof TripstitchError && error.code === 'TRIPSTITCH_INPUT'
        ? new OrderNeeded()
        : error;
    });
  try {
    let room = isLarge ? 0 : FIRST_BYTES;
    const options = { only: sink.only, onShare: (now: number) => (share = now), tablesInPieces: isLarge };
    for await (const part of readParts(paths, reader, options)) {
      if (Array.isArray(part)) {
        await shareOut(threads.drain());
        gather(part);
        continue;
      }
      let rest: typeof part | undefined = part;
      if (room > 0) {
        const [head, tail] = cutChunk(part as LineChunk, room);
        gather(reader.read(head));
        inOrder ||= gatherer.consents.isOrderNeeded;
        room -= head.bytes.length;
        rest = tail;
      }
      if (rest === undefined) continue;
      // What this thread holds back comes before anything that the others read.
      gather(inOrder ? reader.read(rest as LineChunk) : reader.flush());
      if (!inOrder) await shareOut(threads.read(rest, share));
    }
    gather(reader.flush());
    await shareOut(threads.drain());
    const { encoded, findings } = gatherer.finish();
    sink.onShare(share);
    sink.take({ events: 0, encoded });
    return [findings, ...found];
  } finally {
    await threads.stop();
  }
}
