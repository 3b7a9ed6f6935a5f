import { TripstitchError } from '../../support/errors.js';
import { type Model, parseModel } from '../../training/model.js';
import { type Catalogue, ModelStore } from '../redis/model-store.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import { withCurrent, withModel } from '../catalogue.js';
import type { RoleContext } from '../context.js';

const RETRY_REJECTED_MS = 10_000;

/** Follows the catalogue in Redis, and says which model a matcher should use. */
export class ModelSource {
  /** The trainer's last try, as of the last `wanted`. */
  lastRefit: Catalogue['lastRefit'];
  private readonly store: ModelStore;
  private model: Model | undefined;
  private rejected: { version?: string; message: string; at: number } | undefined;

  constructor(private readonly context: RoleContext<KafkaSettings>) {
    this.store = new ModelStore(context.redis, context.settings.prefix);
  }

  /** Why the model that the catalogue names is not the one in use. */
  get rejection(): string | undefined {
    return this.rejected?.message;
  }

  /** The same object for as long as the choice stands. A model that can't be read never replaces one that can. */
  async wanted(): Promise<Model | undefined> {
    const catalogue = await this.unlessRejected(undefined, () => this.store.catalogue());
    if (catalogue === undefined) return this.model;
    const { current, earlier } = catalogue;
    this.lastRefit = catalogue.lastRefit;
    if (current === undefined) await this.restore();
    if (current === undefined || current === this.model?.version) {
      this.rejected = undefined;
      return this.model;
    }
    if (this.rejected?.version === current && performance.now() - this.rejected.at < RETRY_REJECTED_MS)
      return this.model;

    const model = await this.unlessRejected(current, () => this.read(current));
    if (model) [this.model, this.rejected] = [model, undefined];
    // A matcher that starts while the current model is bad takes the one that its peers have kept.
    for (const version of earlier) this.model ??= await this.read(version).catch(() => undefined);
    return this.model;
  }

  private async read(version: string): Promise<Model> {
    const model = parseModel(await this.store.text(version));
    if (model.version === version) return model;
    throw new TripstitchError(
      'TRIPSTITCH_MODEL_CORRUPT',
      'the model is damaged (it names another version); train it again',
    );
  }

  /** After Redis has lost its data, puts the model in use back, so that refits are still measured against it. */
  private async restore(): Promise<void> {
    const { model } = this;
    if (model === undefined) return;
    const note = 'restored by a matcher';
    await this.store.update(
      (catalogue) =>
        catalogue.current === undefined
          ? withCurrent(withModel(catalogue, model, note), model.version)
          : catalogue,
      { model },
    );
    this.context.logger.warn(
      { version: model.version },
      'Redis had lost its models: restored the one in use',
    );
  }

  private async unlessRejected<Value>(
    version: string | undefined,
    read: () => Promise<Value>,
  ): Promise<Value | undefined> {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof TripstitchError) || error.retryable) throw error;
      const { message, code } = error;
      if (message !== this.rejected?.message || version !== this.rejected.version) {
        this.context.logger.error(
          { version, code, keeping: this.model?.version },
          `rejected a model: ${message}`,
        );
      }
      this.rejected = { version, message, at: performance.now() };
      return undefined;
    }
  }
}
