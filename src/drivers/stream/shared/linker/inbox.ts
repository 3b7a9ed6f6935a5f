import { EventEmitter, once } from 'node:events';
import { type Batch, partitionKey, type Position } from '../../kafka/kafka.js';
import { persist, untilAborted } from '../../kafka/retry.js';
import type { LinkerContext } from './host.js';

/** Reading pauses while this many records wait. */
const ENOUGH_RECORDS = 4000;
/** While records keep coming, they are gathered for this long, since a round costs much the same for one as for ten. */
const GATHER_MS = 50;
/** How often to look for partitions added to the topic. */
const DISCOVER_EVERY_MS = 30_000;

/** Splits off the first records of a batch. The rest stay in it. */
export function splitOff(batch: Batch, most: number): Batch {
  const records = batch.records.splice(0, most);
  return { ...batch, records, offset: batch.records[0]?.offset ?? batch.offset };
}

/** Reads a topic a little ahead of whoever takes its records. */
export class Inbox {
  private readonly batches: Batch[] = [];
  private readonly reached = new Map<string, Position & { end: bigint }>();
  private readonly taken = new EventEmitter();
  private readonly stopping = new AbortController();
  private readonly done: Promise<void>;

  constructor(
    private readonly topic: string,
    from: readonly Position[],
    private readonly context: LinkerContext,
    private readonly onNews: () => void,
  ) {
    for (const position of from)
      this.reached.set(partitionKey(position), { ...position, end: position.offset });
    this.done = untilAborted(this.run(), this.stopping.signal).catch(context.fail);
  }

  get isEmpty(): boolean {
    return this.batches.length === 0;
  }

  /** Records not yet taken, as of the last fetch. */
  get lag(): number {
    return [...this.reached.values()].reduce(
      (sum, { offset, end }) => sum + Math.max(0, Number(end - offset)),
      this.waiting,
    );
  }

  /** A batch may have no records, and only move the offset. */
  take(most: number): Batch[] {
    const taken: Batch[] = [];
    for (let room = most; room > 0 && this.batches.length > 0;) {
      const part = splitOff(this.batches[0], room);
      if (this.batches[0].records.length === 0) this.batches.shift();
      room -= part.records.length;
      taken.push(part);
    }
    this.taken.emit('taken');
    return taken;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.done;
  }

  private get waiting(): number {
    return this.batches.reduce((sum, { records }) => sum + records.length, 0);
  }

  private async run(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) await persist(() => this.readOn(), { signal, logger: this.context.logger });
  }

  private async readOn(): Promise<void> {
    const { signal } = this.stopping;
    let discoveredAt = Date.now();
    for await (const batches of this.context.kafka.read([...this.reached.values()], signal, GATHER_MS)) {
      for (const batch of batches) {
        const { topic, partition, offset, end } = batch;
        if (offset !== this.reached.get(partitionKey(batch))?.offset) this.batches.push(batch);
        this.reached.set(partitionKey(batch), { topic, partition, offset, end });
      }
      if (!this.isEmpty) this.onNews();
      while (this.waiting >= ENOUGH_RECORDS) await once(this.taken, 'taken', { signal });
      if (Date.now() - discoveredAt < DISCOVER_EVERY_MS) continue;
      if (await this.discover()) return;
      discoveredAt = Date.now();
    }
  }

  private async discover(): Promise<boolean> {
    const starts = await this.context.kafka.offsets([this.topic], 'start');
    const added = starts.filter((start) => !this.reached.has(partitionKey(start)));
    for (const start of added) this.reached.set(partitionKey(start), { ...start, end: start.offset });
    return added.length > 0;
  }
}
