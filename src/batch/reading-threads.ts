import type { Piece } from '../input/files/formats.js';
import { cutChunk } from '../input/files/lines.js';
import { DateOrders } from '../input/trips/date-order.js';
import type { InputSettings } from '../settings/groups/input.js';
import { startThread, type Thread } from '../support/thread.js';
import { Turns } from '../support/turns.js';
import type { ReadingApi, StretchResult } from './reading-thread.js';
import type { Repeats } from './repeats.js';

/** Neighbouring lines share cookies, so one thread gets many in a row. */
const STRETCH_BYTES = 8 * 2 ** 20;
/** What a row of Parquet counts for. */
const ROW_BYTES = 256;
/** A stretch ends with a whole line, or a whole chunk of a table. */
const SPARE_BYTES = 2 ** 21;
/** A thread has its next stretch at hand, so that it does not wait for this one. */
const STRETCHES_EACH = 2;
/** With room for the young, most events are counted before they would be copied. */
const YOUNG_HEAP_MB = 192;

export interface ReadingPlan {
  settings: Partial<InputSettings>;
  threads: number;
  firstStretchBytes?: number;
  /** They have read what comes before the first stretch. */
  earlierDates: DateOrders;
  repeats: Repeats;
  /** Gets each stretch's result in the file's order, with the share of the input that it ends at. */
  take(this: void, result: StretchResult, share: number): void;
}

/**
 * Cuts the input into stretches of one size, and deals them to threads. All that a stretch needs to know of earlier
 * ones passes through here in the file's order, so any number of threads gives the same results.
 */
export class ReadingThreads {
  private readonly workers: { thread: Thread<ReadingApi>; stretches: number }[] = [];
  private readonly underWay: { result: Promise<StretchResult>; share: number; memory?: Uint8Array }[] = [];
  private readonly dates = new DateOrders();
  private readonly turns = { dates: new Turns(), repeats: new Turns() };
  /** Threads read a stretch's bytes in place. Its memory then serves another. */
  private readonly spare: Uint8Array[] = [];
  private memory: Uint8Array | undefined;
  private used: number = 0;
  private pieces: Piece[] = [];
  private share: number = 0;
  private room: number;
  private dealt: number = 0;

  constructor(private readonly plan: ReadingPlan) {
    this.room = plan.firstStretchBytes ?? STRETCH_BYTES;
  }

  async read(piece: Piece, share: number): Promise<void> {
    if (this.dealt === 0 && this.pieces.length === 0) this.dates.add(this.plan.earlierDates.evidence);
    this.share = share;
    let rest: Piece | undefined;
    if ('rows' in piece) {
      this.room -= ROW_BYTES * (piece.rows.end - piece.rows.start);
    } else {
      if (piece.table === undefined) [piece, rest] = cutChunk(piece, this.room);
      this.room -= piece.bytes.length;
      piece = { ...piece, bytes: this.shared(piece.bytes) };
    }
    this.pieces.push(piece);
    if (this.room <= 0) await this.deal();
    if (rest) await this.read(rest, share);
  }

  /** Resolves when all that was given to `read` has been taken. */
  async drain(): Promise<void> {
    if (this.pieces.length > 0) await this.deal();
    while (this.underWay.length > 0) await this.takeOldest();
  }

  async stop(): Promise<void> {
    await Promise.all(this.workers.map(({ thread }) => thread.stop()));
  }

  private shared(bytes: Uint8Array): Uint8Array {
    this.memory ??= this.spare.pop() ?? new Uint8Array(new SharedArrayBuffer(STRETCH_BYTES + SPARE_BYTES));
    // A copy into shared memory goes byte by byte, unless both sides lie alike within a word.
    this.used += (bytes.byteOffset - this.used) & 7;
    if (this.used + bytes.length > this.memory.length) return bytes;
    this.memory.set(bytes, this.used);
    return this.memory.subarray(this.used, (this.used += bytes.length));
  }

  private async deal(): Promise<void> {
    if (this.underWay.length === STRETCHES_EACH * this.plan.threads) await this.takeOldest();
    const worker = await this.leastBusy();
    const { call } = worker.thread;
    const id = this.dealt++;
    worker.stretches++;
    const read = call.read(id, this.pieces);
    const ids = this.turns.dates
      .take(read, ({ dates, result }) => ({ all: this.dates.add(dates), result }))
      .then(({ all, result }) => (result ? [] : call.settle(id, all)));
    const result = this.turns.repeats
      .take(ids, (lists) => lists.map((list) => this.plan.repeats.find(list)))
      .then(async (places) => (await read).result ?? call.finish(id, places));
    // It is looked at later than it may fail.
    result.catch(() => undefined);
    read.then(() => worker.stretches--).catch(() => undefined);
    this.underWay.push({ result, share: this.share, memory: this.memory });
    [this.pieces, this.room, this.memory, this.used] = [[], STRETCH_BYTES, undefined, 0];
  }

  /** Each thread takes much memory, so another starts only while the file comes faster than these can read it. */
  private async leastBusy(): Promise<ReadingThreads['workers'][number]> {
    const [best] = this.workers.toSorted((a, b) => a.stretches - b.stretches);
    if (best?.stretches === 0 || this.workers.length === this.plan.threads) return best;
    const module = new URL('reading-thread.js', import.meta.url);
    const worker = { thread: startThread<ReadingApi>(module, { youngHeapMb: YOUNG_HEAP_MB }), stretches: 0 };
    this.workers.push(worker);
    await worker.thread.call.start.asEvent(this.plan.settings);
    return worker;
  }

  private async takeOldest(): Promise<void> {
    const [{ result, share, memory }] = this.underWay.splice(0, 1);
    this.plan.take(await result, share);
    if (memory) this.spare.push(memory);
  }
}
