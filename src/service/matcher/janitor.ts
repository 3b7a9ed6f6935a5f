import type { MatcherSettings } from '../../settings/groups/matcher.js';
import type { Context } from '../context.js';
import { Loop } from '../loop.js';
import type { Backlog } from './backlog.js';
import type { Replica } from './replica.js';

const BUSY_MS = 250;
const IDLE_MS = 2000;

/** Deletes the shortlists and rulings of cookies that are gone. It needs no model, and no hold stops it. */
export class Janitor {
  readonly loop: Loop;
  private hasRulingsToCheck = false;
  private isIdle = true;

  constructor(
    private readonly replica: Replica,
    private readonly backlog: Backlog,
    private readonly context: Context<MatcherSettings>,
  ) {
    this.loop = new Loop('clean_up', context, async () => {
      this.isIdle = backlog.orphans.size === 0;
      await this.deleteShortlists();
      await this.deleteRulings();
      return this.isIdle ? IDLE_MS : BUSY_MS;
    });
    const check = (): void => {
      this.hasRulingsToCheck = true;
      this.loop.wake();
    };
    replica.on('profile', () => this.isIdle && backlog.orphans.size > 0 && this.loop.wake());
    replica.on('forget', check).on('correction', check);
  }

  private async deleteShortlists(): Promise<void> {
    const { orphans } = this.backlog;
    if (orphans.size === 0) return;
    const suspects = [...orphans];
    // The partition's last owner may have scored a profile that this replica has yet to read.
    await this.replica.sync('profiles');
    await this.replica.writeShortlists(suspects.filter((id) => orphans.has(id)).map((id) => [id, null]));
    await this.replica.sync('shortlists');
  }

  private async deleteRulings(): Promise<void> {
    const { rulings, topics } = this.replica;
    if (!this.hasRulingsToCheck || !this.backlog.owns(0) || this.context.settings.shadow) return;
    const obsolete = [...rulings.corrections].filter(([, correction]) => rulings.namesForgotten(correction));
    this.hasRulingsToCheck = obsolete.length > 0;
    await this.context.kafka.send(obsolete.map(([key]) => ({ topic: topics.control, key, value: null })));
  }
}
