import type { Model } from '../../training/model.js';
import { TripstitchError } from '../../support/errors.js';
import type { WholePool } from '../shards/whole-pool.js';
import { type ModelContext, ModelKeeper } from './model-keeper.js';
import { PoolIndex } from './pool-index.js';
import type { Replica } from './replica.js';
import type { WaitingCookies } from './waiting.js';

/** The other shards get as long again to be ready for a model as this one took, and this much more. */
const PATIENCE_MS = 3000;

/** Keeps an index of the pool for the model in use. If a new model needs another, that is built beside it. */
export class Indexing extends ModelKeeper {
  index: PoolIndex | undefined;
  /** The version of a model that is ready, and waits for the other shards. */
  nextModel: string | undefined;
  private building: PoolIndex | undefined;

  constructor(
    private readonly replica: Replica,
    private readonly whole: WholePool,
    private readonly waiting: WaitingCookies,
    fixed: Model | undefined,
    context: ModelContext,
  ) {
    super(whole, replica.controlTopic, fixed, context);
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
      if (this.whole.isShared && wanted.method !== 'default') {
        const message = `--pool shared needs a model of the default method, and this one is of --method ${wanted.method}`;
        throw new TripstitchError('TRIPSTITCH_SETTINGS', message);
      }
      const began = performance.now();
      const whenReady = async (): Promise<void> => {
        this.nextModel = wanted.version;
        if (before) await this.whole.awaitModel(wanted.version, performance.now() - began + PATIENCE_MS);
      };
      if (before?.suits(wanted)) await before.switchTo(wanted, whenReady);
      else await this.build(wanted, whenReady);
      this.nextModel = undefined;
      this.announce(wanted, before === undefined);
      if (before !== this.index) await before?.retire();
    }
    await this.index?.refreshStats();
  }

  private async build(model: Model, whenReady: () => Promise<void>): Promise<void> {
    const began = performance.now();
    const index = (this.building = new PoolIndex(model, this.replica, this.whole, this.context));
    await index.build(this.index && this.waiting);
    this.buildSeconds = (performance.now() - began) / 1000;
    await whenReady();
    await index.catchUp();
    [this.index, this.building] = [index, undefined];
  }
}
