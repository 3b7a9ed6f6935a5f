import type { Explanation } from '../../scoring/scorer.js';
import { patiently } from '../kafka/retry.js';
import type { Indexing } from '../matcher/indexing.js';
import type { Replica } from '../matcher/replica.js';
import type { OwnShard } from './own-shard.js';
import type { WholePool } from './whole-pool.js';

/** After this long with its own shard loaded, a matcher is ready whatever the others lack, so that a rollout goes on. */
const PATIENCE_MS = 30_000;

type Explanations = (Explanation | undefined)[];

/** What takes this matcher's index and those of all other shards together. */
export class Searching {
  private loadedAt: number | undefined;

  constructor(
    private readonly replica: Replica,
    private readonly indexing: Indexing,
    private readonly shard: OwnShard,
    private readonly whole: WholePool,
  ) {
    whole.onStates = () => {
      if (this.gap === undefined && whole.states.some(({ wantsCount }) => wantsCount === whole.digest))
        indexing.index?.recount(whole.digest);
    };
  }

  /** Why a part of the pool cannot be searched, if one cannot. Without a model, it need only be there. */
  get gap(): string | undefined {
    const { whole } = this;
    const { index } = this.indexing;
    if (whole.gap !== undefined || index === undefined) return whole.gap;
    if (!index.hasShard) return 'this matcher is indexing its shard';
    const isBehind = whole.states.some(({ model }) => model !== index.model.version);
    return isBehind ? 'another matcher is indexing its shard, or has another model' : undefined;
  }

  /** Whether it has long waited for the others alone. */
  hasDoneItsPart(): boolean {
    const isLoaded = this.replica.held !== undefined && this.indexing.index?.hasShard !== false;
    this.loadedAt = isLoaded ? (this.loadedAt ?? performance.now()) : undefined;
    return performance.now() - (this.loadedAt ?? Infinity) > PATIENCE_MS;
  }

  /** Has every shard count its cookies in the pool as it stands. Call it until the index `isCounted`. */
  recount(): void {
    const { digest } = this.whole;
    this.shard.wantsCount = digest;
    this.indexing.index?.recount(digest);
  }

  async explain(pairs: [string, string][], reasons?: number): Promise<Explanations> {
    const [own, others] = await Promise.all([
      this.shard.explain(pairs, reasons),
      this.whole.askOthers('explain', pairs, reasons),
    ]);
    return pairs.map((_, at) => own[at] ?? others.find((answers) => answers[at])?.[at]);
  }

  /** For the linker, which would start afresh after a failure. So a change of model or a short absence is waited out. */
  async explainLinks(pairs: [string, string][], reasons: number): Promise<Explanations> {
    const { replica } = this;
    // Another matcher with the whole pool may have scored a profile that this one has yet to read.
    if (!this.whole.isShared && pairs.flat().some((cookieId) => !replica.pool.get(cookieId)))
      await replica.sync('profiles');
    return patiently(() => this.explain(pairs, reasons));
  }
}
