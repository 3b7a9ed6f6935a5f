import { EventEmitter } from 'node:events';
import type { Counter } from 'prom-client';
import type { DirectoryStatus } from '../../engine/directory.js';
import { whyFewLinks } from '../../training/describe.js';
import { isWithheld, operatingPoint } from '../../linking/operating-point.js';
import { expectedAt } from '../../linking/expected.js';
import type { Model } from '../../training/model.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import type { LinkingSettings } from '../../settings/groups/linking.js';
import type { MatcherSettings } from '../../settings/groups/matcher.js';
import type { RoleContext } from '../context.js';
import type { ControlFollower } from '../control-follower.js';
import { Loop } from '../loop.js';
import { counter, gauge, gaugeBy, gauges } from '../../support/metrics.js';
import { counted } from '../../support/wording.js';
import { ModelSource } from './model-source.js';

const POLL_MS = 1000;

const REASONS = {
  no_model: 'waiting for the first model: cookies are kept, and matched once the trainer has one',
  unverified:
    'the model was trained without logins, so cookies are kept waiting: send userKey on some events, or pass --publish-unverified',
};

export type Lack = keyof typeof REASONS;
export type ModelContext = RoleContext<KafkaSettings & MatcherSettings & LinkingSettings>;

/** Follows the model that a matcher should use, and reports on the one that it does. A subclass indexes the pool for it. */
export abstract class ModelKeeper extends EventEmitter<{ swap: [] }> {
  /** Why there is no model, where that is not for want of time. */
  lacking: Lack | undefined;
  protected buildSeconds = 0;
  private readonly source: ModelSource;
  private readonly swaps: Counter;
  protected readonly loop: Loop;

  constructor(
    private readonly pool: { readonly size: number },
    private readonly control: ControlFollower,
    private readonly fixed: Model | undefined,
    protected readonly context: ModelContext,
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
    control.on('linking', () => this.model && this.log(this.model, 'matching with a new threshold'));
  }

  /** The one in use. */
  abstract get model(): Model | undefined;
  protected abstract get isBuilding(): boolean;
  protected abstract get stats(): Record<string, number>;
  /** Goes over to the model if it is another, or comes a step nearer to that. */
  protected abstract follow(wanted: Model | undefined): Promise<void>;

  get detail(): string {
    if (this.model)
      return [`matching with model ${this.model.version}`, this.warning ?? []].flat().join('. ');
    return this.source.rejection ?? (this.lacking ? REASONS[this.lacking] : 'building the index');
  }

  get status(): Pick<DirectoryStatus, 'model' | 'awaiting' | 'warning'> {
    const { model } = this;
    if (model === undefined) return { awaiting: this.awaiting };
    const { version, verified } = model;
    return {
      model: { version, verified, threshold: operatingPoint(model, this.control.linking).threshold },
      warning: this.warning,
    };
  }

  private get warning(): string | undefined {
    return this.model && whyFewLinks(this.model, this.control.linking);
  }

  /** For people: what the first index waits for, and how far along that is. */
  private get awaiting(): string {
    const { lastRefit, rejection } = this.source;
    const held = counted(this.pool.size, 'cookie');
    if (this.isBuilding) return `The model is trained, and the index of ${held} is being built.`;
    if (rejection !== undefined || this.lacking !== 'no_model') return `The reason: ${this.detail}.`;
    if (this.pool.size === 0) return 'No event has arrived yet.';
    if (lastRefit === undefined)
      return `The trainer has yet to finish its first try, on ${held}. If this lasts, check that one is running.`;
    const { census, message } = lastRefit;
    const tried = `${counted(census.labelled + census.anonymous, 'cookie')}, ${census.labelled} of them with a login`;
    return `The trainer last tried with ${tried}, and found ${message}. It tries again as more arrive.`;
  }

  start(): void {
    this.loop.start();
  }

  /** Call it once a new model is in use. */
  protected announce(model: Model, isFirst: boolean): void {
    this.log(model, 'matching with a new model');
    this.emit('swap');
    if (!isFirst) this.swaps.inc();
  }

  private log(model: Model, message: string): void {
    const { threshold, precision, recall } = expectedAt(operatingPoint(model, this.control.linking), model);
    const { version, verified } = model;
    const { logger } = this.context;
    logger.info({ version, verified, threshold, precision, recall, cookies: this.pool.size }, message);
    if (this.warning) logger.warn({ version }, this.warning);
  }

  private async step(): Promise<number> {
    const { settings, logger } = this.context;
    const model = this.fixed ?? (await this.source.wanted());
    const isUsable = model !== undefined && !isWithheld(model, settings);
    const lacking = isUsable ? undefined : model ? 'unverified' : 'no_model';
    if (lacking && lacking !== this.lacking) {
      const kept = this.model?.version;
      logger.warn(
        { kept },
        kept ? 'keeping the model in use: its successor needs --publish-unverified' : REASONS[lacking],
      );
    }
    // While its first index is built, a matcher that was ready to wait stays ready.
    await this.follow(isUsable ? model : undefined);
    this.lacking = lacking;
    return POLL_MS;
  }

  private registerGauges(): void {
    const { registry } = this.context;
    const fromModel = <Value>(read: (model: Model) => Value): Value[] =>
      this.model ? [read(this.model)] : [];
    gauge(registry, 'model_loaded', 'Whether a model is in use.', () => this.model !== undefined);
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
    gauge(registry, 'model_links_nothing', 'Whether the threshold in use lets only logins link.', () =>
      fromModel((model) => operatingPoint(model, this.control.linking).recall).includes(0),
    );
    gauges(
      registry,
      'threshold',
      'The least probability that behaviour links, under the model and settings in use.',
      [],
      () => fromModel((model) => [{}, operatingPoint(model, this.control.linking).threshold]),
    );
    gaugeBy(registry, 'index_entries', 'Sizes of the parts of the index.', 'structure', () => this.stats);
    gauges(registry, 'model_info', 'The model in use.', ['version', 'method', 'verified'], () =>
      fromModel(({ version, method, verified }) => [{ version, method, verified: String(verified) }, 1]),
    );
    gauges(registry, 'model_age_seconds', 'Time since the model in use was trained.', [], () =>
      fromModel(({ trainedAt }) => [{}, (Date.now() - Date.parse(trainedAt)) / 1000]),
    );
    gaugeBy(registry, 'model_quality', 'On held-out people, at the threshold in use.', 'measure', () => {
      const [measures = {}] = fromModel((model) => {
        const { precision, recall, f1 } = operatingPoint(model, this.control.linking);
        return { precision, recall, f1, average_precision: model.quality.averagePrecision };
      });
      return measures;
    });
  }
}
