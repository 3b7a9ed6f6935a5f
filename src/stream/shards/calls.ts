// What one matcher of a shared pool may ask of another. No call stores anything, so any may be repeated.
import { deserialize, serialize } from 'node:v8';
import { NotWhole } from '../../api/http/not-whole.js';
import { postToPeer } from '../../api/http/peers.js';
import type { Awaitable } from '../../engine/directory.js';
import type { Candidate, Explanation } from '../../scoring/scorer.js';
import type { Step } from '../../scoring/steps.js';

export interface ShardState {
  /** See `ProfileCopies`. */
  size: number;
  digest: number;
  changes: number;
  removals: number;
  waiting: number;
  /** Whether it waits for a bulk load, or has yet to score one. */
  isHeld: boolean;
  /** The version of the model under which it can be searched, and that of one which is ready to follow. */
  model?: string;
  nextModel?: string;
  /** Whether its index has every profile that it has read. */
  isLevel: boolean;
  /** The whole pool's digest when it last counted all its cookies, unless they have changed since. */
  counted?: number;
  /** The digest of the pool that it wants every shard to count. */
  wantsCount?: number;
}

export interface ShardCalls {
  state(): ShardState;
  /** Those of the cookies that it holds. */
  held(cookieIds: readonly string[]): string[];
  /** What it holds of these cookies: an encoded profile, or the emptied one of a refusal. */
  stored(cookieIds: readonly string[]): [cookieId: string, bytes: string][];
  withLogin(userKey: string): Promise<string[]>;
  /** These two search the whole pool, for the cookies that it holds. */
  nearest(cookieId: string, count: number): Awaitable<Candidate[]>;
  explain(pairs: [string, string][], reasons?: number): Awaitable<(Explanation | undefined)[]>;
  /** The request and the answer pass between the threads that score, unopened. */
  step(model: string, step: Step, request: Uint8Array): Promise<Uint8Array>;
}

export type Call = keyof ShardCalls;
export type ResultOf<Name extends Call> = Awaited<ReturnType<ShardCalls[Name]>>;

export interface Peer {
  url: string;
  partitions: readonly number[];
}

interface Request {
  /** Those that the caller takes it to hold. This is what keeps a caller from searching a part of the pool. */
  partitions: readonly number[];
  call: Call;
  args: unknown[];
}

const TIMEOUT_MS = 5000;
/** These go through a whole shard, or make calls of their own. */
const SLOW: Partial<Record<Call, number>> = {
  withLogin: 50_000,
  explain: 20_000,
  nearest: 20_000,
  step: 10_000,
};

export const SHARING_OUT = 'the partitions are being shared out';

/** Runs work on a shard, and fails if the partitions that it has read, as `Replica.held` gives them, change meanwhile. */
export async function whileHeld<Result>(
  held: () => readonly number[] | undefined,
  work: () => Awaitable<Result>,
): Promise<Result> {
  const before = held();
  const result = await work();
  if (held() !== before) throw new NotWhole(SHARING_OUT);
  return result;
}

export async function callPeer<Name extends Call>(
  { url, partitions }: Peer,
  token: string | undefined,
  call: Name,
  args: Parameters<ShardCalls[Name]>,
): Promise<ResultOf<Name>> {
  const request: Request = { partitions, call, args };
  return deserialize(
    await postToPeer(url, token, serialize(request), SLOW[call] ?? TIMEOUT_MS),
  ) as ResultOf<Name>;
}

/** `held` gives the partitions that the shard has read, as `Replica.held` does. */
export async function answerPeer(
  body: Buffer,
  shard: ShardCalls,
  held: () => readonly number[] | undefined,
): Promise<Buffer> {
  const { partitions, call, args } = deserialize(body) as Request;
  const before = held();
  if (before === undefined) throw new NotWhole('a matcher is loading its shard');
  if (String(before) !== String(partitions))
    throw new NotWhole(
      'a matcher holds other partitions than Kafka shows. If this lasts, check that each has its own --peer-host',
    );
  return serialize(await whileHeld(held, () => (shard[call] as (...given: unknown[]) => unknown)(...args)));
}
