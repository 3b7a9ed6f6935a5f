import { ChunkReader } from '../input/files/chunk-reader.js';
import { readParts } from '../input/files/events.js';
import type { LineChunk } from '../input/files/lines.js';
import type { Places } from '../input/files/places.js';
import type { Located } from '../input/sources/outcome.js';
import type { InputSettings } from '../settings/groups/input.js';
import { startThread, type Thread } from '../support/thread.js';
import type { EarlierConsent } from './consents.js';
import { type Findings, type Gathered, Gatherer } from './gatherer.js';
import type { ReadingApi } from './reading-thread.js';
import { eventIdsOf, type Repeats } from './repeats.js';

/** Lines are read in this thread up to here, so a small input starts no others. */
const BYTES_BEFORE_THREADS = 6 * 2 ** 20;
/** Fixed, and dealt to in turn: what a reader learns of a site's dates then doesn't vary with the machine. */
const THREADS = 2;
/** Neighbouring chunks share cookies, so one thread gets several in a row. */
const CHUNKS_A_TURN = 8;
const CHUNKS_UNDER_WAY = 2 * THREADS * CHUNKS_A_TURN;
/** With room for the young, most partial profiles are packed before they would be copied. */
const YOUNG_HEAP_MB = 192;

export interface Sink {
  /** Shared by all the files of a run. */
  repeats: Repeats;
  /** With this, all is read in order. */
  consentOf?: EarlierConsent;
  /** Of these files, just the records at those places are read. */
  only?: ReadonlyMap<string, Places>;
  take(gathered: Gathered): void;
  /** Drops all that it has taken of a cookie. */
  erase(cookieId: string): void;
}

/** Deals chunks to threads, and takes their results in the file's order. */
class ReadingThreads {
  private readonly threads: Thread<ReadingApi>[] = [];
  private readonly underWay: Promise<Gathered>[] = [];
  /** Resolves when the repeats of every chunk dealt so far are known. */
  private judged: Promise<unknown> = Promise.resolve();
  private dealt: number = 0;

  constructor(
    private readonly settings: Partial<InputSettings>,
    private readonly sink: Sink,
  ) {}

  async read(chunk: LineChunk): Promise<void> {
    const turn = Math.floor(this.dealt++ / CHUNKS_A_TURN) % THREADS;
    if (turn === this.threads.length) {
      const module = new URL('reading-thread.js', import.meta.url);
      this.threads.push(startThread(module, { youngHeapMb: YOUNG_HEAP_MB }));
      await this.threads[turn].call.start.asEvent(this.settings);
    }
    this.send(this.threads[turn], chunk);
    await this.takeUntil(CHUNKS_UNDER_WAY);
  }

  async finish(): Promise<ReturnType<Gatherer['finish']>[]> {
    for (const thread of this.threads) this.send(thread);
    await this.takeUntil(0);
    return Promise.all(this.threads.map(({ call }) => call.finish()));
  }

  async stop(): Promise<void> {
    await Promise.all(this.threads.map((thread) => thread.stop()));
  }

  private send({ call }: Thread<ReadingApi>, chunk?: LineChunk): void {
    const judged = Promise.all([call.read(chunk), this.judged]).then(([read]) =>
      'hashes' in read ? this.sink.repeats.find(read) : read,
    );
    const gathered = judged.then((read) => (Array.isArray(read) ? call.gather(read) : read));
    // It is looked at later than it may fail.
    gathered.catch(() => undefined);
    this.judged = judged;
    this.underWay.push(gathered);
  }

  async takeUntil(left: number): Promise<void> {
    while (this.underWay.length > left) this.sink.take(await (this.underWay.shift() as Promise<Gathered>));
  }
}

/**
 * Reads files of events into encoded partial profiles. Many lines are shared out among threads,
 * unless `inOrder` is set, or the first of them show that consent needs their order.
 */
export async function gatherEvents(
  paths: readonly string[],
  settings: Partial<InputSettings>,
  sink: Sink,
  inOrder: boolean = false,
): Promise<Findings[]> {
  const reader = new ChunkReader(settings);
  const gatherer = new Gatherer(sink.consentOf);
  inOrder ||= sink.consentOf !== undefined;
  const gather = (outcomes: Located[]): void => {
    const { admitted, erased } = gatherer.admit(outcomes);
    for (const cookieId of erased) {
      sink.erase(cookieId);
      sink.repeats.forget(cookieId);
    }
    sink.take(gatherer.add(admitted, sink.repeats.find(eventIdsOf(admitted))));
  };
  const threads = new ReadingThreads(settings, sink);
  try {
    let bytes = 0;
    for await (const part of readParts(paths, reader, sink.only)) {
      if (Array.isArray(part)) {
        await threads.takeUntil(0);
        gather(part);
      } else if ((bytes += part.bytes.length) <= BYTES_BEFORE_THREADS || inOrder) {
        gather(reader.read(part));
        inOrder ||= gatherer.consents.isOrderNeeded;
      } else {
        // What this thread holds back comes before anything that the others read.
        gather(reader.flush());
        await threads.read(part);
      }
    }
    gather(reader.flush());
    const parts = [gatherer.finish(), ...(await threads.finish())];
    for (const { encoded } of parts) sink.take({ events: 0, encoded });
    return parts.map(({ findings }) => findings);
  } finally {
    await threads.stop();
  }
}
