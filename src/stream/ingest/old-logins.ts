import { withHashedLogins } from '../../profiles/logins.js';
import { partitionKey, type Position, readToEnd } from '../kafka/kafka.js';
import type { IngestContext } from './context.js';
import type { ProfileWriter } from './writer.js';

/** The mark in Redis which says that no profile holds a raw login. */
const DONE = 'logins-hashed';
/** So that the work takes turns with the events. */
const TURN_MS = 2000;
/** An ingester of release 0.1 that was still running may have written more by then. */
const LOOK_AGAIN_MS = 10 * 60_000;

/**
 * Writes again, to Redis and to the profiles topic, each profile in which release 0.1 stored a login as it came.
 * It goes by the topic, which is written last, so that work which a crash cut short is found again.
 */
export class OldLogins {
  private readonly positions = new Map<string, Position>();
  private dueAt = 0;
  private hasFound = false;

  constructor(
    private readonly context: IngestContext,
    private readonly writer: ProfileWriter,
  ) {}

  async takeTurn(): Promise<void> {
    if (Date.now() < this.dueAt) return;
    const { store, kafka, topics } = this.context;
    if (this.positions.size === 0) {
      if ((await store.shards[0].marks()).has(DONE)) return void (this.dueAt = Infinity);
      for (const start of await kafka.offsets([topics.profiles], 'start'))
        this.positions.set(partitionKey(start), start);
    }
    if (!(await this.readOn())) return;
    if (!this.hasFound) this.writer.raise(DONE, 1n);
    this.dueAt = this.hasFound ? Date.now() + LOOK_AGAIN_MS : Infinity;
    this.hasFound = false;
  }

  /** Returns whether it has come to the end of the topic. */
  private async readOn(): Promise<boolean> {
    const { kafka, topics, reader } = this.context;
    const hashed = (bytes: Buffer): Buffer => withHashedLogins(bytes, reader.settings.userKeySecret);
    const until = Date.now() + TURN_MS;
    const options = { from: [...this.positions.values()] };
    for await (const { records, topic, partition, offset } of readToEnd(kafka, [topics.profiles], options)) {
      const raw = records.filter(({ value }) => value !== null && hashed(value) !== value);
      this.hasFound ||= raw.length > 0;
      await this.writer.update(new Set(raw.map(({ key }) => String(key))), (_, held) =>
        typeof held === 'string' ? held : hashed(held),
      );
      this.positions.set(partitionKey({ topic, partition }), { topic, partition, offset });
      if (Date.now() >= until) return false;
    }
    return true;
  }
}
