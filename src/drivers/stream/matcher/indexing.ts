import { EventEmitter } from 'node:events';
import type { Counter } from 'prom-client';
import { operatingPoint } from '../../../linking/operating-point.js';
import type { Model } from '../../../model/model.js';
import type { KafkaSettings } from '../../../settings/groups/kafka.js';
import type { LinkingSettings } from '../../../settings/groups/linking.js';
import type { MatcherSettings } from '../../../settings/groups/matcher.js';
import type { RoleContext } from '../context.js';
import { Loop } from '../loop.js';
import { counter, gauge, gaugeBy, gauges } from '../../../metrics.js';
import { counted } from '../../../wording.js';
import { ModelSource } from './model-source.js';
import { PoolIndex } from './pool-index.js';
import type { Replica } from './replica.js';

const POLL_MS = 1000;

const REASONS = {
  no_model: 'waiting for the first model: cookies are kept, and matched once the trainer has one',
  unverified:
    'the model was trained without logins, so cookies are kept waiting: send userKey on some events, or pass --publish-unverified',
};

/** Keeps an index of the pool for the model in use. If a new model needs another, that is built beside it. */
export class Indexing extends EventEmitter<{ swap: [] }> {
  index: PoolIndex | undefined;
  /** Why there is no index, where that is not for want of time. */
  lacking: keyof typeof REASONS | undefined;
  private building: PoolIndex | undefined;
  private buildSeconds = 0;
  private readonly source: ModelSource;
  private readonly swaps: Counter;
  private readonly loop: Loop;

  constructor(
    private readonly replica: Replica,
    private readonly fixed: Model | undefined,
    private readonly context: RoleContext<KafkaSettings & MatcherSettings & LinkingSettings>,
  ) {
    super();
    this.source = new ModelSource(context);
    this.loop = new Loop('load_model', context, () => this.step());
    this.swaps = counter(
      context.registry,
      'model_swaps_total',
      'Models that replaced another without a restart.',
    );
    this.registerGauges();
  }

  get detail(): string {
    if (this.index) return `matching with model ${this.index.model.version}`;
    return this.source.rejection ?? (this.lacking ? REASONS[this.lacking] : 'building the index');
  }

  /** For people: what the first index waits for, and how far along that is. */
  get awaiting(): string {
    const { lastRefit, rejection } = this.source;
    const held = counted(this.replica.pool.size, 'cookie');
    if (this.building) return `The model is trained, and the index of ${held} is being built.`;
    if (rejection !== undefined || this.lacking !== 'no_model') return `The reason: ${this.detail}.`;
    if (this.replica.pool.size === 0) return 'No event has arrived yet.';
    if (lastRefit === undefined)
      return `The trainer has yet to finish its first try, on ${held}. If this lasts, check that one is running.`;
    const { census, message } = lastRefit;
    const tried = `${counted(census.labelled + census.anonymous, 'cookie')}, ${census.labelled} of them with a login`;
    return `The trainer last tried with ${tried}, and found ${message}. It tries again as more arrive.`;
  }

  start(): void {
    this.loop.start();
  }

  async stop(): Promise<void> {
    await Promise.all([this.loop.stop(), this.building?.stop(), this.index?.stop()]);
  }

  private async step(): Promise<number> {
    const { settings, logger } = this.context;
    const model = this.fixed ?? (await this.source.wanted());
    const isUsable = model !== undefined && (model.verified || settings.publishUnverified || settings.shadow);
    const lacking = isUsable ? undefined : model ? 'unverified' : 'no_model';
    if (lacking && lacking !== this.lacking) {
      const kept = this.index?.model.version;
      logger.warn(
        { kept },
        kept ? 'keeping the model in use: its successor needs --publish-unverified' : REASONS[lacking],
      );
    }
    // While its first index is built, a matcher that was ready to wait stays ready.
    if (isUsable && model.version !== this.index?.model.version) await this.swapTo(model);
    this.lacking = lacking;
    await this.index?.refreshStats();
    return POLL_MS;
  }

  private async swapTo(model: Model): Promise<void> {
    const { threshold, precision, recall } = operatingPoint(model, this.context.settings);
    const before = this.index;
    if (before?.suits(model)) await before.switchTo(model);
    else await this.build(model);
    const { version, verified } = model;
    const details = { version, verified, threshold, precision, recall, cookies: this.replica.pool.size };
    this.context.logger.info(details, 'matching with a new model');
    this.emit('swap');
    if (before === undefined) return;
    this.swaps.inc();
    if (before !== this.index) await before.retire();
  }

  private async build(model: Model): Promise<void> {
    const began = performance.now();
    const index = (this.building = new PoolIndex(model, this.replica, this.context));
    await index.build(this.index !== undefined);
    [this.index, this.building] = [index, undefined];
    this.buildSeconds = (performance.now() - began) / 1000;
  }

  private registerGauges(): void {
    const { registry, settings } = this.context;
    const fromModel = <Value>(read: (model: Model) => Value): Value[] =>
      this.index ? [read(this.index.model)] : [];
    gauge(registry, 'model_loaded', 'Whether a model is in use.', () => this.index !== undefined);
    gauge(
      registry,
      'model_rejected',
      'Whether the current model is corrupt or too new.',
      () => !!this.source.rejection,
    );
    gauge(
      registry,
      'index_build_seconds',
      'Time that the index in use took to build.',
      () => this.buildSeconds,
    );
    gaugeBy(
      registry,
      'index_entries',
      'Sizes of the parts of the index.',
      'structure',
      () => this.index?.stats ?? {},
    );
    gauges(registry, 'model_info', 'The model in use.', ['version', 'method', 'verified'], () =>
      fromModel(({ version, method, verified }) => [{ version, method, verified: String(verified) }, 1]),
    );
    gauges(registry, 'model_age_seconds', 'Time since the model in use was trained.', [], () =>
      fromModel(({ trainedAt }) => [{}, (Date.now() - Date.parse(trainedAt)) / 1000]),
    );
    gaugeBy(registry, 'model_quality', 'On held-out people, at the threshold in use.', 'measure', () => {
      const [measures = {}] = fromModel((model) => {
        const { precision, recall, f1 } = operatingPoint(model, settings);
        return { precision, recall, f1, average_precision: model.quality.averagePrecision };
      });
      return measures;
    });
  }
}
