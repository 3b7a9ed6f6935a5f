import { FormerIds } from './former-ids.js';
import { resolve, type ResolveAnswer, type Resolver } from './resolve.js';
import { TripstitchError } from '../support/errors.js';
import { Rulings, type SignedRuling } from '../linking/clustering/rulings.js';
import type { Changes, Membership, Pair, Verdict } from '../linking/decisions.js';
import type { Ruling } from '../linking/ruling.js';
import type { Screening } from '../linking/crowds/screen.js';
import { Linker } from '../linking/linker.js';
import { operatingPoint } from '../linking/operating-point.js';
import { createLiveScorer, previewShortlist } from './live-scorer.js';
import type { Model } from '../training/model.js';
import type { Candidate, Explanation, Scorer } from '../scoring/scorer.js';
import { applyToProfile, type Content, deliveryOf, repeatsAmong } from '../profiles/apply.js';
import { admit, type ConsentTimes, noConsentTimes, statesConsent } from '../profiles/consent.js';
import { hasLogin, loginKeys } from '../profiles/logins.js';
import { capProfile, emptyProfile, type Profile } from '../profiles/profile.js';
import type { InputSettings } from '../settings/groups/input.js';
import { type LinkingSettings, linkingSettings } from '../settings/groups/linking.js';
import { loadSettings } from '../settings/load.js';
import type { Outcome } from '../input/sources/outcome.js';
import { createEventReader, type EventReader } from '../input/sources/reader.js';

export type EmbeddedSettings = Partial<InputSettings & LinkingSettings>;

/**
 * What became of a record. `erased` means that its cookie is forgotten, or has withdrawn consent. An event is
 * `repeated`, and is not counted again, if its cookie has had that `eventId` already.
 */
export type AddOutcome = (Outcome & { repeated?: true }) | { kind: 'erased' };

/**
 * The service's matching in one object, with all state in memory. Events, rulings and erasures
 * reach the links at the next `settle()`, which returns what has changed.
 */
export class EmbeddedMatcher {
  readonly model: Model;
  /** The probability from which cookies are linked. */
  readonly threshold: number;
  /** What `resolve` asks of the matcher. */
  readonly resolver: Resolver;
  readonly #scorer: Scorer;
  readonly #linker: Linker;
  readonly #reader: EventReader;
  /** The profile whose last event arrived longest ago is first. */
  readonly #held = new Map<string, { profile: Profile; eventIds: number[]; arrivedAt: number }>();
  readonly #waiting = new Set<Profile>();
  /** The one whose last record arrived longest ago is first. */
  readonly #consents = new Map<string, { times: ConsentTimes; arrivedAt: number }>();
  readonly #forgotten = new Set<string>();
  readonly #rulings = new Rulings();
  readonly #formerIds = new FormerIds();

  private constructor(model: Model, scorer: Scorer, settings: EmbeddedSettings) {
    const linking = loadSettings(linkingSettings, { flags: settings });
    this.model = model;
    this.#scorer = scorer;
    this.#linker = new Linker(model, linking);
    this.threshold = operatingPoint(model, linking).threshold;
    this.#reader = createEventReader(settings);
    this.resolver = {
      read: (record) => this.#reader.peek(record),
      isErased: (cookieId) => this.isForgotten(cookieId),
      consentOf: (cookieId) => this.#consents.get(cookieId)?.times,
      profiles: (cookieIds) => cookieIds.flatMap((cookieId) => this.profile(cookieId) ?? []),
      membership: (cookieId) => this.membership(cookieId),
      pairsOf: (cookieId) => this.pairsOf(cookieId),
      foresee: (profile, least) => this.#linker.foresee(previewShortlist(this.#scorer, profile), least),
    };
  }

  static async create(model: Model, settings: EmbeddedSettings = {}): Promise<EmbeddedMatcher> {
    return new EmbeddedMatcher(model, await createLiveScorer(model), settings);
  }

  /** Cookies held. */
  get size(): number {
    return this.#held.size;
  }

  /** Cookies that the next `settle()` will match. */
  get waiting(): number {
    return this.#waiting.size;
  }

  /** Takes a record of any supported source, as an object, text or bytes. A bad one is reported, not thrown. */
  add(record: unknown, arrivedAt: number = Date.now()): AddOutcome {
    const outcome = this.#reader.read(record);
    if (outcome.kind === 'refused' || outcome.kind === 'set_aside') return outcome;
    const { cookieId, content, refusesConsent } = deliveryOf(outcome);
    if (refusesConsent) this.forget(cookieId);
    if (this.#forgotten.has(cookieId) || !this.#admits(cookieId, content, arrivedAt))
      return { kind: 'erased' };

    const { profile, eventIds } = this.#held.get(cookieId) ?? {
      profile: emptyProfile(cookieId),
      eventIds: [],
    };
    const [applied] = applyToProfile(profile, [content], repeatsAmong(eventIds));
    this.#held.delete(cookieId);
    this.#held.set(cookieId, { profile, eventIds, arrivedAt });
    if (applied === 'duplicate') return { ...outcome, repeated: true };
    this.#waiting.add(profile);
    return outcome;
  }

  #admits(cookieId: string, content: Content, arrivedAt: number): boolean {
    const times =
      this.#consents.get(cookieId)?.times ?? (statesConsent(content) ? noConsentTimes() : undefined);
    if (times === undefined) return true;
    this.#consents.delete(cookieId);
    this.#consents.set(cookieId, { times, arrivedAt });
    const admission = admit(times, content);
    if (admission === 'erase') this.#remove(cookieId);
    return admission === 'admit';
  }

  /** Matches the waiting cookies against the whole pool. */
  settle(): Changes {
    // A cookie that is known only by its login joins the pool with its first event.
    const waiting = [...this.#waiting].filter(({ events }) => events > 0);
    this.#waiting.clear();
    for (const profile of waiting) {
      capProfile(profile);
      this.#scorer.upsert(profile);
    }
    for (const shortlist of this.#scorer.shortlist(waiting.map(({ cookieId }) => cookieId))) {
      this.#linker.update(shortlist);
    }
    const changes = this.#linker.settle();
    for (const change of changes.memberships) this.#formerIds.note(change);
    return changes;
  }

  /** Says whose cookie this is from its latest events, against the pool of the last `settle()`. Nothing is stored. */
  resolve(events: readonly unknown[], options: { minProbability?: number } = {}): Promise<ResolveAnswer> {
    return resolve(this.resolver, { ...options, events });
  }

  /** Records a ruling, which is dated now unless it has a time. Returns the earlier one that it replaces. */
  rule(ruling: SignedRuling): SignedRuling | undefined {
    const { cookieId, otherCookieId } = ruling;
    if (cookieId === otherCookieId || !this.#held.has(cookieId) || !this.#held.has(otherCookieId)) {
      throw new TripstitchError(
        'TRIPSTITCH_NOT_FOUND',
        'a ruling needs two different cookies that are both held',
      );
    }
    const replaced = this.#rulings.get(cookieId, otherCookieId);
    this.#rulings.set({ ...ruling, at: ruling.at ?? Date.now() });
    this.#linker.rule(ruling);
    return replaced;
  }

  /** The released name of `rule`. */
  correct(ruling: Ruling): void {
    this.rule(ruling);
  }

  /** Withdraws the ruling on a pair, if there is one, and returns it. */
  undo(cookieId: string, otherCookieId: string): SignedRuling | undefined {
    const undone = this.#rulings.get(cookieId, otherCookieId);
    this.#rulings.set({ kind: 'undo', cookieId, otherCookieId });
    this.#linker.rule({ kind: 'undo', cookieId, otherCookieId });
    return undone;
  }

  /** Erases a cookie for good, with its rulings and any traveller id made from it. Its later events are dropped. */
  forget(cookieId: string): void {
    this.#forgotten.add(cookieId);
    this.#consents.delete(cookieId);
    this.#rulings.erase(cookieId);
    this.#remove(cookieId);
    this.#linker.erase(cookieId);
  }

  isForgotten(cookieId: string): boolean {
    return this.#forgotten.has(cookieId);
  }

  /** The cookies that have shown a login, which may be a source's user id or a `userKey`. */
  cookiesOfLogin(login: string): string[] {
    const keys = loginKeys(login, this.#reader.settings.userKeySecret);
    return [...this.#held].filter(([, { profile }]) => hasLogin(profile, keys)).map(([cookieId]) => cookieId);
  }

  /** Drops the cookies whose last event arrived before a time. Unlike forgotten ones, they may come back. */
  expire(arrivedBefore: number): void {
    for (const [cookieId, { arrivedAt }] of this.#consents) {
      if (arrivedAt >= arrivedBefore) break;
      this.#consents.delete(cookieId);
    }
    for (const [cookieId, { arrivedAt }] of this.#held) {
      if (arrivedAt >= arrivedBefore) break;
      this.#remove(cookieId);
    }
  }

  #remove(cookieId: string): void {
    const held = this.#held.get(cookieId);
    if (held === undefined) return;
    this.#held.delete(cookieId);
    this.#waiting.delete(held.profile);
    this.#scorer.remove(cookieId);
    this.#formerIds.drop(cookieId);
    this.#linker.remove(cookieId);
  }

  profile(cookieId: string): Profile | undefined {
    return this.#held.get(cookieId)?.profile;
  }

  membership(cookieId: string): Membership | undefined {
    return this.#linker.membership(cookieId);
  }

  members(travellerId: string): readonly string[] {
    return this.#linker.members(travellerId);
  }

  /** The cookies that had a traveller id which was merged away. The first one's `membership` gives the survivor. */
  heirsOf(travellerId: string): readonly string[] {
    return this.#formerIds.heirsOf(travellerId);
  }

  /** How many cookies are in crowds and how many logins are distrusted, as of the last `settle`. */
  get screening(): Screening {
    return this.#linker.screening;
  }

  pairsOf(cookieId: string): readonly Pair[] {
    return this.#linker.pairsOf(cookieId);
  }

  /** Every link, once, with its traveller. */
  links(): Iterable<Pair & { travellerId: string }> {
    return this.#linker.links();
  }

  /** Whether two cookies are linked, and if not, why. */
  verdict(cookieId: string, otherCookieId: string): Verdict {
    return this.#linker.verdict(cookieId, otherCookieId);
  }

  /** The evidence for and against any pair. */
  explain(cookieId: string, otherCookieId: string): Explanation | undefined {
    return this.#scorer.explain(cookieId, otherCookieId);
  }

  /** The cookies most like this one, linked or not, best first. */
  candidates(cookieId: string, count: number): Candidate[] {
    return this.#scorer.shortlist([cookieId], count)[0]?.candidates.slice(0, count) ?? [];
  }

  /** The rulings in force that name a cookie or, without one, all of them. */
  rulings(cookieId?: string): SignedRuling[] {
    return this.#rulings.list(cookieId);
  }

  /** The released form of `rulings`, without authors and times. */
  correctionsOf(cookieId: string): Ruling[] {
    return this.rulings(cookieId).map(({ by: _by, at: _at, ...ruling }) => ruling);
  }
}
