import { EventEmitter } from 'node:events';
import { TripstitchError } from '../../support/errors.js';
import type { Batch, Follower, Partitions } from '../kafka/kafka.js';
import { type Topics, topicsOf } from '../kafka/topics.js';
import type { RulingChange } from '../../linking/clustering/rulings.js';
import { withHashedLogins } from '../../profiles/logins.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import type { LinkingSettings } from '../../settings/groups/linking.js';
import type { MatcherSettings } from '../../settings/groups/matcher.js';
import type { RoleContext } from '../context.js';
import { ControlFollower } from '../control-follower.js';
import type { ControlState } from '../control-state.js';
import { isShared } from '../shards/setup.js';
import { LateWrites } from './late-writes.js';
import { ProfileCopies } from './profile-copies.js';
import { type HeldShortlist, holdShortlist, NO_NUMBERS } from './held-shortlist.js';

interface Events {
  /** The cookie's entry in the pool is new, changed or gone. */
  profile: [cookieId: string];
  shortlist: [cookieId: string];
  /** For the linker: a shortlist of any cookie of the whole pool, or its deletion. */
  listing: [cookieId: string, record: HeldShortlist | undefined];
  forget: [cookieId: string];
  ruling: [change: RulingChange];
  audit: [];
}

/**
 * A matcher's copy of the control, profiles and shortlists topics. All of its state derives from these. In a shared
 * pool it has the profiles of its own partitions, and their shortlists.
 */
export class Replica extends EventEmitter<Events> {
  readonly controlTopic: ControlFollower;
  readonly control: ControlState;
  readonly pool = new ProfileCopies();
  readonly lateWrites: LateWrites;
  readonly shortlists = new Map<string, HeldShortlist>();
  readonly topics: Topics;
  readonly followers = new Map<'profiles' | 'shortlists' | 'listings', Follower>();
  /** Whether all that the topics held at the start has been read. */
  loaded = false;
  /** In a shared pool: the partitions that it has read. It is replaced when they change, and undefined meanwhile. */
  held: readonly number[] | undefined;
  private wanted: readonly number[] = [];

  constructor(
    private readonly context: RoleContext<
      KafkaSettings & MatcherSettings & LinkingSettings & { userKeySecret?: string }
    >,
  ) {
    super();
    this.topics = topicsOf(context.settings);
    this.controlTopic = new ControlFollower(context)
      .on('audit', () => this.emit('audit'))
      .on('ruling', (change) => this.emit('ruling', change))
      .on('forget', (cookieId) => {
        if (this.pool.remove(cookieId)) this.emit('profile', cookieId);
        this.emit('forget', cookieId);
      });
    this.control = this.controlTopic.state;
    this.lateWrites = new LateWrites(this.pool, this.control.erased);
  }

  /** Erasures are read first, so that a forgotten cookie is not taken in even for a moment. */
  async load(): Promise<void> {
    await this.controlTopic.sync();
    await this.follow('profiles', (batch) => this.onProfiles(batch));
    // A shadow keeps its own shortlists, which it tells nobody.
    if (!this.context.settings.shadow) await this.follow('shortlists', (batch) => this.onShortlists(batch));
    this.loaded = true;
  }

  /** Drops the cookies of all other partitions at once, and resolves when it has read these. */
  async hold(partitions: readonly number[]): Promise<void> {
    if (String(partitions) !== String(this.wanted)) {
      [this.wanted, this.held] = [partitions, undefined];
      this.dropAllBut(new Set(partitions));
    }
    const { wanted } = this;
    if (this.held === undefined) await this.sync('profiles', 'shortlists');
    if (this.wanted === wanted) this.held = wanted;
  }

  /** Resolves once all that these topics held at the time of the call has been read. */
  async sync(...names: ('control' | 'profiles' | 'shortlists' | 'listings')[]): Promise<void> {
    await Promise.all(
      names.map(async (name) => (name === 'control' ? this.controlTopic : this.followers.get(name))?.sync()),
    );
  }

  /** In a shared pool, the linker's matcher reads all shortlists as well, without keeping them. */
  async followListings(): Promise<void> {
    const { kafka, settings, fail } = this.context;
    if (isShared(settings) && !this.followers.has('listings')) {
      const onBatch = ({ records }: Batch): void => {
        for (const { key, value } of records)
          if (key !== null) this.emit('listing', key.toString(), this.holdShortlist(value));
      };
      const follower = kafka.follow({ topics: [this.topics.shortlists], onBatch });
      this.followers.set('listings', follower);
      follower.done.catch(fail);
    }
    await this.sync('listings');
  }

  async stopListings(): Promise<void> {
    const follower = this.followers.get('listings');
    this.followers.delete('listings');
    await follower?.stop();
  }

  /** Null deletes the shortlist. */
  async writeShortlists(records: [string, Buffer | null][]): Promise<void> {
    const { kafka, settings } = this.context;
    if (settings.shadow) for (const [cookieId, value] of records) this.setShortlist(cookieId, value);
    else await kafka.send(records.map(([key, value]) => ({ topic: this.topics.shortlists, key, value })));
  }

  async stop(): Promise<void> {
    await Promise.all([this.controlTopic, ...this.followers.values()].map((follower) => follower.stop()));
  }

  private dropAllBut(kept: ReadonlySet<number>): void {
    const { pool, shortlists, followers } = this;
    followers.get('profiles')?.only(kept);
    followers.get('shortlists')?.only(kept);
    for (const [cookieId, { stamp }] of shortlists)
      if (!kept.has(stamp.partition)) shortlists.delete(cookieId);
    for (const [cookieId, { partition }] of pool.refusals) if (!kept.has(partition)) pool.remove(cookieId);
    for (const cookieId of pool.cookieIds()) {
      if (kept.has(pool.get(cookieId)?.partition ?? -1)) continue;
      pool.remove(cookieId);
      this.emit('profile', cookieId);
    }
  }

  private follow(name: 'profiles' | 'shortlists', onBatch: (batch: Batch) => void): Promise<void> {
    const partitions: Partitions = isShared(this.context.settings) ? new Set() : 'all';
    const follower = this.context.kafka.follow({ topics: [this.topics[name]], partitions, onBatch });
    this.followers.set(name, follower);
    follower.done.catch(this.context.fail);
    return follower.sync();
  }

  private onProfiles({ records, partition }: Batch): void {
    for (const record of records) {
      if (record.key === null) continue;
      const cookieId = record.key.toString();
      if (this.lateWrites.isLate(cookieId, partition, record)) continue;
      const value = record.value && withHashedLogins(record.value, this.context.settings.userKeySecret);
      const changed =
        value === null
          ? this.pool.remove(cookieId)
          : this.pool.put(cookieId, partition, { ...record, value });
      if (changed) this.emit('profile', cookieId);
    }
    const { maxPoolCookies } = this.context.settings;
    if (this.pool.size > maxPoolCookies) {
      const message = `the pool has outgrown ${maxPoolCookies} cookies in this matcher: spread it over more matchers with --pool shared, raise --max-pool-cookies if memory allows, or see "Sizing" in docs/guarantees.md`;
      throw new TripstitchError('TRIPSTITCH_POOL_FULL', message);
    }
  }

  private onShortlists({ records }: Batch): void {
    for (const { key, value } of records) if (key !== null) this.setShortlist(key.toString(), value);
  }

  private holdShortlist(value: Buffer | null): HeldShortlist | undefined {
    const { settings } = this.context;
    const numbering = isShared(settings) ? NO_NUMBERS : this.pool;
    return value === null ? undefined : holdShortlist(value, numbering, settings.userKeySecret);
  }

  private setShortlist(cookieId: string, value: Buffer | null): void {
    const record = this.holdShortlist(value);
    if (record) this.shortlists.set(this.pool.interned(cookieId), record);
    else this.shortlists.delete(cookieId);
    this.emit('shortlist', cookieId);
    if (!isShared(this.context.settings)) this.emit('listing', cookieId, record);
  }
}
