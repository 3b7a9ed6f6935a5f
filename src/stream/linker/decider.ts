import type { Screening } from '../../linking/crowds/screen.js';
import type { Changes, Pair, Verdict } from '../../linking/decisions.js';
import type { RulingChange } from '../../linking/clustering/rulings.js';
import type { Shortlist } from '../../scoring/scorer.js';
import type { Model } from '../../training/model.js';
import { type LinkingSettings, linkingSettings } from '../../settings/groups/linking.js';
import { loadSettings } from '../../settings/load.js';
import type { RoleContext } from '../context.js';
import type { Replica } from '../matcher/replica.js';
import { startThread, type Thread } from '../../support/thread.js';
import type { LinkerApi } from './linker-worker.js';
import type { LivePrecision } from './live-precision.js';
import type { LiveCounts } from './live-quality.js';
import type { Published } from './published.js';

/** Copying a message to a thread holds up this one, so messages are kept small. */
const MESSAGE_ITEMS = 5000;

export interface Decisions {
  changes: Changes;
  live: LiveCounts;
  /** The cookies whose new shortlists led to them. */
  updated: ReadonlySet<string>;
  /** The cookies whose erasure they take in. */
  erased: readonly string[];
}

/** Feeds shortlists and rulings to a Linker in its own thread. */
export class Decider {
  /** As of the last decisions. */
  screening: Screening | undefined;
  precision: LivePrecision | undefined;
  travellersAtCap = 0;
  private readonly thread: Thread<LinkerApi>;
  private updated = new Set<string>();
  /** The erasures that a new linker has yet to hear of. They may be more than a set can hold. */
  private erasedBefore: string[] = [];
  private rulings: RulingChange[] = [];
  private model: Model | undefined;
  private linking: LinkingSettings | undefined;

  constructor(
    private readonly replica: Replica,
    context: Pick<RoleContext<unknown>, 'fail'>,
  ) {
    this.thread = startThread(new URL('linker-worker.js', import.meta.url), { onCrash: context.fail });
    // Until it has a model there is nothing to note, as `restart` takes in all there is.
    const note = (cookieId: string): unknown => this.model && this.updated.add(cookieId);
    replica.on('shortlist', note).on('forget', note);
    replica.on('ruling', (ruling) => this.model && this.rulings.push(ruling));
  }

  get pending(): number {
    return this.updated.size + this.erasedBefore.length + this.rulings.length;
  }

  /** Whether the settings have changed since the last `restart`. */
  get isOutdated(): boolean {
    return this.linking !== this.replica.controlTopic.linking;
  }

  /** Whether the next decisions will take in a change of this cookie. */
  hasNewsOf(cookieId: string): boolean {
    return this.updated.has(cookieId);
  }

  /** Starts afresh, so that the next decisions are the whole difference from what has been published. */
  async restart(model: Model, published: Published): Promise<void> {
    const pairs = [...published.pairs.values()].filter(({ type }) => type === 'match');
    const memberships = [...published.memberships.values()];
    for (let at = 0; at < Math.max(pairs.length, memberships.length); at += MESSAGE_ITEMS) {
      await this.thread.call.recall(
        pairs.slice(at, at + MESSAGE_ITEMS),
        memberships.slice(at, at + MESSAGE_ITEMS),
      );
    }
    this.linking = this.replica.controlTopic.linking;
    await this.thread.call.restart(model, loadSettings(linkingSettings, { flags: this.linking }));
    this.model = model;
    this.updated = new Set(this.replica.shortlists.keys());
    this.erasedBefore = [...this.replica.control.erased];
    this.rulings = this.replica.control.rulings.list();
  }

  /** Frees all that it holds, until the next `restart`. */
  async clear(): Promise<void> {
    [this.model, this.updated, this.erasedBefore, this.rulings] = [undefined, new Set(), [], []];
    await this.thread.call.clear();
  }

  async decide(model: Model): Promise<Decisions | undefined> {
    const { shortlists, control } = this.replica;
    const { updated, rulings } = this;
    [this.updated, this.rulings] = [new Set(), []];
    const erased: string[] = [];
    const calls = model === this.model ? [] : [this.thread.call.useModel(model)];
    this.model = model;
    const cookieIds = [...updated, ...this.erasedBefore.splice(0)];
    for (let at = 0; at < cookieIds.length; at += MESSAGE_ITEMS) {
      if (at > 0) await Promise.all(calls.splice(0));
      const part = cookieIds.slice(at, at + MESSAGE_ITEMS);
      const lists = part.map((cookieId) =>
        control.erased.has(cookieId) ? null : shortlists.get(cookieId)?.packed,
      );
      erased.push(...part.filter((_, place) => lists[place] === null));
      calls.push(this.thread.call.update(part, lists));
    }
    const kept = rulings.filter((ruling) => !control.namesErased(ruling));
    const [settled] = await Promise.all([this.thread.call.settle(kept), ...calls]);
    [this.screening, this.precision] = [settled?.screening, settled?.live.precision];
    this.travellersAtCap = settled?.atCap ?? 0;
    return settled && { changes: settled.changes, live: settled.live.counts, updated, erased };
  }

  verdict(cookieId: string, otherCookieId: string): Promise<Verdict | undefined> {
    return this.thread.call.verdict(cookieId, otherCookieId);
  }

  /** Undefined until the first `restart`. */
  foresee(shortlist: Shortlist, minProbability?: number): Promise<Pair[] | undefined> {
    return this.thread.call.foresee(shortlist, minProbability);
  }

  stop(): Promise<void> {
    return this.thread.stop();
  }
}
