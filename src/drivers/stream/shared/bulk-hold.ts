import type { KafkaSettings } from '../../../settings/groups/kafka.js';
import type { RoleContext } from '../context.js';
import type { Position } from '../kafka/kafka.js';
import { topicsOf } from '../kafka/topics.js';
import { isHeld } from '../redis/holds.js';
import type { SharedBacklog } from './backlog.js';
import type { PoolView } from './pool-view.js';

/** Decisions wait for a backfill or a rebuild, for its copying and for its scoring, so that half a picture is never published. */
export class BulkHold {
  private stage: 'none' | 'loading' | 'copying' | 'scoring' = 'none';
  private ends: Position[] = [];
  private copiedAt = 0;

  constructor(
    private readonly view: PoolView,
    private readonly backlog: SharedBacklog,
    private readonly context: RoleContext<KafkaSettings>,
  ) {}

  get holdsScoring(): boolean {
    return this.stage === 'loading' || this.stage === 'copying';
  }

  get holdsDecisions(): boolean {
    return this.stage !== 'none';
  }

  async watch(): Promise<void> {
    const { redis, kafka, settings, logger } = this.context;
    const { view, backlog } = this;
    if (await isHeld(redis, settings.prefix)) {
      if (this.stage !== 'loading') logger.info('holding decisions during a backfill or rebuild');
      this.stage = 'loading';
    } else if (this.stage === 'loading') {
      this.ends = await kafka.offsets([topicsOf(settings).profiles], 'end');
      this.stage = 'copying';
      logger.info('the bulk load has ended');
    }
    if (this.stage === 'copying' && view.hasCopied(this.ends))
      [this.stage, this.copiedAt] = ['scoring', performance.now()];
    if (
      this.stage === 'scoring' &&
      !backlog.isBehind &&
      (backlog.waiting.oldestChange() ?? Infinity) > this.copiedAt
    )
      this.stage = 'none';
  }
}
