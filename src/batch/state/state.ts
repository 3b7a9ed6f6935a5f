import { randomBytes } from 'node:crypto';
import { type AuditEntry, withoutErased } from '../../engine/audit.js';
import { TripstitchError } from '../../support/errors.js';
import { keyedHash } from '../../input/events/user-key.js';
import { Rulings } from '../../linking/clustering/rulings.js';
import { travellerIdsFrom } from '../../linking/clustering/travellers.js';
import type { Changes, Membership } from '../../linking/decisions.js';
import { Linker } from '../../linking/linker.js';
import type { Shortlist } from '../../scoring/scorer.js';
import type { Model } from '../../training/model.js';
import type { ConsentTimes } from '../../profiles/consent.js';
import { PackedProfiles } from '../../profiles/packed.js';
import type { LinkingSettings } from '../../settings/groups/linking.js';
import type { Linked } from '../match-all.js';

/** All that a state holds on one cookie. */
export interface HeldCookie {
  /** An encoded `StoredProfile`. */
  profile: Buffer;
  /** With none, the cookie is known only by an identify call, and is not in the pool. */
  events: number;
  shortlist?: Shortlist;
  traveller?: Omit<Membership, 'cookieId'>;
  /** The id that its traveller had before its latest merge. */
  mergedFrom?: string;
  /** Its traveller id in the last results. */
  reported?: string;
}

/** What the state was like when all its cookies were last scored. */
export interface Fit {
  cookies: number;
  labelled: number;
  /** How many cookies have come since. */
  added: number;
  /** The training settings, as JSON. */
  training: string;
}

/** What `match --state` carries from one run to the next. */
export class State {
  readonly cookies = new Map<string, HeldCookie>();
  readonly rulings = new Rulings();
  audit: AuditEntry[] = [];
  /** The fingerprints of the files that have been read. */
  files = new Set<string>();
  /** The cookies that are erased for good, by `keyOf`. */
  barred = new Set<string>();
  /** By `keyOf`, each with when the cookie's latest record was read. */
  consents = new Map<string, ConsentTimes & { arrivedAt: number }>();
  model?: Model;
  fit?: Fit;
  /** Those of the last run. Rulings and erasures link by them too. */
  linking?: LinkingSettings;
  secretCheck?: string;

  constructor(readonly salt: string = randomBytes(16).toString('hex')) {}

  /** Recognises a cookie without holding its id. */
  keyOf(cookieId: string): string {
    return keyedHash(cookieId, this.salt);
  }

  isBarred(cookieId: string): boolean {
    return this.barred.size > 0 && this.barred.has(this.keyOf(cookieId));
  }

  /** Under another secret, one person's logins would pass for two people's. */
  requireSecret(secret: string | undefined): void {
    const check = keyedHash(this.salt, secret);
    if ((this.secretCheck ??= check) === check) return;
    const message =
      'the state was made with another user-key secret: give the same TRIPSTITCH_USER_KEY_SECRET as then';
    throw new TripstitchError('TRIPSTITCH_SETTINGS', message);
  }

  /** The pool. */
  profiles(): PackedProfiles {
    const profiles = new PackedProfiles();
    for (const [cookieId, { profile, events }] of this.cookies)
      if (events > 0)
        profiles.add({ cookieIds: [cookieId], ends: Uint32Array.of(profile.length), bytes: profile });
    return profiles;
  }

  shortlists(): Shortlist[] {
    return [...this.cookies.values()].flatMap(({ shortlist }) => shortlist ?? []);
  }

  /** Drops cookies and their scores. They may come back, and their rulings then hold again. */
  remove(cookieIds: ReadonlySet<string>): void {
    if ([...cookieIds].filter((cookieId) => this.cookies.delete(cookieId)).length === 0) return;
    for (const shortlist of this.shortlists())
      shortlist.candidates = shortlist.candidates.filter(({ cookieId }) => !cookieIds.has(cookieId));
  }

  /** Drops cookies and all that names them or stems from them, which includes traveller ids. */
  erase(cookieIds: ReadonlySet<string>): void {
    if (cookieIds.size === 0) return;
    this.remove(cookieIds);
    for (const cookieId of cookieIds) this.rulings.erase(cookieId);
    this.audit = this.audit.map((entry) => withoutErased(entry, (cookieId) => cookieIds.has(cookieId)));
    const retired = new Set<string | undefined>([...cookieIds].flatMap(travellerIdsFrom));
    for (const held of this.cookies.values()) {
      if (retired.has(held.traveller?.travellerId)) held.traveller = undefined;
      if (retired.has(held.mergedFrom)) held.mergedFrom = undefined;
      if (retired.has(held.reported)) held.reported = undefined;
    }
  }

  /** Erases cookies for good: their later events are dropped. */
  forget(cookieIds: ReadonlySet<string>): void {
    this.erase(cookieIds);
    for (const key of Array.from(cookieIds, (cookieId) => this.keyOf(cookieId))) {
      this.barred.add(key);
      this.consents.delete(key);
    }
  }

  /** Decides all travellers from the shortlists and rulings. They keep the ids that they had. */
  link(): Linked {
    const memberships = (): Membership[] =>
      [...this.cookies].flatMap(([cookieId, { traveller }]) => (traveller ? { cookieId, ...traveller } : []));
    const linker = new Linker(this.model as Model, this.linking as LinkingSettings, {
      pairs: [],
      memberships: memberships(),
    });
    const shortlists = this.shortlists();
    for (const shortlist of shortlists) linker.update(shortlist);
    for (const ruling of this.rulings.list()) linker.rule(ruling);
    const changes = linker.settle();
    this.follow(changes);
    return { linker, shortlists, pairs: changes.matches, memberships: memberships() };
  }

  /** Takes over the traveller ids that a linker has given. */
  follow({ memberships }: Changes): void {
    for (const { cookieId, travellerId, since, change, previousTravellerId } of memberships) {
      const held = this.cookies.get(cookieId) as HeldCookie;
      held.traveller = { travellerId, since };
      held.mergedFrom = change === 'merged' ? previousTravellerId : undefined;
    }
  }
}
