import type { Counter } from 'prom-client';
import type { MatcherSettings } from '../../settings/groups/matcher.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import type { RoleContext } from '../context.js';
import { Loop } from '../loop.js';
import { deleteLedgers } from '../redis/ledgers.js';
import type { Backlog } from './backlog.js';
import { correctionsCounter } from './metrics.js';
import type { Replica } from './replica.js';

const BUSY_MS = 250;
const IDLE_MS = 2000;
/** A matcher of release 0.1 that is still running builds its ledgers again. */
const LEDGERS_EVERY_MS = 60_000;

/**
 * Deletes the shortlists, rulings and mentions in the audit record of cookies that are gone, and corrects late
 * writes to the profiles topic. It needs no model, and no hold stops it.
 */
export class Janitor {
  readonly loop: Loop;
  private readonly corrected: Counter;
  private isIdle = true;
  private ledgersDueAt = 0;

  constructor(
    private readonly replica: Replica,
    private readonly backlog: Backlog,
    private readonly context: RoleContext<KafkaSettings & MatcherSettings>,
  ) {
    this.corrected = correctionsCounter(context.registry);
    this.loop = new Loop('clean_up', context, async () => {
      this.isIdle = backlog.orphans.size === 0;
      await this.deleteShortlists();
      if (backlog.owns(0) && !context.settings.shadow) await replica.controlTopic.cleanUp();
      await this.correctProfiles();
      await this.deleteLedgers();
      return this.isIdle ? IDLE_MS : BUSY_MS;
    });
    const check = (): void => this.loop.wake();
    replica.on('profile', () => this.isIdle && backlog.orphans.size > 0 && this.loop.wake());
    replica.on('forget', check).on('ruling', check).on('audit', check);
  }

  private async deleteShortlists(): Promise<void> {
    const { orphans } = this.backlog;
    if (orphans.size === 0) return;
    const suspects = [...orphans];
    // The partition's last owner may have scored a profile that this replica has yet to read.
    await this.replica.sync('profiles');
    await this.replica.writeShortlists(suspects.filter((id) => orphans.has(id)).map((id) => [id, null]));
    await this.replica.sync('shortlists');
  }

  private async deleteLedgers(): Promise<void> {
    const { redis, settings, logger } = this.context;
    if (settings.shadow || performance.now() < this.ledgersDueAt) return;
    this.ledgersDueAt = performance.now() + LEDGERS_EVERY_MS;
    if (await deleteLedgers(redis, settings.prefix)) logger.info('deleted the copy of the pool in Redis');
  }

  private async correctProfiles(): Promise<void> {
    const { lateWrites, topics } = this.replica;
    const suspects = this.context.settings.shadow ? [] : this.backlog.uncorrected();
    if (suspects.length === 0) return;
    // Their writer has most likely corrected them itself.
    await this.replica.sync('profiles');
    const cookieIds = suspects.filter((cookieId) => lateWrites.uncorrected.has(cookieId));
    await this.context.kafka.send(
      cookieIds.map((cookieId) => lateWrites.correction(topics.profiles, cookieId)),
    );
    this.corrected.inc(cookieIds.length);
    await this.replica.sync('profiles');
  }
}
