import type { KafkaSettings } from '../../../settings/groups/kafka.js';
import type { RoleContext } from '../context.js';
import { Edits, Ledger } from './ledger.js';
import type { Reviewed } from './linker/host.js';
import { inPool, POOL_LEDGER, readCopies } from './pool-tables.js';
import type { PoolView } from './pool-view.js';
import { ask } from './pool-writer.js';

/** It changes whenever there are new asks, which tells the owners to look. */
export const ASKS_HEAD = 'asks';

/** The linker alone reads the shortlists. Through this it asks a cookie's owner to write one again, or to delete it. */
export class Asker {
  private readonly ledger: Ledger;

  constructor(
    private readonly view: PoolView,
    { redis, settings }: RoleContext<KafkaSettings>,
  ) {
    this.ledger = new Ledger(redis, settings.prefix, POOL_LEDGER);
  }

  /** Finds what a former owner wrote too late: a shortlist after a newer one or a departure, or a deletion after a return. */
  async review(records: readonly Reviewed[]): Promise<void> {
    // While the pool is being copied a cookie may seem to have left, and all are scored again in any case.
    if (!this.view.isCopied) return;
    const copies = await readCopies(
      this.ledger,
      records.map(([cookieId]) => cookieId),
    );
    await this.ask(
      records.flatMap(([cookieId, stamp, newest], at): [string, number][] => {
        const copy = inPool(copies[at]);
        if (copy === undefined) return stamp ? [[cookieId, stamp.partition]] : [];
        return stamp === undefined || (stamp.scoredAt ?? 0) < newest ? [[cookieId, copy.partition]] : [];
      }),
    );
  }

  async rescore(cookieIds: readonly string[]): Promise<void> {
    const copies = await readCopies(this.ledger, cookieIds);
    await this.ask(
      copies.flatMap((copy, at): [string, number][] => (copy ? [[cookieIds[at], copy.partition]] : [])),
    );
  }

  private async ask(cookies: readonly [cookieId: string, partition: number][]): Promise<void> {
    if (cookies.length === 0) return;
    const edits = new Edits();
    for (const [cookieId, partition] of cookies) ask(edits, cookieId, partition);
    const { values } = await this.ledger.open();
    await this.ledger.commit(edits, { [ASKS_HEAD]: Number(values.get(ASKS_HEAD) ?? 0) + 1 });
  }
}
