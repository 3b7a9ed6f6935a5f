import { randomBytes } from 'node:crypto';
import type { Outcome } from '../input/sources/outcome.js';
import { createEventReader, type EventReader } from '../input/sources/reader.js';
import type { RulingChange } from '../linking/clustering/rulings.js';
import type { Changes, Pair, Verdict } from '../linking/decisions.js';
import { Linker } from '../linking/linker.js';
import { operatingPoint } from '../linking/operating-point.js';
import { applyToProfile, type Content, deliveryOf, repeatsAmong } from '../profiles/apply.js';
import type { BagName } from '../profiles/bags.js';
import type { StoredProfile } from '../profiles/codec.js';
import { admit, type ConsentTimes, noConsentTimes, statesConsent } from '../profiles/consent.js';
import type { PackedProfiles } from '../profiles/packed.js';
import type { Profile } from '../profiles/profile.js';
import type { Candidate, Explanation, Scorer, Shortlist } from '../scoring/scorer.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import { whyFewLinks } from '../training/describe.js';
import type { Model } from '../training/model.js';
import type { DirectoryStatus, Holdings } from './directory.js';
import { Feed } from './feed.js';
import { HeldProfiles } from './held-profiles.js';
import type { History } from './history.js';
import { createScorer } from '../training/create-scorer.js';
import { searchLogin } from './login-search.js';
import { Memberships } from './memberships.js';
import { type Command, Register } from './register.js';

/**
 * What became of a record. `erased` means that its cookie is forgotten, or has withdrawn consent. An event is
 * `repeated`, and is not counted again, if its cookie has had that `eventId` already. A `batch`
 * of calls has an outcome for each.
 */
export type AddOutcome =
  (Outcome & { repeated?: true }) | { kind: 'erased' } | { kind: 'batch'; outcomes: AddOutcome[] };

export interface EngineOptions {
  linking: LinkingSettings;
  /** It is first called when a record or a login is to be read, which needs the store's secret. */
  openReader?(this: void): EventReader;
  /** Profiles that were read in bulk. The engine takes them over. */
  profiles?: PackedProfiles;
  /** Of the hashes by which it knows the cookies that are erased or have refused. By default, a new one. */
  salt?: string;
  history?: History;
}

/**
 * The whole pipeline in one object, with its state in memory. Files, a state folder and the library all run on it.
 * Events, rulings and erasures reach the links at the next `settle`.
 */
export class Engine implements Holdings {
  readonly register: Register;
  readonly profiles: HeldProfiles;
  /** By `register.keyOf`, each with when the cookie's latest record arrived. */
  readonly consents = new Map<string, ConsentTimes & { arrivedAt: number }>();
  readonly shortlists = new Map<string, Shortlist>();
  readonly feed = new Feed();
  /** The cookies that have changed since they were scored. */
  readonly waiting = new Set<string>();
  private readonly given = new Memberships();
  /** Not yet in `given`, which a run over files never reads. */
  private lastChanges: Pick<Changes, 'removed' | 'memberships'> | undefined;
  private inUse: Model | undefined;
  private scorer: Scorer | undefined;
  private decider: Linker | undefined;
  private opened: EventReader | undefined;
  /** What the linker has yet to hear of. */
  private news = noNews();

  constructor(private readonly options: EngineOptions) {
    this.register = new Register(options.salt ?? randomBytes(16).toString('hex'));
    this.profiles = new HeldProfiles(options.profiles);
  }

  get linking(): LinkingSettings {
    return this.options.linking;
  }

  get memberships(): Memberships {
    const { given, lastChanges } = this;
    this.lastChanges = undefined;
    for (const cookieId of lastChanges?.removed ?? []) given.delete(cookieId);
    for (const membership of lastChanges?.memberships ?? []) given.set(membership);
    return given;
  }

  get reader(): EventReader {
    return (this.opened ??= this.options.openReader?.() ?? createEventReader());
  }

  /** Whether the next `settle` has nothing to do. */
  get isSettled(): boolean {
    const { scored, removed, erased, rulings } = this.news;
    return this.waiting.size + scored.length + removed.size + erased.length + rulings.length === 0;
  }

  get hasModel(): boolean {
    return this.inUse !== undefined;
  }

  get model(): Model {
    if (this.inUse === undefined) throw new Error('the engine has no model yet');
    return this.inUse;
  }

  /** The probability from which cookies are linked. */
  get threshold(): number {
    return operatingPoint(this.model, this.linking).threshold;
  }

  /** As of the last `settle`. */
  get linker(): Linker {
    if (this.decider === undefined) this.settle();
    return this.decider as Linker;
  }

  /** Takes the shortlists that were made in bulk with a model, and the index that made them if it is at hand. */
  useModel(model: Model, { shortlists, scorer }: { shortlists: Iterable<Shortlist>; scorer?: Scorer }): void {
    [this.inUse, this.scorer, this.decider] = [model, scorer, undefined];
    for (const shortlist of shortlists) this.keep(shortlist);
  }

  /** Goes over to another model while it is in use. The next `settle` scores every cookie again. */
  async changeModel(model: Model): Promise<Scorer> {
    const scorer = await createScorer(model);
    [this.inUse, this.scorer] = [model, scorer];
    this.decider?.useModel(model);
    for (const profile of this.profiles.pool) {
      scorer.upsert(profile);
      this.waiting.add(profile.cookieId);
    }
    return scorer;
  }

  /** Builds the index if there is none. A `settle` needs it while cookies are waiting. */
  async index(): Promise<Scorer> {
    if (this.scorer) return this.scorer;
    const scorer = await createScorer(this.model);
    for (const profile of this.profiles.pool) scorer.upsert(profile);
    return (this.scorer ??= scorer);
  }

  /** Takes a record of any supported source, as an object, text or bytes. A bad one is reported, not thrown. */
  add(record: unknown, arrivedAt: number): AddOutcome {
    const outcome = this.reader.read(record);
    const several = outcome.kind === 'refused' ? this.reader.readSeveral(record, outcome) : undefined;
    if (several === undefined) return this.take(outcome, arrivedAt);
    return { kind: 'batch', outcomes: several.map((one) => this.take(one.outcome, arrivedAt)) };
  }

  /** Changes a profile by what was read in bulk. */
  edit(cookieId: string, now: number, change: (stored: StoredProfile) => void): void {
    const stored = this.profiles.open(cookieId, now);
    change(stored);
    this.profiles.close();
    if (stored.profile.events > 0) this.waiting.add(cookieId);
  }

  apply(command: Command): void {
    this.register.apply(command);
    if (command.kind === 'audit') return;
    if (command.kind !== 'forget') return void this.news.rulings.push(command);
    this.consents.delete(this.register.keyOf(command.cookieId));
    this.remove(command.cookieId);
    this.news.erased.push(command.cookieId);
  }

  /** Drops a cookie that has expired. Unlike an erased one it may come back, and its rulings then hold again. */
  remove(cookieId: string): void {
    if (!this.profiles.has(cookieId)) return;
    this.profiles.delete(cookieId);
    this.waiting.delete(cookieId);
    this.shortlists.delete(cookieId);
    this.scorer?.remove(cookieId);
    this.news.removed.add(cookieId);
  }

  /** The same for a cookie that has refused consent for now, whose past ids go too. */
  withdraw(cookieId: string): void {
    this.remove(cookieId);
    this.options.history?.set(cookieId, []);
  }

  /** Drops the cookies whose last record arrived before a time. */
  expire(arrivedBefore: number): void {
    for (const [key, { arrivedAt }] of this.consents)
      if (arrivedAt < arrivedBefore) this.consents.delete(key);
    for (const cookieId of this.profiles.cookieIds())
      if (this.profiles.arrivalOf(cookieId) < arrivedBefore) this.remove(cookieId);
  }

  /** Scores the waiting cookies against the whole pool, decides again, and returns what has changed. */
  settle(now: number = Date.now()): Changes {
    this.dropRemovedCandidates();
    this.scoreWaiting();
    const { removed, scored, erased, rulings } = this.news;
    this.news = noNews();
    const isNew = this.decider === undefined;
    const memberships = this.memberships.values();
    const linker = (this.decider ??= new Linker(this.model, this.linking, { pairs: [], memberships }));
    for (const cookieId of removed) linker.remove(cookieId);
    for (const cookieId of isNew ? this.shortlists.keys() : scored) {
      const shortlist = this.shortlists.get(cookieId);
      if (shortlist) linker.update(shortlist);
    }
    for (const ruling of isNew ? this.register.rulings.list() : rulings) linker.rule(ruling);
    for (const cookieId of erased) linker.erase(cookieId);

    const changes = linker.settle();
    this.lastChanges = { removed: [...changes.removed], memberships: [...changes.memberships] };
    this.feed.add(changes, now);
    // A cookie that left and came back may have the id that it had.
    const back = [...removed].flatMap((cookieId) => this.memberships.get(cookieId) ?? []);
    this.options.history?.note({ ...changes, memberships: [...back, ...changes.memberships] }, now);
    this.options.history?.erase(erased);
    return changes;
  }

  write(commands: readonly Command[]): void {
    for (const command of commands) this.apply(command);
    this.settle();
  }

  status(): DirectoryStatus {
    const { version, verified } = this.model;
    return {
      cookies: this.profiles.size,
      waiting: this.waiting.size,
      model: { version, verified, threshold: this.threshold },
      warning: whyFewLinks(this.model, this.linking),
    };
  }

  cookieIds(): string[] {
    return this.profiles.cookieIds();
  }

  profile(cookieId: string, wanted?: ReadonlySet<BagName>): Profile | undefined {
    return this.profiles.get(cookieId, wanted);
  }

  profilesOf(cookieIds: readonly string[], wanted?: ReadonlySet<BagName>): Profile[] {
    return cookieIds.flatMap((cookieId) => this.profile(cookieId, wanted) ?? []);
  }

  withLogin(userKey: string): Promise<string[]> {
    return searchLogin(this, userKey);
  }

  mentions(cookieId: string, text: string): boolean {
    return this.profiles.bytesOf(cookieId)?.includes(text) === true;
  }

  consentOf(cookieId: string): ConsentTimes | undefined {
    return this.consents.size > 0 ? this.consents.get(this.register.keyOf(cookieId)) : undefined;
  }

  pairsOf(cookieId: string): Pair[] {
    return this.linker.pairsOf(cookieId);
  }

  verdict(cookieId: string, otherCookieId: string): Verdict {
    return this.linker.verdict(cookieId, otherCookieId);
  }

  lastCandidates(cookieId: string): Candidate[] | undefined {
    return this.waiting.has(cookieId) ? undefined : this.shortlists.get(cookieId)?.candidates;
  }

  async candidates(cookieId: string, count: number): Promise<Candidate[]> {
    return nearest(await this.index(), cookieId, count);
  }

  async explain(cookieId: string, otherCookieId: string): Promise<Explanation | undefined> {
    return (await this.index()).explain(cookieId, otherCookieId);
  }

  async foresee(profile: Profile, minProbability?: number): Promise<Pair[]> {
    const shortlist = (await this.index()).preview(profile);
    return this.linker.foresee(shortlist, minProbability);
  }

  private take(outcome: Outcome, arrivedAt: number): AddOutcome {
    if (outcome.kind === 'refused' || outcome.kind === 'set_aside') return outcome;
    const { cookieId, content, refusesConsent } = deliveryOf(outcome);
    if (refusesConsent) this.apply({ kind: 'forget', cookieId, reason: 'consent', at: arrivedAt });
    if (this.register.isErased(cookieId) || !this.admits(cookieId, content, arrivedAt))
      return { kind: 'erased' };
    const stored = Object.assign(this.profiles.open(cookieId, arrivedAt), { arrivedAt });
    const [applied] = applyToProfile(stored.profile, [content], repeatsAmong(stored.eventIds));
    if (applied === 'duplicate') return { ...outcome, repeated: true };
    this.waiting.add(cookieId);
    return outcome;
  }

  private admits(cookieId: string, content: Content, arrivedAt: number): boolean {
    const times = this.consentOf(cookieId) ?? (statesConsent(content) ? noConsentTimes() : undefined);
    if (times === undefined) return true;
    const admission = admit(times, content);
    this.consents.set(this.register.keyOf(cookieId), { ...times, arrivedAt });
    if (admission === 'erase') this.withdraw(cookieId);
    return admission === 'admit';
  }

  private keep(shortlist: Shortlist): void {
    this.shortlists.set(shortlist.cookieId, shortlist);
    this.waiting.delete(shortlist.cookieId);
    if (this.decider) this.news.scored.push(shortlist.cookieId);
  }

  /** A cookie that has come back since keeps its new scores, which are of no more events than it has now. */
  private dropRemovedCandidates(): void {
    const { removed } = this.news;
    if (removed.size === 0) return;
    const stays = ({ cookieId, events }: Candidate): boolean =>
      !removed.has(cookieId) || this.shortlists.get(cookieId)?.events === events;
    for (const [cookieId, shortlist] of this.shortlists) {
      if (shortlist.candidates.every(stays)) continue;
      this.shortlists.set(cookieId, { ...shortlist, candidates: shortlist.candidates.filter(stays) });
      this.news.scored.push(cookieId);
    }
  }

  private scoreWaiting(): void {
    const { pool } = this.profiles;
    const cookieIds = [...this.waiting].filter((cookieId) => pool.has(cookieId));
    this.waiting.clear();
    if (cookieIds.length === 0) return;
    if (this.scorer === undefined) throw new Error('cookies are waiting, and the engine has no index');
    for (const cookieId of cookieIds) this.scorer.upsert(pool.get(cookieId) as Profile);
    for (const shortlist of this.scorer.shortlist(cookieIds)) this.keep(shortlist);
  }
}

function noNews(): { scored: string[]; removed: Set<string>; erased: string[]; rulings: RulingChange[] } {
  return { scored: [], removed: new Set(), erased: [], rulings: [] };
}

/** A cookie's best candidates, hopeful or not. */
export function nearest(scorer: Scorer, cookieId: string, count: number): Candidate[] {
  return scorer.shortlist([cookieId], count)[0]?.candidates.slice(0, count) ?? [];
}
