import type { Screening } from '../../linking/crowds/screen.js';
import type { Changes, Pair, Verdict } from '../../linking/decisions.js';
import type { RulingChange } from '../../linking/clustering/rulings.js';
import type { Shortlist } from '../../scoring/scorer.js';
import type { Model } from '../../training/model.js';
import { type LinkingSettings, linkingSettings } from '../../settings/groups/linking.js';
import { loadSettings } from '../../settings/load.js';
import type { RoleContext } from '../context.js';
import type { HeldShortlist } from '../matcher/held-shortlist.js';
import type { Replica } from '../matcher/replica.js';
import { startThread, type Thread } from '../../support/thread.js';
import { chunksOf } from '../../support/chunks.js';
import type { LinkerApi } from './linker-worker.js';
import type { LivePrecision } from './live-precision.js';
import type { LiveCounts } from './live-quality.js';
import type { Published } from './published.js';

/** Copying a message to a thread holds up this one, so messages are kept small. */
const MESSAGE_ITEMS = 5000;
/** No more shortlists than this wait here. The linker takes the rest early, and holds them in less memory. */
const MOST_WAITING = 20_000;

export interface Decisions {
  changes: Changes;
  live: LiveCounts;
  /** The new shortlists that led to them. */
  updated: ReadonlyMap<string, HeldShortlist | undefined>;
  /** Whether any other cookie's may be new as well, as after a restart or a bulk load. */
  isWhole: boolean;
  /** The cookies whose erasure they take in. */
  erased: readonly string[];
}

/** Feeds shortlists and rulings to a Linker in its own thread, which alone keeps the shortlists of the whole pool. */
export class Decider {
  /** As of the last decisions. */
  screening: Screening | undefined;
  precision: LivePrecision | undefined;
  travellersAtCap = 0;
  /** False while they have left some for the next turn. */
  isSettled = true;
  private readonly thread: Thread<LinkerApi>;
  private updated = new Map<string, HeldShortlist | undefined>();
  private isWhole = false;
  private mostWaiting = MOST_WAITING;
  /** The erasures that a new linker has yet to hear of. They may be more than a set can hold. */
  private erasedBefore: string[] = [];
  private rulings: RulingChange[] = [];
  private model: Model | undefined;
  private linking: LinkingSettings | undefined;

  constructor(
    private readonly replica: Replica,
    private readonly context: Pick<RoleContext<unknown>, 'fail'>,
  ) {
    this.thread = startThread(new URL('linker-worker.js', import.meta.url), { onCrash: context.fail });
    replica.on('listing', (cookieId, record) => this.note(cookieId, record));
    // Until it has a model there is no need of these, as `restart` takes in all there are.
    replica.on('forget', (cookieId) => this.model && this.note(cookieId, undefined));
    replica.on('ruling', (ruling) => this.model && this.rulings.push(ruling));
  }

  get pending(): number {
    const { model, updated, erasedBefore, rulings, isWhole, isSettled } = this;
    return model ? updated.size + erasedBefore.length + rulings.length + Number(isWhole || !isSettled) : 0;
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
    const { call } = this.thread;
    this.linking = this.replica.controlTopic.linking;
    await call.begin(model, loadSettings(linkingSettings, { flags: this.linking }));
    for (const memberships of chunksOf(published.memberships.values(), MESSAGE_ITEMS))
      await call.recall({ pairs: [], memberships });
    for (const pairs of chunksOf(published.allMatches(), MESSAGE_ITEMS))
      await call.recall({ pairs, memberships: [] });
    [this.model, this.isWhole] = [model, true];
    this.erasedBefore = [...this.replica.control.erased];
    this.rulings = this.replica.control.rulings.list();
    await call.restart();
  }

  /** Frees all that it holds, shortlists included. */
  async clear(): Promise<void> {
    [this.model, this.updated, this.erasedBefore, this.rulings] = [undefined, new Map(), [], []];
    this.isSettled = true;
    await this.thread.call.clear();
  }

  async decide(model: Model): Promise<Decisions | undefined> {
    const { control } = this.replica;
    const { updated, rulings, isWhole } = this;
    [this.updated, this.rulings, this.isWhole] = [new Map(), [], false];
    this.mostWaiting = MOST_WAITING;
    const erased: string[] = [];
    const calls = model === this.model ? [] : [this.thread.call.useModel(model)];
    this.model = model;
    // All are sent at once, so that no newer shortlist can overtake one of them.
    const send = (cookieIds: string[]): Promise<void> => {
      const lists = cookieIds.map((id) => (control.erased.has(id) ? null : updated.get(id)?.packed));
      erased.push(...cookieIds.filter((_, place) => lists[place] === null));
      return this.thread.call.update(cookieIds, lists);
    };
    await Promise.all([...calls, ...Array.from(chunksOf(updated.keys(), MESSAGE_ITEMS), send)]);
    for (const part of chunksOf(this.erasedBefore.splice(0), MESSAGE_ITEMS)) await send(part);
    const kept = rulings.filter((ruling) => !control.namesErased(ruling));
    const settled = await this.thread.call.settle(kept);
    [this.screening, this.precision] = [settled?.screening, settled?.live.precision];
    [this.travellersAtCap, this.isSettled] = [settled?.atCap ?? 0, settled?.isSettled ?? true];
    return settled && { changes: settled.changes, live: settled.live.counts, updated, erased, isWhole };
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

  private note(cookieId: string, record: HeldShortlist | undefined): void {
    const { updated, replica } = this;
    if (updated.set(cookieId, record).size < this.mostWaiting) return;
    // Those that leave wait for a decision, which publishes that.
    const early = [...updated].filter(
      ([id, held]) => !this.model || (held && !replica.control.erased.has(id)),
    );
    for (const [id] of early) updated.delete(id);
    [this.isWhole, this.mostWaiting] = [true, 2 * updated.size + MOST_WAITING];
    for (const part of chunksOf(early, MESSAGE_ITEMS)) {
      const [cookieIds, lists] = [part.map(([id]) => id), part.map(([, held]) => held?.packed)];
      this.thread.call.update(cookieIds, lists).catch(this.context.fail);
    }
  }
}
