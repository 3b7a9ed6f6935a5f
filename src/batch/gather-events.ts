import { ChunkReader } from '../input/files/chunk-reader.js';
import { readParts } from '../input/files/events.js';
import { cutChunk, type LineChunk } from '../input/files/lines.js';
import type { Places } from '../input/files/places.js';
import type { Located } from '../input/sources/outcome.js';
import { DateOrders } from '../input/trips/date-order.js';
import type { ThreadSettings } from '../settings/groups/batch.js';
import type { InputSettings } from '../settings/groups/input.js';
import { startThread, type Thread } from '../support/thread.js';
import { threadCount } from '../support/thread-count.js';
import type { EarlierConsent } from './consents.js';
import { type Findings, type Gathered, Gatherer } from './gatherer.js';
import type { ReadingApi } from './reading-thread.js';
import { eventIdsOf, type Repeats } from './repeats.js';

/** Lines are read in this thread up to here, so a small input starts no others. */
const BYTES_BEFORE_THREADS = 6 * 2 ** 20;
/** Neighbouring lines share cookies, so one thread gets many in a row. */
const STRETCH_BYTES = 8 * 2 ** 20;
/** With room for the young, most partial profiles are packed before they would be copied. */
const YOUNG_HEAP_MB = 192;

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

/** Runs its steps one after another, in the order in which they were given. */
class Queue {
  private last: Promise<unknown> = Promise.resolve();

  add<Input, Result>(input: Promise<Input>, step: (input: Input) => Result): Promise<Result> {
    const result = Promise.all([input, this.last]).then(([ready]) => step(ready));
    this.last = result;
    return result;
  }
}

/**
 * Cuts lines into stretches of one size, and deals them to threads. All that a stretch needs to know of earlier
 * ones passes through here in the file's order, so any number of threads gives the same results.
 */
class ReadingThreads {
  readonly findings: Findings[] = [];
  private readonly threads: Thread<ReadingApi>[] = [];
  private readonly idle: Thread<ReadingApi>[] = [];
  private readonly underWay: Promise<ReturnType<ReadingApi['gather']>>[] = [];
  private readonly dates = new DateOrders();
  private readonly queues = { dates: new Queue(), repeats: new Queue() };
  private stretch: LineChunk[] = [];
  private room: number = STRETCH_BYTES;

  /** `earlier` has read what comes before the first stretch. */
  constructor(
    private readonly settings: Partial<InputSettings>,
    private readonly count: number,
    private readonly sink: Sink,
    private readonly earlier: DateOrders,
  ) {}

  async read(chunk: LineChunk): Promise<void> {
    if (this.threads.length === 0 && this.stretch.length === 0) this.dates.add(this.earlier.evidence);
    const [head, rest] = cutChunk(chunk, this.room);
    this.stretch.push(head);
    if ((this.room -= head.bytes.length) <= 0) await this.deal();
    if (rest) await this.read(rest);
  }

  /** Resolves when the sink has all that was given to `read`. */
  async drain(): Promise<void> {
    if (this.stretch.length > 0) await this.deal();
    while (this.underWay.length > 0) this.take(await this.oldest());
  }

  async stop(): Promise<void> {
    await Promise.all(this.threads.map((thread) => thread.stop()));
  }

  private async deal(): Promise<void> {
    const finished = this.underWay.length === this.count ? await this.oldest() : undefined;
    // Each thread takes much memory, so another starts only while the file comes faster than these can read it.
    const thread = this.idle.pop() ?? (await this.startThread());
    const { call } = thread;
    const { dates, repeats } = this.queues;
    const ids = dates
      .add(call.read(this.stretch), (own) => this.dates.add(own))
      .then((all) => call.settle(all));
    const result = repeats
      .add(ids, (lists) => lists.map((list) => this.sink.repeats.find(list)))
      .then((places) => call.gather(places))
      .finally(() => this.idle.push(thread));
    // It is looked at later than it may fail.
    result.catch(() => undefined);
    this.underWay.push(result);
    [this.stretch, this.room] = [[], STRETCH_BYTES];
    if (finished) this.take(finished);
  }

  private async startThread(): Promise<Thread<ReadingApi>> {
    const module = new URL('reading-thread.js', import.meta.url);
    const thread = startThread<ReadingApi>(module, { youngHeapMb: YOUNG_HEAP_MB });
    this.threads.push(thread);
    await thread.call.start.asEvent(this.settings);
    return thread;
  }

  private oldest(): Promise<ReturnType<ReadingApi['gather']>> {
    return this.underWay.shift() as Promise<ReturnType<ReadingApi['gather']>>;
  }

  private take({ gathered, findings }: ReturnType<ReadingApi['gather']>): void {
    for (const one of gathered) this.sink.take(one);
    this.findings.push(findings);
  }
}

/**
 * Reads files of events into encoded partial profiles. Many lines are shared out among threads,
 * unless `inOrder` is set, or the first of them show that consent needs their order.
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
  const gather = (outcomes: Located[]): void => {
    const { admitted, erased } = gatherer.admit(outcomes);
    for (const cookieId of erased) {
      sink.erase(cookieId);
      sink.repeats.forget(cookieId);
    }
    sink.take(gatherer.add(admitted, sink.repeats.find(eventIdsOf(admitted))));
  };
  const threads = new ReadingThreads(settings, threadCount(settings), sink, reader.reader.dateOrders);
  try {
    let room = BYTES_BEFORE_THREADS;
    for await (const part of readParts(paths, reader, sink.only, sink.onShare)) {
      if (Array.isArray(part)) {
        await threads.drain();
        gather(part);
        continue;
      }
      let rest: LineChunk | undefined = part;
      if (room > 0) {
        const [head, tail] = cutChunk(part, room);
        gather(reader.read(head));
        inOrder ||= gatherer.consents.isOrderNeeded;
        room -= head.bytes.length;
        rest = tail;
      }
      if (rest === undefined) continue;
      // What this thread holds back comes before anything that the others read.
      gather(inOrder ? reader.read(rest) : reader.flush());
      if (!inOrder) await threads.read(rest);
    }
    gather(reader.flush());
    await threads.drain();
    const { encoded, findings } = gatherer.finish();
    sink.take({ events: 0, encoded });
    return [findings, ...threads.findings];
  } finally {
    await threads.stop();
  }
}
