import type { FencedProducer, Follower, OutgoingRecord } from '../kafka/kafka.js';
import { linkerId, topicsOf } from '../kafka/topics.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import type { RoleContext } from '../context.js';
import type { Published } from './published.js';

/** Where decisions go, and how `Published` hears of them. */
export interface Outlet {
  /** Resolves once `Published` has all that was written before the call. */
  sync(): Promise<void>;
  /** Shuts out every other writer. */
  claim(): Promise<void>;
  /** False until `claim`, and again after a failed write or the sight of another writer's records. */
  readonly isClaimed: boolean;
  release(): Promise<void>;
  /** Writes all or nothing. Once it resolves, `Published` has the records. */
  write(records: OutgoingRecord[]): Promise<void>;
  lag(): number;
  stop(): Promise<void>;
}

/** The matches and travellers topics, written in transactions under one id, which Kafka fences. */
export class TopicOutlet implements Outlet {
  private readonly follower: Follower;
  private readonly topics: string[];
  private producer: FencedProducer | undefined;
  private accountedFor = 0;

  constructor(
    private readonly published: Published,
    private readonly context: RoleContext<KafkaSettings>,
  ) {
    const { matches, travellers } = topicsOf(context.settings);
    this.topics = [matches, travellers];
    this.follower = context.kafka.follow({ topics: this.topics, onBatch: (batch) => published.apply(batch) });
    this.follower.done.catch(context.fail);
  }

  get isClaimed(): boolean {
    return this.producer !== undefined && this.accountedFor === this.published.records;
  }

  sync(): Promise<void> {
    return this.follower.sync();
  }

  async claim(): Promise<void> {
    await this.release();
    const producer = await this.context.kafka.fencedProducer(linkerId(this.context.settings.prefix));
    this.accountedFor = -1;
    this.producer = producer;
    // Only now is the last writer's work final: committed and readable, or aborted.
    await this.sync();
    this.accountedFor = this.published.records;
  }

  async release(): Promise<void> {
    const { producer } = this;
    this.producer = undefined;
    await producer?.close();
  }

  async write(records: OutgoingRecord[]): Promise<void> {
    const { producer } = this;
    if (producer === undefined) throw new Error('the outlet must be claimed before a write');
    const expected = this.accountedFor + records.length;
    await producer.send(records);
    await this.sync();
    this.accountedFor = expected;
  }

  lag(): number {
    return this.topics.reduce((sum, topic) => sum + this.follower.lag(topic), 0);
  }

  async stop(): Promise<void> {
    await Promise.all([this.release(), this.follower.stop()]);
  }
}

/** Shadow mode: decisions reach this process's own API and metrics, and nobody else. */
export function shadowOutlet(published: Published): Outlet {
  const done = (): Promise<void> => Promise.resolve();
  return {
    isClaimed: true,
    sync: done,
    claim: done,
    release: done,
    stop: done,
    lag: () => 0,
    write(records) {
      for (const topic of new Set(records.map((record) => record.topic))) {
        const own = records.filter((record) => record.topic === topic);
        const timestamp = Date.now();
        published.apply({
          topic,
          records: own.map(({ key, value, headers = {} }) => ({
            offset: 0n,
            key: Buffer.from(key ?? ''),
            value,
            timestamp,
            headers: new Map(Object.entries(headers).map(([name, text]) => [name, Buffer.from(text)])),
          })),
        });
      }
      return done();
    },
  };
}
