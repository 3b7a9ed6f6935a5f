import type { State } from '../batch/state/state.js';
import { createState, saveState, stampOf, withLock, withState } from '../batch/state/store.js';
import { validitiesOf, type Validity } from '../engine/history.js';
import type { SignedRuling } from '../linking/clustering/rulings.js';
import type { Screening } from '../linking/crowds/screen.js';
import type { Changes, Membership, Pair, Verdict } from '../linking/decisions.js';
import type { Profile } from '../profiles/profile.js';
import type { Candidate, Explanation, Scorer } from '../scoring/scorer.js';
import { type ResolveSettings, resolveSettings } from '../settings/groups/resolve.js';
import { loadSettings } from '../settings/load.js';
import { TripstitchError } from '../support/errors.js';
import type { Model } from '../training/model.js';
import { Directory, type Link } from '../engine/directory.js';
import { hasShown } from '../engine/login-search.js';
import { hashUserId } from '../input/events/user-key.js';
import { type AddOutcome, type Engine, nearest } from '../engine/engine.js';
import { resolve, type ResolveAnswer } from '../engine/resolve.js';
import { trainOn, type TrainSettings } from './train.js';

export type EmbeddedSettings = TrainSettings & Partial<ResolveSettings>;

/**
 * The service's matching in your own process, with all state in memory. Events, rulings and erasures reach the
 * links at the next `settle()`, which returns what has changed.
 */
export class EmbeddedMatcher {
  /** @internal What the HTTP API is served from. */
  readonly directory: Directory;
  readonly #state: State;
  readonly #engine: Engine;
  readonly #reader: Engine['reader'];
  readonly #resolving: ResolveSettings;
  #scorer: Scorer;
  /** The states that it has opened or saved. It may replace no other. */
  readonly #stamps = new Set<string | undefined>([undefined]);
  #isSaving = false;

  private constructor(state: State, scorer: Scorer, settings: EmbeddedSettings) {
    [this.#state, this.#engine, this.#scorer] = [state, state.engine, scorer];
    this.directory = new Directory(state.engine);
    this.#resolving = loadSettings(resolveSettings, { flags: settings });
    // A wrong setting or a missing secret shows now, and not at the first event.
    this.#reader = state.engine.reader;
    state.engine.settle();
  }

  /** Without a `userKeySecret`, it hashes logins with a random one. */
  static async create(model: Model, settings: EmbeddedSettings = {}): Promise<EmbeddedMatcher> {
    const state = createState('the matcher', settings);
    return new EmbeddedMatcher(state, await state.engine.changeModel(model), settings);
  }

  /** Opens a state folder, as `match --state`, `snapshot` or `save` wrote it. It has the settings that the state keeps. */
  static open(folder: string, settings: EmbeddedSettings = {}): Promise<EmbeddedMatcher> {
    return withState(folder, 'read', settings, async (state) => {
      const matcher = new EmbeddedMatcher(state, await state.engine.index(), settings);
      matcher.#stamps.add(await stampOf(folder));
      return matcher;
    });
  }

  /**
   * Writes a state folder. Call `settle()` before it, and change nothing until it has ended. It refuses to replace a
   * state that something else has written, since that could undo an erasure.
   */
  async save(folder: string): Promise<void> {
    if (!this.#open.isSettled) throw new TripstitchError('TRIPSTITCH_BUSY', 'call settle() before save()');
    this.#isSaving = true;
    const saved = withLock(folder, 'create', async () => {
      if (!this.#stamps.has(await stampOf(folder))) {
        const message = `${folder} has a state that this matcher has not seen: open it again, or save to another folder`;
        throw new TripstitchError('TRIPSTITCH_STATE_CHANGED', message);
      }
      await saveState(folder, this.#state);
      this.#stamps.add(await stampOf(folder));
    });
    return saved.finally(() => (this.#isSaving = false));
  }

  /** Trains a model on the cookies and rulings that it holds. It goes on with its own until `useModel`. */
  train(settings: TrainSettings = {}): Promise<Model> {
    return trainOn(this.#engine, { ...this.#state.settings, ...settings });
  }

  /** The next `settle()` matches every cookie again, by this model. */
  async useModel(model: Model): Promise<void> {
    this.#scorer = await this.#open.changeModel(model);
  }

  /** The engine, to be changed. */
  get #open(): Engine {
    if (!this.#isSaving) return this.#engine;
    throw new TripstitchError('TRIPSTITCH_BUSY', 'the matcher is being saved: await save() first', {
      retryable: true,
    });
  }

  get model(): Model {
    return this.#engine.model;
  }

  /** The probability from which cookies are linked. */
  get threshold(): number {
    return this.#engine.threshold;
  }

  /** Why it links little or nothing by behaviour, if it does, and what would change that. */
  get warning(): string | undefined {
    return this.#engine.status().warning;
  }

  /** Cookies held. */
  get size(): number {
    return this.#engine.profiles.size;
  }

  /** Cookies that the next `settle()` will match. */
  get waiting(): number {
    return this.#engine.waiting.size;
  }

  /** How many cookies are in crowds and how many logins are distrusted, as of the last `settle()`. */
  get screening(): Screening {
    return this.#engine.linker.screening;
  }

  /** Takes a record of any supported source, as an object, text or bytes. A bad one is reported, not thrown. */
  add(record: unknown, arrivedAt: number = Date.now()): AddOutcome {
    return this.#open.add(record, arrivedAt);
  }

  /** Matches the waiting cookies against the whole pool. */
  settle(): Changes {
    return this.#open.settle();
  }

  /** Says whose cookie this is from its latest events, against the pool of the last `settle()`. Nothing is stored. */
  resolve(events: readonly unknown[], options: { minProbability?: number } = {}): Promise<ResolveAnswer> {
    return resolve(this.directory, { ...options, events }, { ...this.#resolving, trustsLogins: true });
  }

  /** Records a ruling, which is dated now unless it has a time. Returns the earlier one that it replaces. */
  rule(ruling: SignedRuling): SignedRuling | undefined {
    const { cookieId, otherCookieId } = ruling;
    const { profiles, register } = this.#engine;
    if (cookieId === otherCookieId || !profiles.has(cookieId) || !profiles.has(otherCookieId)) {
      const message = 'a ruling needs two different cookies that are both held';
      throw new TripstitchError('TRIPSTITCH_NOT_FOUND', message);
    }
    const replaced = register.rulings.get(cookieId, otherCookieId);
    this.#open.apply({ ...ruling, at: ruling.at ?? Date.now() });
    return replaced;
  }

  /** Withdraws the ruling on a pair, if there is one, and returns it. */
  undo(cookieId: string, otherCookieId: string): SignedRuling | undefined {
    const undone = this.#engine.register.rulings.get(cookieId, otherCookieId);
    this.#open.apply({ kind: 'undo', cookieId, otherCookieId });
    return undone;
  }

  /** The rulings in force that name a cookie or, without one, all of them. */
  rulings(cookieId?: string): SignedRuling[] {
    return this.directory.rulings(cookieId);
  }

  /** Erases a cookie for good, with its rulings and any traveller id made from it. Its later events are dropped. */
  forget(cookieId: string): void {
    this.#open.apply({ kind: 'forget', cookieId, reason: 'request', at: Date.now() });
  }

  isForgotten(cookieId: string): boolean {
    return this.directory.isErased(cookieId);
  }

  /** Drops the cookies whose last event arrived before a time. Unlike forgotten ones, they may come back. */
  expire(arrivedBefore: number): void {
    this.#open.expire(arrivedBefore);
    // A state's next run has yet to report those that expired since its last.
    this.#state.history.dropExpired(this.#state.runs.at(-1)?.at ?? Infinity);
  }

  /** The cookies that have shown a login, which may be a user id or its hash. */
  cookiesOfLogin(login: string): string[] {
    const engine = this.#engine;
    const userKey = hashUserId(login, this.#reader.settings.userKeySecret);
    return engine.cookieIds().filter((cookieId) => hasShown(engine, cookieId, userKey));
  }

  profile(cookieId: string): Profile | undefined {
    return this.#engine.profile(cookieId);
  }

  membership(cookieId: string): Membership | undefined {
    return this.directory.membership(cookieId);
  }

  /** The ids that a cookie has had, oldest first, with the times of the decisions. */
  history(cookieId: string): Validity[] {
    return validitiesOf(this.#state.history.of(cookieId));
  }

  /** Oldest first. */
  members(travellerId: string): readonly string[] {
    return this.#engine.linker.members(travellerId);
  }

  /** The cookies that had a traveller id which was merged away. The first one's `membership` gives the survivor. */
  heirsOf(travellerId: string): readonly string[] {
    return this.directory.heirsOf(travellerId);
  }

  pairsOf(cookieId: string): readonly Pair[] {
    return this.directory.pairsOf(cookieId);
  }

  /** Every link, once, with its traveller. */
  links(): Iterable<Link> {
    return this.directory.links();
  }

  /** Whether two cookies are linked, and if not, why. */
  verdict(cookieId: string, otherCookieId: string): Verdict {
    return this.#engine.verdict(cookieId, otherCookieId);
  }

  /** The evidence for and against any pair. */
  explain(cookieId: string, otherCookieId: string): Explanation | undefined {
    return this.#scorer.explain(cookieId, otherCookieId);
  }

  /** The cookies most like this one, linked or not, best first. */
  candidates(cookieId: string, count: number): Candidate[] {
    return nearest(this.#scorer, cookieId, count);
  }
}
