import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Parcel } from '../../profiles/packed.js';
import type { InputSettings } from '../../settings/groups/input.js';
import { ChunkReader } from '../../input/files/chunk-reader.js';
import { openEvents } from '../../input/files/events.js';
import { type Findings, Gatherer } from './gatherer.js';
import type { LineChunk } from '../../input/files/lines.js';
import type { ReadingReply } from './reading-thread.js';

/** A file is read in this thread up to here, so a small one starts no others. */
const BYTES_BEFORE_THREADS = 6 * 2 ** 20;
/** Fixed, and dealt to in turn: what a reader learns of a site's dates then doesn't vary with the machine. */
const THREADS = 2;
/** Neighbouring chunks share cookies, so one thread gets several in a row. */
const CHUNKS_A_TURN = 8;

export interface Sink {
  parcel(parcel: Parcel): void;
  events(count: number): void;
}

class ReadingThread {
  private readonly worker: Worker;
  private readonly replies: AsyncIterator<ReadingReply[]>;
  private unanswered: number = 0;

  constructor(
    settings: Partial<InputSettings>,
    private readonly sink: Sink,
  ) {
    // With room for the young, most partial profiles are packed before they would be copied.
    const resourceLimits = { maxYoungGenerationSizeMb: 192 };
    this.worker = new Worker(new URL('reading-thread.js', import.meta.url), {
      workerData: settings,
      resourceLimits,
    });
    this.replies = on(this.worker, 'message');
  }

  /** Waits while the thread has more than two turns to do. */
  async read(chunk: LineChunk): Promise<void> {
    this.worker.postMessage(chunk);
    if (++this.unanswered > 2 * CHUNKS_A_TURN) await this.receive();
  }

  async finish(): Promise<Findings> {
    this.worker.postMessage(undefined);
    for (;;) {
      const { findings } = await this.receive();
      if (findings) return findings;
    }
  }

  async stop(): Promise<void> {
    await this.worker.terminate();
  }

  private async receive(): Promise<ReadingReply> {
    const [reply] = (await this.replies.next()).value as ReadingReply[];
    this.unanswered--;
    for (const parcel of reply.parcels) this.sink.parcel(parcel);
    this.sink.events(reply.events);
    return reply;
  }
}

/** Reads a file of events into parcels of partial profiles. A large file of lines is shared out among threads. */
export async function gatherEvents(
  path: string,
  settings: Partial<InputSettings>,
  sink: Sink,
): Promise<Findings[]> {
  const file = await openEvents(path, settings);
  const gatherer = new Gatherer();
  const gather: (...outcomes: Parameters<Gatherer['add']>) => void = (outcomes) => {
    const before = gatherer.findings.tally.events;
    const parcel = gatherer.add(outcomes);
    if (parcel) sink.parcel(parcel);
    sink.events(gatherer.findings.tally.events - before);
  };
  const threads: ReadingThread[] = [];
  try {
    if (file.kind === 'outcomes') {
      for await (const outcomes of file.batches) gather(outcomes);
    } else {
      const reader = new ChunkReader(settings);
      let bytes = 0;
      let dealt = 0;
      for await (const chunk of file.chunks) {
        if ((bytes += chunk.bytes.length) <= BYTES_BEFORE_THREADS) gather(reader.read(chunk));
        else
          await (threads[Math.floor(dealt++ / CHUNKS_A_TURN) % THREADS] ??= new ReadingThread(
            settings,
            sink,
          )).read(chunk);
      }
      gather(reader.flush());
    }
    sink.parcel(gatherer.flush());
    return [gatherer.findings, ...(await Promise.all(threads.map((thread) => thread.finish())))];
  } finally {
    await Promise.all(threads.map((thread) => thread.stop()));
  }
}
