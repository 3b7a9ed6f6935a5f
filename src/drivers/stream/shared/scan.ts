import type { Page, Tables } from './tables.js';

/** Goes through one table of each of some partitions, a page at a time. After a failure it reads the page again. */
export class Scan {
  private at = 0;
  private cursor: string | undefined;

  constructor(
    private readonly tables: Tables,
    private readonly tableOf: (partition: number) => string,
    private readonly partitions: readonly number[],
  ) {}

  get isDone(): boolean {
    return this.at >= this.partitions.length;
  }

  /** `use` may fail too. */
  async next(
    use?: (entries: Page['entries']) => Promise<void>,
  ): Promise<{ partition: number; entries: Page['entries'] }> {
    const partition = this.partitions[this.at];
    const { entries, cursor } = await this.tables.scan(this.tableOf(partition), this.cursor);
    await use?.(entries);
    this.cursor = cursor;
    if (cursor === undefined) this.at++;
    return { partition, entries };
  }
}
