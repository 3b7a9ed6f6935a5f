import { randomBytes } from 'node:crypto';
import { TripstitchError } from '../../../errors.js';
import type { Model } from '../../../model/model.js';
import { type ModelContext, ModelKeeper } from '../matcher/model-keeper.js';
import { Census, INDEXES_HEAD, type IndexesHead } from './census.js';
import { Edits, Ledger } from './ledger.js';
import { indexOfTable, POOL_LEDGER, readModel, TABLE } from './pool-tables.js';
import type { PoolView } from './pool-view.js';

/** A writer that has yet to hear of an index's end may put a little of it back, so leftovers are looked for again. */
const TIDY_EVERY_MS = 10_000;

export function requireDefaultMethod(method: string): void {
  if (method === 'default') return;
  throw new TripstitchError(
    'TRIPSTITCH_SETTINGS',
    `--pool shared works only with the default method, and not with ${method}: use --pool memory, or another model`,
  );
}

/**
 * The model in use is that of the current index, which the ledger holds, so all matchers change over together.
 * The one that leads begins an index for each new model, and makes it current once every partition has built it.
 */
export class SharedIndexes extends ModelKeeper {
  private readonly ledger: Ledger;
  private held: { id: string; model: Model } | undefined;
  private lastVersion: string | undefined;
  private tidiedAt = -Infinity;

  constructor(
    private readonly view: PoolView,
    private readonly leads: () => boolean,
    fixed: Model | undefined,
    context: ModelContext,
  ) {
    super(view, fixed, context);
    this.ledger = new Ledger(context.redis, context.settings.prefix, POOL_LEDGER);
  }

  get model(): Model | undefined {
    return this.view.census.indexes.current && this.held?.model;
  }

  /** Whether the census calls for a step that should not wait. */
  get isBehind(): boolean {
    const { current, next } = this.view.census.indexes;
    return (
      current?.id !== this.held?.id || (next !== undefined && this.leads() && this.view.hasBuilt(next.id))
    );
  }

  wake(): void {
    this.loop.wake();
  }

  stop(): Promise<void> {
    return this.loop.stop();
  }

  protected get isBuilding(): boolean {
    return this.view.census.indexes.next !== undefined;
  }

  protected get stats(): Record<string, number> {
    return this.model ? { cookies: this.view.census.totals.indexed } : {};
  }

  protected async follow(wanted: Model | undefined): Promise<void> {
    if (wanted) requireDefaultMethod(wanted.method);
    if (this.leads()) await this.lead(wanted);
    const { current } = this.view.census.indexes;
    if (current?.id === this.held?.id) return;
    this.held = current && { id: current.id, model: await readModel(this.ledger, current.id) };
    if (this.held === undefined) return;
    this.announce(this.held.model, [undefined, this.held.model.version].includes(this.lastVersion));
    this.lastVersion = this.held.model.version;
  }

  private async lead(wanted: Model | undefined): Promise<void> {
    if (this.successor(this.view.census, wanted)) {
      // The head is decided on again as this writer finds it, so that the commit fails if another has changed it.
      const census = new Census(await this.ledger.open());
      const head = this.successor(census, wanted);
      if (head) await this.change(census, head, wanted);
      await this.view.refresh();
    }
    if (performance.now() - this.tidiedAt > TIDY_EVERY_MS) await this.tidy();
  }

  /** What the head should become, if anything. */
  private successor(census: Census, wanted: Model | undefined): IndexesHead | undefined {
    const { current, next } = census.indexes;
    if (wanted && wanted.version !== (next ?? current)?.model) {
      if (wanted.version === current?.model) return { current };
      return {
        current,
        next: { id: randomBytes(6).toString('hex'), model: wanted.version, since: Date.now() },
      };
    }
    return next && this.view.hasBuilt(next.id, census) ? { current: next } : undefined;
  }

  private async change({ live }: Census, head: IndexesHead, wanted: Model | undefined): Promise<void> {
    const edits = new Edits();
    if (head.next) edits.put(TABLE.models, head.next.id, JSON.stringify(wanted));
    for (const { id } of live) if (id !== head.current?.id) edits.delete(TABLE.models, id);
    await this.ledger.commit(edits, { [INDEXES_HEAD]: head });
    if (head.current && head.current.id !== this.held?.id)
      this.buildSeconds = (Date.now() - head.current.since) / 1000;
    this.tidiedAt = -Infinity;
  }

  /** The tables are listed before the live indexes are, so that none of a new index is taken for a leftover. */
  private async tidy(): Promise<void> {
    const tables = await this.ledger.names();
    const { live } = new Census(await this.ledger.heads());
    const edits = new Edits();
    for (const table of tables) {
      const id = indexOfTable(table);
      if (id !== undefined && !live.some((index) => index.id === id)) edits.drop(table);
    }
    if (!edits.isEmpty)
      await this.ledger.open().then(() => this.ledger.commit(edits, { tidied: Date.now() }));
    this.tidiedAt = performance.now();
  }
}
