import { createEventReader } from '../input/sources/reader.js';
import type { SignedRuling } from '../linking/clustering/rulings.js';
import type { Screening } from '../linking/crowds/screen.js';
import type { Changes, Membership, Pair, Verdict } from '../linking/decisions.js';
import type { Profile } from '../profiles/profile.js';
import { settleSecret } from '../profiles/secret.js';
import type { Candidate, Explanation, Scorer } from '../scoring/scorer.js';
import type { InputSettings } from '../settings/groups/input.js';
import { type LinkingSettings, linkingSettings } from '../settings/groups/linking.js';
import { type ResolveSettings, resolveSettings } from '../settings/groups/resolve.js';
import { loadSettings } from '../settings/load.js';
import { TripstitchError } from '../support/errors.js';
import type { Model } from '../training/model.js';
import { Directory, type Link, loginTest } from './directory.js';
import { type AddOutcome, Engine, nearest } from './engine.js';
import { resolve, type ResolveAnswer } from './resolve.js';

export type EmbeddedSettings = Partial<InputSettings & LinkingSettings & ResolveSettings>;

/**
 * The service's matching in your own process, with all state in memory. Events, rulings and erasures reach the
 * links at the next `settle()`, which returns what has changed.
 */
export class EmbeddedMatcher {
  /** @internal What the HTTP API is served from. */
  readonly directory: Directory;
  readonly #engine: Engine;
  readonly #scorer: Scorer;
  readonly #resolving: ResolveSettings;

  private constructor(engine: Engine, scorer: Scorer, settings: EmbeddedSettings) {
    this.directory = new Directory(engine);
    [this.#engine, this.#scorer] = [engine, scorer];
    this.#resolving = loadSettings(resolveSettings, { flags: settings });
    engine.settle();
  }

  /** Without a `userKeySecret`, it hashes logins with a random one. */
  static async create(model: Model, settings: EmbeddedSettings = {}): Promise<EmbeddedMatcher> {
    const { secret } = settleSecret('new', settings.userKeySecret, 'the matcher');
    const reader = createEventReader({ ...settings, userKeySecret: secret });
    const linking = loadSettings(linkingSettings, { flags: settings });
    const engine = new Engine({ linking, openReader: () => reader });
    engine.useModel(model, { shortlists: [] });
    return new EmbeddedMatcher(engine, await engine.index(), settings);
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
    return this.#engine.add(record, arrivedAt);
  }

  /** Matches the waiting cookies against the whole pool. */
  settle(): Changes {
    return this.#engine.settle();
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
    this.#engine.apply({ ...ruling, at: ruling.at ?? Date.now() });
    return replaced;
  }

  /** Withdraws the ruling on a pair, if there is one, and returns it. */
  undo(cookieId: string, otherCookieId: string): SignedRuling | undefined {
    const undone = this.#engine.register.rulings.get(cookieId, otherCookieId);
    this.#engine.apply({ kind: 'undo', cookieId, otherCookieId });
    return undone;
  }

  /** The rulings in force that name a cookie or, without one, all of them. */
  rulings(cookieId?: string): SignedRuling[] {
    return this.directory.rulings(cookieId);
  }

  /** Erases a cookie for good, with its rulings and any traveller id made from it. Its later events are dropped. */
  forget(cookieId: string): void {
    this.#engine.apply({ kind: 'forget', cookieId, reason: 'request', at: Date.now() });
  }

  isForgotten(cookieId: string): boolean {
    return this.directory.isErased(cookieId);
  }

  /** Drops the cookies whose last event arrived before a time. Unlike forgotten ones, they may come back. */
  expire(arrivedBefore: number): void {
    this.#engine.expire(arrivedBefore);
  }

  /** The cookies that have shown a login, which may be a user id or its hash. */
  cookiesOfLogin(login: string): string[] {
    return this.#engine.cookieIds().filter(loginTest(this.#engine, login));
  }

  profile(cookieId: string): Profile | undefined {
    return this.#engine.profile(cookieId);
  }

  membership(cookieId: string): Membership | undefined {
    return this.directory.membership(cookieId);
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
