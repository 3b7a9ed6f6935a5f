import { messageOf, TripstitchError } from '../../../errors.js';
import type { ListHead } from '../../../matching/stored/index.js';
import { gatherWrites, type RedisClient, redisError } from '../redis/connect.js';
import { memberPrefix, PAGE_ITEMS, shardOf, shardOfList, SHARDS } from './edits.js';
import * as scripts from './ledger-scripts.js';

type Argument = string | number | Buffer;
type Script = keyof typeof scripts;
type Scripted = Record<`ledger${Script}`, (args: Argument[]) => Promise<unknown>>;

const SCAN_FIELDS = 500;
const LIST_HEADER_BYTES = 5;

export interface Members {
  count: number;
  /** In the order of their bytes. */
  members: string[];
}

export interface Page {
  entries: [field: string, value: Buffer][];
  /** Where to go on. Undefined after the last page. */
  cursor: string | undefined;
}

/** Most heads are read for their count alone, so the rest is cut out only when asked for. */
class StoredHead implements ListHead {
  readonly count: number;
  readonly listed: boolean;

  constructor(private readonly value: Buffer) {
    this.count = value.readInt32BE();
    this.listed = value[4] === 1;
  }

  get rest(): Buffer {
    return this.value.subarray(LIST_HEADER_BYTES);
  }
}

export function lostWrites(): TripstitchError {
  return new TripstitchError('TRIPSTITCH_REDIS_BEHIND', 'Redis has lost writes', { retryable: true });
}

export async function guarded<Reply>(reply: Promise<Reply>): Promise<Reply> {
  try {
    return await reply;
  } catch (error) {
    throw /^(ERR )?BEHIND/.test(messageOf(error)) ? lostWrites() : redisError(error);
  }
}

/** Reads a ledger's tables. Each is spread over the shards by its fields, and a read calls a shard once at most. */
export class Tables {
  constructor(
    protected readonly client: RedisClient,
    private readonly prefix: string,
    private readonly name: string,
  ) {
    for (const [script, lua] of Object.entries(scripts)) client.defineCommand(`ledger${script}`, { lua });
  }

  get(table: string, fields: readonly string[]): Promise<(Buffer | undefined)[]> {
    return this.fields(table, fields, fields.map(shardOf));
  }

  /** For each key, how many members it has, and the first `most` of them. */
  members(table: string, keys: readonly string[], most: number): Promise<Members[]> {
    const prefixes = keys.map(memberPrefix);
    return this.spread(prefixes, keys.map(shardOf), async (shard, some) => {
      const reply = await this.run('MEMBERS', [this.tableKey(shard, table)], [most, ...some]);
      return (reply as [number, string[]][]).map(([count, members], at) => ({
        count,
        members: members.map((member) => member.slice(some[at].length)),
      }));
    });
  }

  async listHeads(table: string, keys: readonly number[]): Promise<(ListHead | undefined)[]> {
    const values = await this.fields(table, keys.map(String), keys.map(shardOfList));
    return values.map((value) => value && new StoredHead(value));
  }

  /** The full pages of lists with these counts. A list that has shrunk since may have fewer. */
  async listPages(
    table: string,
    lists: readonly (readonly [key: number, count: number])[],
  ): Promise<Buffer[][]> {
    const [fields, shards, owners]: [string[], number[], number[]] = [[], [], []];
    lists.forEach(([key, count], at) => {
      for (let page = 0; page < Math.floor(count / PAGE_ITEMS); page++) {
        fields.push(`${key}:${page}`);
        shards.push(shardOfList(key));
        owners.push(at);
      }
    });
    const pages = lists.map((): Buffer[] => []);
    (await this.fields(table, fields, shards)).forEach((page, at) => page && pages[owners[at]].push(page));
    return pages;
  }

  /** A page, which may be empty. A field that is there throughout comes at least once. */
  async scan(table: string, cursor: string = '0 0'): Promise<Page> {
    const [first, place] = cursor.split(' ');
    const start = Number(first);
    // Small shards are read together.
    let end = start + 1;
    const sizes = place === '0' ? await this.sizes(table) : [];
    for (let total = sizes[start]; end < SHARDS && total + sizes[end] <= SCAN_FIELDS; end++)
      total += sizes[end];
    const pages = await this.eachShard(async (shard) => {
      if (shard < start || shard >= end || sizes[shard] === 0) return undefined;
      return this.client.hscanBuffer(this.tableKey(shard, table), place, 'COUNT', SCAN_FIELDS + 1);
    });
    const entries: Page['entries'] = [];
    for (const [shard, [next, found] = ['0', []]] of pages.entries()) {
      for (let at = 0; at < found.length; at += 2) entries.push([found[at].toString(), found[at + 1]]);
      if (String(next) !== '0') return { entries, cursor: `${shard} ${String(next)}` };
    }
    return { entries, cursor: end < SHARDS ? `${end} 0` : undefined };
  }

  /** How many fields a table has. */
  async size(table: string): Promise<number> {
    return (await this.sizes(table)).reduce((sum, size) => sum + size, 0);
  }

  /** The names of all tables that have been written to, and not dropped. */
  async names(): Promise<Set<string>> {
    const names = await this.eachShard(async (shard) => {
      const keys = await this.client.smembers(this.key(shard, 'register'));
      return keys.map((key) => key.slice(this.tableKey(shard, '').length));
    });
    return new Set(names.flat());
  }

  protected key(shard: number, name: string): string {
    return `${this.prefix}:{${shard}}:${this.name}:${name}`;
  }

  protected tableKey(shard: number, table: string): string {
    return this.key(shard, `table:${table}`);
  }

  protected run(script: Script, keys: readonly string[], args: readonly Argument[]): Promise<unknown> {
    const all = ([keys.length] as Argument[]).concat(keys, args);
    return guarded((this.client as RedisClient & Scripted)[`ledger${script}`](all));
  }

  protected eachShard<Reply>(call: (shard: number) => Promise<Reply>): Promise<Reply[]> {
    gatherWrites(this.client);
    return guarded(Promise.all(Array.from({ length: SHARDS }, (_, shard) => call(shard))));
  }

  private sizes(table: string): Promise<number[]> {
    return this.eachShard((shard) => this.client.hlen(this.tableKey(shard, table)));
  }

  private fields(
    table: string,
    fields: readonly string[],
    shards: number[],
  ): Promise<(Buffer | undefined)[]> {
    return this.spread(fields, shards, async (shard, some) => {
      const values = await this.client.hmgetBuffer(this.tableKey(shard, table), some as unknown as string);
      return values.map((value) => value ?? undefined);
    });
  }

  private async spread<Answer>(
    asked: readonly string[],
    shards: readonly number[],
    read: (shard: number, some: string[]) => Promise<Answer[]>,
  ): Promise<Answer[]> {
    if (asked.length === 0) return [];
    const groups = Array.from({ length: SHARDS }, (): string[] => []);
    const places = asked.map((field, at) => groups[shards[at]].push(field) - 1);
    const answers = await this.eachShard(async (shard) =>
      groups[shard].length > 0 ? read(shard, groups[shard]) : [],
    );
    return places.map((place, at) => answers[shards[at]][place]);
  }
}
