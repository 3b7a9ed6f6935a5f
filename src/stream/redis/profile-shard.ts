import { ByteWriter } from '../../support/bytes.js';
import { messageOf, TripstitchError } from '../../support/errors.js';
import { STAMP_BYTES } from '../../profiles/codec.js';
import { gatherWrites, type RedisClient, redisError } from './connect.js';
import { COMPARE, READ, UNLIST, WRITE } from './profile-scripts.js';

/** What Redis has of a cookie: the bytes of its stored profile, or the reason for none. */
export type Held = Buffer | 'absent' | 'erased';

export interface Change {
  cookieId: string;
  /** What the change was based on. */
  held: Held;
  next: Held;
}

/** The next offset of each input partition, as a JSON map from `topic:partition`. */
export type Marks = string;

/** Goes up with any change to keys or shards. */
export const LAYOUT_VERSION = 1;

type Argument = string | number | Buffer;
type Script = 'profilesRead' | 'profilesWrite' | 'profilesCompare' | 'profilesUnlist';
type Scripted = Record<`${Script}Buffer`, (args: Argument[]) => Promise<unknown>>;

const NO_STAMP = Buffer.alloc(0);
const REMOVALS = { erased: Buffer.from('erase'), absent: Buffer.from('expire') };
const packer = new ByteWriter(0);

function stampOf(held: Held): Buffer {
  return typeof held === 'string' ? NO_STAMP : held.subarray(0, STAMP_BYTES);
}

function pack(bytes: Buffer): void {
  packer.int32(bytes.length);
  packer.bytes(bytes);
}

/** ioredis sends a script's digest, and its text again when the server has forgotten it. */
export function defineScripts(client: RedisClient): void {
  client.defineCommand('profilesRead', { lua: READ });
  client.defineCommand('profilesWrite', { lua: WRITE });
  client.defineCommand('profilesCompare', { lua: COMPARE });
  client.defineCommand('profilesUnlist', { lua: UNLIST });
}

async function call<Reply>(reply: Promise<Reply>): Promise<Reply> {
  try {
    return await reply;
  } catch (error) {
    if (!/^(ERR )?BEHIND/.test(messageOf(error))) throw redisError(error);
    throw new TripstitchError('TRIPSTITCH_REDIS_BEHIND', 'Redis has lost writes', { retryable: true });
  }
}

/** One of the parts into which profiles are divided. Its keys share a hash slot, so it changes atomically. */
export class ProfileShard {
  readonly index: number;
  private readonly client: RedisClient;
  private readonly keys: { marks: string; arrivals: string; erased: string; profile: string };

  constructor(client: RedisClient, prefix: string, index: number) {
    this.index = index;
    this.client = client;
    const key = (name: string): string => `${prefix}:{${index}}:${name}`;
    this.keys = {
      marks: key('marks'),
      arrivals: key('arrivals'),
      erased: key('erased'),
      profile: key('profile:'),
    };
  }

  private run(script: Script, cookieIds: readonly string[], args: Argument[]): Promise<unknown> {
    const { marks, arrivals, erased, profile } = this.keys;
    const keys = [marks, arrivals, erased, ...cookieIds.map((cookieId) => profile + cookieId)];
    const all = ([keys.length] as Argument[]).concat(keys, args);
    gatherWrites(this.client);
    return call((this.client as RedisClient & Scripted)[`${script}Buffer`](all));
  }

  /** Like every script, it throws TRIPSTITCH_REDIS_BEHIND if the shard is short of `marks`. */
  async read(cookieIds: readonly string[], marks: Marks): Promise<Held[]> {
    const found = (await this.run('profilesRead', cookieIds, [marks])) as (Buffer | 0 | 1)[];
    return found.map((value) => (value === 0 ? 'absent' : value === 1 ? 'erased' : value));
  }

  /** False, with nothing written, if someone else changed one of the cookies first. */
  async write(changes: readonly Change[], marks: Marks, nextMarks: Marks): Promise<boolean> {
    for (const { held, next } of changes) {
      pack(stampOf(held));
      pack(typeof next === 'string' ? REMOVALS[next] : next);
    }
    const cookieIds = changes.map(({ cookieId }) => cookieId);
    return (await this.run('profilesWrite', cookieIds, [marks, nextMarks, packer.take()])) === 1;
  }

  /** The cookies that are no longer as these changes left them. */
  async changedSince(changes: readonly Change[], marks: Marks): Promise<string[]> {
    for (const { next } of changes) pack(stampOf(next));
    const cookieIds = changes.map(({ cookieId }) => cookieId);
    const places = (await this.run('profilesCompare', cookieIds, [marks, packer.take()])) as number[];
    return places.map((at) => cookieIds[at]);
  }

  async marks(): Promise<Map<string, bigint>> {
    const fields = await call(this.client.hgetall(this.keys.marks));
    return new Map(Object.entries(fields).map(([name, value]) => [name, BigInt(value)]));
  }

  async dropMarks(): Promise<void> {
    await call(this.client.del(this.keys.marks));
  }

  /** Cookies whose last event arrived at or before `time`, oldest first. */
  arrivedBy(time: number, limit: number): Promise<string[]> {
    return call(this.client.zrangebyscore(this.keys.arrivals, '-inf', time, 'LIMIT', 0, limit));
  }

  async unlist(cookieIds: readonly string[], marks: Marks): Promise<void> {
    await this.run('profilesUnlist', cookieIds, [marks]);
  }

  count(): Promise<number> {
    return call(this.client.zcard(this.keys.arrivals));
  }

  async *cookieIds(pageSize: number): AsyncGenerator<string[]> {
    // A scan may return a member twice.
    const seen = new Set<string>();
    let cursor = '0';
    do {
      const [next, page] = await call(this.client.zscan(this.keys.arrivals, cursor, 'COUNT', pageSize));
      yield page.filter((member, at) => at % 2 === 0 && !seen.has(member) && seen.add(member));
      cursor = next;
    } while (cursor !== '0');
  }
}
