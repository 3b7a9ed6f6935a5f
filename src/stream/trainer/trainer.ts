import { randomUUID } from 'node:crypto';
import { messageOf, TripstitchError } from '../../support/errors.js';
import { readToEnd } from '../kafka/kafka.js';
import { isRetryable } from '../kafka/retry.js';
import { topicsOf } from '../kafka/topics.js';
import type { Ruling } from '../../linking/ruling.js';
import type { Model } from '../../training/model.js';
import { isHeld } from '../redis/holds.js';
import { type Catalogue, ModelStore } from '../redis/model-store.js';
import { ProfileStore } from '../redis/profile-store.js';
import { withCurrent, withModel, withQualities } from '../catalogue.js';
import type { RoleContext, Role } from '../context.js';
import { readKept } from '../kept-settings.js';
import { Loop } from '../loop.js';
import { ControlState } from '../control-state.js';
import { startThread, type Thread } from '../../support/thread.js';
import { type RefitOutcome, TrainerMetrics } from './metrics.js';
import type { Contender, Judgement } from './promotion.js';
import type { RefitApi, RefitSettings } from './refit-worker.js';
import type { Census } from './sample.js';
import { canGrow, isDue, isScheduled, type Occasion } from './schedule.js';

const CHECK_EVERY_MS = 2000;
/** While events keep coming, counting labels may take up this share of the time. */
const DUTY = 0.05;
const RETRY_FAILED_MS = 60_000;

/** The trainer role. Any number may run: the one with the lease refits, and only it can publish. */
export class Trainer implements Role {
  private readonly holder = randomUUID();
  private readonly store: ModelStore;
  private readonly profiles: ProfileStore;
  private readonly metrics: TrainerMetrics;
  private readonly leaseLoop: Loop;
  private readonly refitLoop: Loop;
  private thread: Thread<RefitApi> | undefined;
  private hasLease = false;
  private isStopping = false;
  /** How many profile records had been written at the last check, and at the last count of labels. */
  private written = { checked: -1n, counted: -1n };
  private countAgainAt = 0;
  private detail = 'waiting for events';

  constructor(private readonly context: RoleContext<RefitSettings>) {
    this.store = new ModelStore(context.redis, context.settings.prefix);
    this.profiles = new ProfileStore(context.redis, context.settings.prefix);
    this.metrics = new TrainerMetrics(context.registry, () => this.hasLease);
    this.leaseLoop = new Loop('lease', context, () => this.renewLease());
    this.refitLoop = new Loop('refit', context, () => this.check());
    this.leaseLoop.start();
    this.refitLoop.start();
  }

  status(): { ready: boolean; detail: string } {
    return { ready: true, detail: this.hasLease ? this.detail : 'standing by for the lease' };
  }

  /** A refit under way is dropped: it has written nothing, and the next holder of the lease starts it again. */
  async stop(): Promise<void> {
    this.isStopping = true;
    await Promise.all([this.refitLoop.stop(), this.leaseLoop.stop(), this.thread?.stop()]);
    // If Redis is away, the lease runs out instead.
    if (this.hasLease) await this.store.lease(this.holder, 0).catch(() => undefined);
  }

  private async renewLease(): Promise<number> {
    const { trainerLeaseMs } = this.context.settings;
    const hadLease = this.hasLease;
    this.hasLease = await this.store.lease(this.holder, trainerLeaseMs);
    if (this.hasLease && !hadLease) this.refitLoop.wake();
    if (!this.hasLease) await this.thread?.stop();
    return Math.min(trainerLeaseMs / 4, 2000);
  }

  private async check(): Promise<number> {
    const { redis, kafka, settings, logger } = this.context;
    if (!this.hasLease || (await isHeld(redis, settings.prefix))) return CHECK_EVERY_MS;
    try {
      const { lastRefit, current, models } = await this.store.catalogue();
      this.metrics.lastSuccessAt = Math.max(0, ...models.map(({ trainedAt }) => Date.parse(trainedAt)));
      if (lastRefit) this.detail = lastRefit.message;
      const { refitEveryMs, trainSampleCookies: sampleCookies } = settings;
      const occasion = { lastRefit, now: Date.now(), refitEveryMs, sampleCookies };
      if (!isScheduled(occasion) && !canGrow(occasion)) return CHECK_EVERY_MS;
      const ends = await kafka.offsets([topicsOf(settings).profiles], 'end');
      const written = ends.reduce((sum, { offset }) => sum + offset, 0n);
      if (written > 0n && this.isWorthCounting(written, occasion) && (await this.profiles.count()) > 0) {
        await this.refitIfDue(occasion, current);
        this.written.counted = written;
      }
      return CHECK_EVERY_MS;
    } catch (error) {
      if (isRetryable(error)) throw error;
      // A bad refit must not take down the roles that share this process.
      this.metrics.refits.inc({ outcome: 'failed' });
      this.detail = `the refit failed: ${messageOf(error)}`;
      logger.error(
        { stack: error instanceof TripstitchError ? undefined : (error as Error).stack },
        this.detail,
      );
      return Math.min(RETRY_FAILED_MS, settings.refitEveryMs);
    }
  }

  /** Counting labels means reading all of Redis, so it is done sparingly, or when a burst of input has ended. */
  private isWorthCounting(written: bigint, occasion: Occasion): boolean {
    const { checked, counted } = this.written;
    this.written.checked = written;
    const isRested = performance.now() >= this.countAgainAt;
    if (isScheduled(occasion)) return written !== counted || isRested;
    const burstHasEnded = written === checked && Number(written) > 1.05 * Number(counted);
    return written !== counted && (isRested || burstHasEnded);
  }

  private async refitIfDue(occasion: Occasion, current: string | undefined): Promise<void> {
    const { kafka, logger } = this.context;
    // Promotion goes by the precision that matchers use now.
    const { threshold, precision } = await readKept(kafka, this.context.settings);
    const settings = { ...this.context.settings, threshold, precision };
    const rulings = await this.readRulings();
    if (this.isStopping) return;
    const began = performance.now();
    const thread = (this.thread = startThread<RefitApi>(new URL('refit-worker.js', import.meta.url), {
      ownProcess: true,
    }));
    try {
      const sample = await thread.call.gather(settings, rulings, current);
      this.countAgainAt = began + (performance.now() - began) / DUTY;
      this.metrics.sample = sample;
      if (!isDue(occasion, sample.all)) return;
      this.detail = 'refitting';
      logger.info(sample.kept, 'refitting');
      try {
        await this.publish(await thread.call.refit(settings, rulings), current, sample.all);
        this.metrics.seconds = (performance.now() - began) / 1000;
      } catch (error) {
        if (!(error instanceof TripstitchError) || error.code !== 'TRIPSTITCH_TOO_FEW_LABELS') throw error;
        await this.record(sample.all, (catalogue) => [catalogue, 'too_few_labels', error.message]);
      }
    } finally {
      this.thread = undefined;
      await thread.stop();
    }
  }

  private publish(
    refit: Contender & Judgement,
    comparedWith: string | undefined,
    census: Census,
  ): Promise<void> {
    const { model, cookies, outcome, note, qualities } = refit;
    const { version } = model;
    return this.record(
      census,
      (catalogue) => {
        if (catalogue.current !== comparedWith) {
          throw new TripstitchError('TRIPSTITCH_BUSY', 'the current model changed during the refit', {
            retryable: true,
          });
        }
        // Where nothing was compared, the model's own figures are of this deployment's people.
        const listed = withQualities(
          withModel(catalogue, model, note, cookies),
          qualities ?? { [version]: model.quality },
          Date.now(),
        );
        if (catalogue.pinned)
          return [listed, 'pinned', `kept model ${version} aside, as ${comparedWith} is pinned: ${note}`];
        const why = outcome === 'worse' ? 'worse' : 'no better';
        if (outcome !== 'promoted')
          return [listed, outcome, `kept model ${version} aside, as it is ${why}: ${note}`];
        return [withCurrent(listed, version), 'promoted', `promoted model ${version}: ${note}`];
      },
      model,
    );
  }

  /** The model, the choice of the current one and the time of the refit are stored in one step, or not at all. */
  private async record(
    census: Census,
    decide: (catalogue: Catalogue) => [Catalogue, RefitOutcome, string],
    model?: Model,
  ): Promise<void> {
    const change = (before: Catalogue): Catalogue => {
      const [after, outcome, message] = decide(before);
      return { ...after, lastRefit: { at: Date.now(), outcome, message, census } };
    };
    const { lastRefit } = await this.store.update(change, { model, holder: this.holder });
    if (lastRefit === undefined) return;
    const { outcome, message } = lastRefit;
    this.detail = message;
    this.metrics.refits.inc({ outcome });
    this.context.logger[outcome === 'too_few_labels' ? 'warn' : 'info'](
      { outcome, ...model?.quality },
      message,
    );
  }

  private async readRulings(): Promise<Ruling[]> {
    const control = new ControlState();
    for await (const { records } of readToEnd(this.context.kafka, [
      topicsOf(this.context.settings).control,
    ])) {
      for (const record of records) control.read(record);
    }
    return control.rulings.list();
  }
}
