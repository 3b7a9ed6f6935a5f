// What one matcher of a shared pool may ask of another. No call stores anything, so any may be repeated.
import { deserialize, serialize } from 'node:v8';
import { postToPeer } from '../../api/http/peers.js';
import type { Awaitable } from '../../engine/directory.js';
import type { Candidate, Explanation } from '../../scoring/scorer.js';
import type { Step } from '../../scoring/steps.js';
import { TripstitchError } from '../../support/errors.js';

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
}

export interface ShardCalls {
  state(): ShardState;
  /** Those of the cookies that it holds. */
  held(cookieIds: readonly string[]): string[];
  /** The encoded profiles that it holds of these cookies. */
  profiles(cookieIds: readonly string[]): [cookieId: string, bytes: string][];
  /** The cookie's encoded profile, or the emptied one of a refusal. */
  stored(cookieId: string): string | undefined;
  withLogin(userKey: string): Promise<string[]>;
  /** These two search the whole pool, for the cookies that it holds. */
  nearest(cookieId: string, count: number): Awaitable<Candidate[]>;
  explain(pairs: [string, string][], reasons?: number): Awaitable<(Explanation | undefined)[]>;
  /** The request and the answer pass between the threads that score, unopened. */
  step(model: string, step: Step, request: Uint8Array): Promise<Uint8Array>;
  /** Starts to count all its cookies again, unless it is at that or has done so. */
  recount(digest: number): void;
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

export function notWhole(reason: string): TripstitchError {
  const message = `a part of the pool is missing, because ${reason}: try again`;
  return new TripstitchError('TRIPSTITCH_NOT_READY', message, { retryable: true });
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
  if (before === undefined) throw notWhole('a matcher is loading its shard');
  if (String(before) !== String(partitions))
    throw notWhole(
      'a matcher holds other partitions than Kafka shows. If this lasts, check that each has its own --peer-host',
    );
  const answer: unknown = await (shard[call] as (...given: unknown[]) => unknown)(...args);
  if (held() !== before) throw notWhole('the partitions are being shared out');
  return serialize(answer);
}
