import { TripstitchError } from '../../support/errors.js';
import { type Assignment, partitionKey, type Position } from '../kafka/kafka.js';
import { profileTombstone } from '../kafka/records/profile.js';
import type { Change, Held, Marks, ProfileShard } from '../redis/profile-shard.js';
import { NO_MARKS } from '../redis/profile-store.js';
import type { IngestContext } from './context.js';

/** A cookie's next state, or `held` itself to leave it. It is asked again if someone else gets in first. */
export type Decision = (cookieId: string, held: Held) => Held;

/** Some cookies of a shard, as they stood when it was last looked at. */
interface Snapshot {
  shard: ProfileShard;
  states: Change[];
  /** Whatever had arrived by this time was due to expire then. */
  cutoff: number;
}

/** An idle check looks at one shard in this many. Each commit marks them all, so a loss shows in any. */
const CHECK_ONE_IN = 16;

/** Unlike Promise.all, it leaves nothing running behind a failure. */
async function all<Result>(work: Promise<Result>[]): Promise<Result[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

/**
 * The one way in which profiles change, and so the one place that holds the order of a commit:
 *
 * 1. Redis. A profile carries the offsets that it has counted, so a redelivery adds nothing.
 * 2. The profiles topic, changed or not: a crash may have come between 1 and 2 last time.
 * 3. A second look at Redis. A rival or a paused old owner may have published in between, so whoever
 *    finds that what it published is out of date publishes again. The last record is then the truth.
 *    If it dies first, a matcher puts the newer record back.
 * 4. Marks in every shard, then the group's offsets. Redis is therefore never short of the committed
 *    offsets, unless it has lost data: which is how that is noticed.
 */
export class ProfileWriter {
  private readonly context: IngestContext;
  private readonly assignment: Assignment;
  /** By shard: the marks that it is known to have reached. Every script checks them first. */
  private readonly marks: Marks[];
  private readonly reached: Map<string, Position> = new Map();
  private readonly wanted: Record<string, string> = {};
  private checks: number = 0;
  private nextMarks: Marks = NO_MARKS;
  private committedMarks: Marks = NO_MARKS;

  constructor(context: IngestContext, assignment: Assignment) {
    this.context = context;
    this.assignment = assignment;
    this.marks = context.store.shards.map(() => NO_MARKS);
  }

  get hasUncommitted(): boolean {
    return this.nextMarks !== this.committedMarks;
  }

  /** Says how far the input will have been applied after the next `update`. */
  reach(positions: readonly Position[]): void {
    for (const { topic, partition, offset } of positions) {
      const key = partitionKey({ topic, partition });
      this.reached.set(key, { topic, partition, offset });
      this.wanted[key] = String(offset);
    }
    this.nextMarks = JSON.stringify(this.wanted);
  }

  /** Starts from committed offsets that every shard has been seen to have. */
  resume(positions: readonly Position[]): void {
    this.reach(positions);
    this.marks.fill((this.committedMarks = this.nextMarks));
  }

  /** Adds a mark that stands for no partition to the next writes. */
  raise(name: string, value: bigint): void {
    this.wanted[name] = String(value);
    this.reach([]);
  }

  /** Steps 1 to 3. */
  async update(cookieIds: Iterable<string>, decide: Decision): Promise<void> {
    let snapshots = await this.store(cookieIds, decide);
    // Only before the first send: one who has sent must put it right, owner or not.
    if (snapshots.length > 0 && !this.assignment.isCurrent()) {
      const message = 'the partitions may have passed to another ingester';
      throw new TripstitchError('TRIPSTITCH_KAFKA_FENCED', message, { retryable: true });
    }
    while (snapshots.length > 0) {
      await this.publish(snapshots);
      const again = await all(snapshots.map((snapshot) => this.outOfDate(snapshot)));
      snapshots = again.filter(({ states }) => states.length > 0);
    }
  }

  /** Step 1 alone, for what came from the profiles topic. */
  store(cookieIds: Iterable<string>, decide: Decision): Promise<Snapshot[]> {
    const groups = [...this.context.store.byShard(cookieIds)];
    return all(groups.map(([shard, ids]) => this.storeShard(shard, ids, decide)));
  }

  /** The first half of step 4. */
  async mark(): Promise<void> {
    await all(this.context.store.shards.map((shard) => this.write(shard, [])));
  }

  /** Step 4. With nothing to commit, it only checks that Redis has lost nothing. */
  async commit(): Promise<void> {
    if (this.hasUncommitted) {
      await this.mark();
      await this.assignment.commit([...this.reached.values()]);
      this.committedMarks = this.nextMarks;
    } else {
      const turn = this.checks++ % CHECK_ONE_IN;
      const sample = this.context.store.shards.filter(({ index }) => index % CHECK_ONE_IN === turn);
      await all(sample.map((shard) => shard.read([], this.marks[shard.index])));
    }
  }

  /** Drops removed cookies from the list of arrivals, where they wait until their tombstones are out. */
  async unlist(cookieIds: Iterable<string>): Promise<void> {
    const groups = [...this.context.store.byShard(cookieIds)];
    await all(groups.map(([shard, ids]) => shard.unlist(ids, this.marks[shard.index])));
  }

  private async write(shard: ProfileShard, changes: readonly Change[]): Promise<boolean> {
    const { nextMarks } = this;
    const isWritten = await shard.write(changes, this.marks[shard.index], nextMarks);
    if (isWritten) this.marks[shard.index] = nextMarks;
    return isWritten;
  }

  private async storeShard(shard: ProfileShard, cookieIds: string[], decide: Decision): Promise<Snapshot> {
    for (;;) {
      const cutoff = Date.now() - this.context.expiryMs;
      const states = (await shard.read(cookieIds, this.marks[shard.index])).map((held, at) => {
        return { cookieId: cookieIds[at], held, next: decide(cookieIds[at], held) };
      });
      const changes = states.filter(({ held, next }) => next !== held);
      if (await this.write(shard, changes)) return { shard, states, cutoff };
      this.context.meter('ingest_conflicts_total', 1);
    }
  }

  private async publish(snapshots: readonly Snapshot[]): Promise<void> {
    const { kafka, topics, meter } = this.context;
    const records = snapshots.flatMap(({ states, cutoff }) =>
      states.map(({ cookieId, next }) =>
        typeof next === 'string'
          ? profileTombstone(topics.profiles, cookieId, next === 'erased' ? Infinity : cutoff)
          : { topic: topics.profiles, key: cookieId, value: next },
      ),
    );
    await kafka.send(records);
    meter('profiles_published_total', records.length);
  }

  private async outOfDate({ shard, states }: Snapshot): Promise<Snapshot> {
    const marks = this.marks[shard.index];
    const cutoff = Date.now() - this.context.expiryMs;
    const cookieIds = await shard.changedSince(states, marks);
    const current = cookieIds.length === 0 ? [] : await shard.read(cookieIds, marks);
    const changed = current.map((held, at) => ({ cookieId: cookieIds[at], held, next: held }));
    return { shard, states: changed, cutoff };
  }
}
