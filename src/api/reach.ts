// Which cookies a privacy request reaches. Lookups by login, exports and erasures all ask here.
import type { Profile } from '../profiles/profile.js';
import type { Reach } from './answers.js';
import type { AuditEntry } from '../engine/audit.js';
import type { Directory } from '../engine/directory.js';
import { matchesOf, notFound, type Subject, survivorOf } from './lookup.js';

export interface PersonRequest {
  subject: Subject | { id: string } | { login: string };
  /** Whether to reach the cookies that are only linked to the subject's own. A traveller's id always does. */
  includeLinked?: boolean;
  /** Linked cookies that are less probable than this are left out. */
  minProbability?: number;
  dryRun?: boolean;
}

export interface Reached extends Reach {
  subject: AuditEntry['subject'];
  /** Of the cookies reached, oldest first. */
  profiles: Profile[];
}

function byAge(profiles: Profile[]): Profile[] {
  return profiles.toSorted((a, b) => a.firstSeen - b.firstSeen);
}

function loginsOf({ bags }: Profile): number {
  return bags.login?.size ?? 0;
}

/** A cookie that has expired may still be named by a ruling. One that is erased is known, so a retry succeeds. */
export async function isKnownCookie(directory: Directory, cookieId: string): Promise<boolean> {
  if ((await directory.profiles([cookieId])).length > 0) return true;
  return directory.rulings(cookieId).length > 0 || directory.isErased(cookieId);
}

/** The cookies that are the subject's beyond doubt. Of a traveller, those with a login or else the oldest. */
async function ownCookies(
  directory: Directory,
  subject: PersonRequest['subject'],
): Promise<[Reached['subject'], string[]]> {
  if ('login' in subject) return ['login', [...(await directory.cookiesOfLogin(subject.login))].sort()];
  if ('cookieId' in subject) return ['cookie', [subject.cookieId]];
  if ('id' in subject && (await isKnownCookie(directory, subject.id))) return ['cookie', [subject.id]];
  const travellerId = survivorOf(directory, 'id' in subject ? subject.id : subject.travellerId);
  const members = directory.members(travellerId);
  const profiles = byAge(await directory.profiles(members));
  const known = profiles.filter((profile) => loginsOf(profile) > 0);
  const own = (known.length > 0 ? known : profiles.slice(0, 1)).map(({ cookieId }) => cookieId);
  return ['traveller', own.length > 0 ? own : members.slice(0, 1)];
}

/** The other cookies of their travellers, each with its strongest link to one of them. */
function linkedTo(directory: Directory, own: string[], included: boolean): Reach['linked'] {
  const matches = [];
  for (const cookieId of own) matches.push(...matchesOf(directory, cookieId));
  const linked = new Map<string, Reach['linked'][number]>();
  // Of two equal links, the one that only follows from the other says less.
  const isImplied = ({ source }: { source: string }): number => Number(source === 'traveller');
  for (const match of matches.sort((a, b) => b.probability - a.probability || isImplied(a) - isImplied(b)))
    if (!linked.has(match.cookieId)) linked.set(match.cookieId, { ...match, included });
  for (const cookieId of own) linked.delete(cookieId);
  return [...linked.values()];
}

/** Throws if the subject matches nothing, unless it is named as a cookie. */
export async function reach(directory: Directory, request: PersonRequest): Promise<Reached> {
  const [subject, own] = await ownCookies(directory, request.subject);
  if (own.length === 0) throw notFound(request.subject);
  const included = subject === 'traveller' || request.includeLinked === true;
  const { minProbability = 0 } = request;
  let linked = linkedTo(directory, own, included).filter(({ probability }) => probability >= minProbability);
  if (subject === 'login') {
    // A cookie that has just shown another login may not have been parted from these yet.
    const others = await directory.profiles(linked.map(({ cookieId }) => cookieId));
    const strangers = new Set(others.filter((other) => loginsOf(other) > 0).map(({ cookieId }) => cookieId));
    linked = linked.filter(({ cookieId }) => !strangers.has(cookieId));
  }
  const cookieIds = included ? [...own, ...linked.map(({ cookieId }) => cookieId)].sort() : own;
  const profiles = byAge(await directory.profiles(cookieIds));
  const sharedDevices = profiles.filter((profile) => loginsOf(profile) > 1).map(({ cookieId }) => cookieId);
  return { subject, cookieIds, linked, sharedDevices, profiles };
}

/** Like `reach`, but a cookie of which nothing is held is unknown too. */
export async function reachHeld(directory: Directory, request: PersonRequest): Promise<Reached> {
  const reached = await reach(directory, request);
  if (reached.profiles.length === 0) throw notFound(request.subject);
  return reached;
}
