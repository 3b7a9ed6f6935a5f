import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { NotWhole } from '../../api/http/not-whole.js';
import type { HttpSettings } from '../../settings/groups/http.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import type { MatcherSettings } from '../../settings/groups/matcher.js';
import type { RoleContext } from '../context.js';
import { isRetryable } from '../kafka/retry.js';
import { matcherGroup } from '../kafka/topics.js';
import { Loop } from '../loop.js';
import type { Replica } from '../matcher/replica.js';
import { isShared } from './setup.js';
import {
  type Call,
  callPeer,
  SHARING_OUT,
  type Peer,
  type ResultOf,
  type ShardCalls,
  type ShardState,
  whileHeld,
} from './calls.js';

/** While a part is missing, while every other shard is held by a bulk load, and otherwise. */
const POLL_MS = { gap: 200, held: 1500, usual: 400 };
const QUICK_POLL_MS = 30;
const IDS_A_CALL = 20_000;

/** What a matcher tells the others through the consumer group. */
interface Note {
  id: string;
  url: string;
}

/**
 * The pool as one matcher sees it: its own cookies and, if the pool is shared, the other matchers' shards. Kafka
 * says who those are. What is known of them is as of the last poll.
 */
export class WholePool {
  readonly isShared: boolean;
  readonly loop: Loop;
  /** The matcher that holds partition 0, if that is another. */
  linker: Peer | undefined;
  others: readonly Peer[] = [];
  states: readonly ShardState[] = [];
  /** Hears of each poll that every shard has answered. */
  onStates: (() => void) | undefined;
  private readonly id = randomUUID();
  /** Its own partitions, as Kafka showed them beside `others`. */
  private own: readonly number[] | undefined;
  private trouble: string | undefined = SHARING_OUT;
  private othersChangedAt = 0;
  private gathering: { cookieIds: Set<string>; stored: Promise<Map<string, string>> } | undefined;

  constructor(
    private readonly replica: Replica,
    private readonly context: RoleContext<KafkaSettings & MatcherSettings & Partial<HttpSettings>>,
  ) {
    this.isShared = isShared(context.settings);
    this.loop = new Loop('poll_shards', context, () => this.poll());
  }

  /** Why a part of the pool cannot be asked, if one cannot. */
  get gap(): string | undefined {
    if (!this.isShared) return undefined;
    if (this.replica.held === undefined) return 'this matcher is loading its shard';
    return String(this.replica.held) === String(this.own) ? this.trouble : SHARING_OUT;
  }

  get size(): number {
    return this.sumOf('size');
  }

  get digest(): number {
    return this.sumOf('digest') | 0;
  }

  get changes(): number {
    return this.sumOf('changes');
  }

  get removals(): number {
    return this.sumOf('removals');
  }

  get changedAt(): number {
    return Math.max(this.replica.pool.changedAt, this.othersChangedAt);
  }

  noteOf(url: string): string {
    return JSON.stringify({ id: this.id, url } satisfies Note);
  }

  /** Runs work that needs the whole pool, on the other shards as they are now. */
  async withOthers<Result>(work: (others: readonly Peer[]) => Promise<Result>): Promise<Result> {
    const { gap, replica } = this;
    if (gap !== undefined) throw new NotWhole(gap);
    return whileHeld(
      () => replica.held,
      () => work(this.others),
    );
  }

  call<Name extends Call>(
    peer: Peer,
    call: Name,
    ...args: Parameters<ShardCalls[Name]>
  ): Promise<ResultOf<Name>> {
    return callPeer(peer, this.context.settings.httpToken, call, args);
  }

  askOthers<Name extends Call>(call: Name, ...args: Parameters<ShardCalls[Name]>): Promise<ResultOf<Name>[]> {
    return this.withOthers((others) => Promise.all(others.map((peer) => this.call(peer, call, ...args))));
  }

  /** What the other shards hold of these cookies, and maybe of more. Those who ask at the same moment share one call. */
  storedElsewhere(cookieIds: readonly string[]): Promise<Map<string, string>> {
    this.gathering ??= { cookieIds: new Set(), stored: Promise.resolve().then(() => this.askGathered()) };
    for (const cookieId of cookieIds) this.gathering.cookieIds.add(cookieId);
    return this.gathering.stored;
  }

  /** Those of the cookies that are in no shard. */
  async lacking(cookieIds: Iterable<string>): Promise<Set<string>> {
    const lacking = new Set<string>();
    for (const cookieId of cookieIds)
      if (this.replica.pool.numberOf(cookieId) === undefined) lacking.add(cookieId);
    const asked = this.isShared ? [...lacking] : [];
    for (let at = 0; at < asked.length; at += IDS_A_CALL)
      for (const cookieId of (await this.askOthers('held', asked.slice(at, at + IDS_A_CALL))).flat())
        lacking.delete(cookieId);
    return lacking;
  }

  /** Searches fail while shards differ in their model, so each waits a while until all can change together. */
  async awaitModel(version: string, patienceMs: number): Promise<void> {
    const deadline = performance.now() + patienceMs;
    const isBehind = ({ model, nextModel }: ShardState): boolean =>
      model !== version && nextModel !== version;
    while (this.gap === undefined && this.states.some(isBehind) && performance.now() < deadline) {
      await sleep(QUICK_POLL_MS);
      this.loop.wake();
    }
  }

  private async askGathered(): Promise<Map<string, string>> {
    const cookieIds = [...(this.gathering?.cookieIds ?? [])];
    this.gathering = undefined;
    return new Map((await this.askOthers('stored', cookieIds)).flat());
  }

  private sumOf(figure: 'size' | 'digest' | 'changes' | 'removals'): number {
    return this.states.reduce((sum, state) => sum + state[figure], this.replica.pool[figure]);
  }

  private async poll(): Promise<number> {
    const before = this.gap;
    try {
      if (before !== undefined) await this.findOthers();
      const states = await Promise.all(this.others.map((peer) => this.call(peer, 'state')));
      const changesIn = (some: readonly ShardState[]): string => String(some.map(({ changes }) => changes));
      if (changesIn(states) !== changesIn(this.states)) this.othersChangedAt = performance.now();
      [this.states, this.trouble] = [states, undefined];
      this.onStates?.();
    } catch (error) {
      if (!isRetryable(error)) throw error;
      this.trouble = error instanceof NotWhole ? error.reason : error.message;
    }
    const { gap } = this;
    if (gap !== before)
      this.context.logger.info(
        { shards: this.others.length + 1, gap },
        gap ? 'searches wait for a part of the pool' : 'the pool is whole',
      );
    if (gap !== undefined) return POLL_MS.gap;
    return this.states.every(({ isHeld }) => isHeld) ? POLL_MS.held : POLL_MS.usual;
  }

  private async findOthers(): Promise<void> {
    const { kafka, settings } = this.context;
    const members = await kafka.members(matcherGroup(settings.prefix));
    const all = members.map(({ note, partitions }) =>
      Object.assign(JSON.parse(note) as Note, { partitions }),
    );
    const self = all.find(({ id }) => id === this.id);
    if (self === undefined) throw new NotWhole(SHARING_OUT);
    this.others = all.filter((one) => one !== self && one.partitions.length > 0);
    this.linker = this.others.find(({ partitions }) => partitions.includes(0));
    [this.own, this.trouble] = [self.partitions, this.gap];
  }
}
