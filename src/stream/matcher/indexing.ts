import type { Model } from '../../training/model.js';
import { type ModelContext, ModelKeeper } from './model-keeper.js';
import { PoolIndex } from './pool-index.js';
import type { Replica } from './replica.js';
import type { WaitingCookies } from './waiting.js';

/** Keeps an index of the pool for the model in use. If a new model needs another, that is built beside it. */
export class Indexing extends ModelKeeper {
  index: PoolIndex | undefined;
  private building: PoolIndex | undefined;

  constructor(
    private readonly replica: Replica,
    private readonly waiting: WaitingCookies,
    fixed: Model | undefined,
    context: ModelContext,
  ) {
    super(replica.pool, replica.controlTopic, fixed, context);
  }

  get model(): Model | undefined {
    return this.index?.model;
  }

  async stop(): Promise<void> {
    await Promise.all([this.loop.stop(), this.building?.stop(), this.index?.stop()]);
  }

  protected get isBuilding(): boolean {
    return this.building !== undefined;
  }

  protected get stats(): Record<string, number> {
    return this.index?.stats ?? {};
  }

  protected async follow(wanted: Model | undefined): Promise<void> {
    const before = this.index;
    if (wanted && wanted.version !== before?.model.version) {
      if (before?.suits(wanted)) await before.switchTo(wanted);
      else await this.build(wanted);
      this.announce(wanted, before === undefined);
      if (before !== this.index) await before?.retire();
    }
    await this.index?.refreshStats();
  }

  private async build(model: Model): Promise<void> {
    const began = performance.now();
    const index = (this.building = new PoolIndex(model, this.replica, this.context));
    await index.build(this.index && this.waiting);
    [this.index, this.building] = [index, undefined];
    this.buildSeconds = (performance.now() - began) / 1000;
  }
}
