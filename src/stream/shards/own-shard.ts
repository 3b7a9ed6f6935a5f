import { NotWhole } from '../../api/http/not-whole.js';
import { searchLogin } from '../../engine/login-search.js';
import type { Candidate, Explanation } from '../../scoring/scorer.js';
import type { Step } from '../../scoring/steps.js';
import type { Backlog } from '../matcher/backlog.js';
import type { Indexing } from '../matcher/indexing.js';
import type { Replica } from '../matcher/replica.js';
import { type ShardCalls, type ShardState } from './calls.js';

/** Answers for the cookies that this matcher holds, to itself and to the other matchers alike. */
export class OwnShard implements ShardCalls {
  /** See `ShardState`. */
  wantsCount: number | undefined;

  constructor(
    private readonly replica: Replica,
    private readonly indexing: Indexing,
    private readonly backlog: Backlog,
    private readonly isHeld: () => boolean,
  ) {}

  state(): ShardState {
    const { size, digest, changes, removals } = this.replica.pool;
    const { index, nextModel } = this.indexing;
    return {
      size,
      digest,
      changes,
      removals,
      waiting: this.backlog.waiting.size,
      isHeld: this.isHeld(),
      model: index?.hasShard ? index.model.version : undefined,
      nextModel,
      isLevel: index?.isLevel === true,
      counted: index?.counted,
      wantsCount: this.wantsCount,
    };
  }

  held(cookieIds: readonly string[]): string[] {
    return cookieIds.filter((cookieId) => this.replica.pool.numberOf(cookieId) !== undefined);
  }

  stored(cookieIds: readonly string[]): [string, string][] {
    const { pool } = this.replica;
    return cookieIds.flatMap((cookieId): [string, string][] => {
      const held = pool.get(cookieId) ?? pool.refusals.get(cookieId);
      return held ? [[cookieId, held.bytes]] : [];
    });
  }

  async withLogin(userKey: string): Promise<string[]> {
    await this.replica.sync('profiles');
    return searchLogin(this.replica.pool, userKey);
  }

  async nearest(cookieId: string, count: number): Promise<Candidate[]> {
    const index = this.replica.pool.get(cookieId) && this.indexing.index;
    return (await index?.nearest(cookieId, count)) ?? [];
  }

  async explain(pairs: [string, string][], reasons?: number): Promise<(Explanation | undefined)[]> {
    return (await this.indexing.index?.explain(pairs, reasons)) ?? [];
  }

  async step(model: string, step: Step, request: Uint8Array): Promise<Uint8Array> {
    const { index } = this.indexing;
    if (!index?.hasShard) throw new NotWhole('a matcher is indexing its shard');
    if (index.model.version !== model) throw new NotWhole('the matchers are changing to another model');
    return index.answerStep(step, request);
  }
}
