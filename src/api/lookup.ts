import { TripstitchError } from '../support/errors.js';
import { matchesAmong } from '../engine/matches.js';
import type { BagName } from '../profiles/bags.js';
import type { Profile } from '../profiles/profile.js';
import { ACTIVITY_BAGS, activityOf } from './activity.js';
import type { CookieAnswer, RulingMark, SearchAnswer, TravellerAnswer } from './answers.js';
import type { Directory } from '../engine/directory.js';
import { marked, marksOf, withMarks } from './marks.js';

/** One cookie, or one traveller. */
export type Subject = { cookieId: string } | { travellerId: string };

export const CANDIDATES_SHOWN = 5;
const NO_BAGS: ReadonlySet<BagName> = new Set();

/** A login is never quoted, and nor is an id of no stated kind, which may be a login given by mistake. */
function absenceOf(subject: Subject | { id: string } | { login: string }): string {
  if ('cookieId' in subject) return `nothing is held on the cookie ${JSON.stringify(subject.cookieId)}`;
  if ('travellerId' in subject) return `there is no traveller ${JSON.stringify(subject.travellerId)}`;
  if ('id' in subject) return 'no cookie or traveller has the id that was given: for a login, use --login';
  return 'no cookie has that login. Logins are case-sensitive, and are found only under the user-key secret that they were stored with';
}

export function notFound(subject: Parameters<typeof absenceOf>[0]): TripstitchError {
  return new TripstitchError('TRIPSTITCH_NOT_FOUND', absenceOf(subject));
}

/** The cookie through which an id that was merged away leads on. Undefined for an id that is in use. */
function heirOf(directory: Directory, travellerId: string): string | undefined {
  if (directory.members(travellerId).length > 0) return undefined;
  for (const cookieId of directory.heirsOf(travellerId)) if (directory.membership(cookieId)) return cookieId;
  return undefined;
}

/** The id itself or, if it was merged away, that of the traveller which it joined. */
export function survivorOf(directory: Directory, travellerId: string): string {
  const heir = heirOf(directory, travellerId);
  return (heir === undefined ? undefined : directory.membership(heir))?.travellerId ?? travellerId;
}

/** The subject's profiles, oldest first. Throws if there are none. */
export async function profilesOf(
  directory: Directory,
  subject: Subject,
  wanted?: ReadonlySet<BagName>,
): Promise<Profile[]> {
  const cookieIds = 'cookieId' in subject ? [subject.cookieId] : directory.members(subject.travellerId);
  const profiles = await directory.profiles(cookieIds, wanted);
  if (profiles.length === 0) throw notFound(subject);
  return profiles.toSorted((a, b) => a.firstSeen - b.firstSeen);
}

export async function travellerIdOf(directory: Directory, subject: Subject): Promise<string> {
  if ('travellerId' in subject) return survivorOf(directory, subject.travellerId);
  const membership = directory.membership(subject.cookieId);
  if (membership !== undefined) return membership.travellerId;
  await profilesOf(directory, subject);
  const message = `the cookie ${JSON.stringify(subject.cookieId)} has no traveller yet: it waits to be matched`;
  throw new TripstitchError('TRIPSTITCH_NOT_FOUND', message);
}

export function matchesOf(
  directory: Directory,
  cookieId: string,
  minProbability?: number,
): CookieAnswer['matches'] {
  return marked(directory, cookieId, matchesAmong(directory.pairsOf(cookieId), cookieId, minProbability));
}

function listed(marks: ReadonlyMap<string, RulingMark>): CookieAnswer['rulings'] {
  return [...marks].map(([cookieId, mark]) => ({ cookieId, ...mark }));
}

export function rulingsOf(directory: Directory, cookieId: string): CookieAnswer['rulings'] {
  return listed(marksOf(directory, cookieId));
}

/** Scoring takes several times as long as all the rest of a lookup, so it is done only if the last left too few. */
async function nearestUnlinked(
  directory: Directory,
  cookieId: string,
  matches: readonly { cookieId: string }[],
  count: number,
): Promise<CookieAnswer['candidates']> {
  const isUnlinked = (one: { cookieId: string }): boolean =>
    !matches.some((match) => match.cookieId === one.cookieId);
  let unlinked = directory.lastCandidates(cookieId)?.filter(isUnlinked) ?? [];
  if (unlinked.length < count)
    unlinked = (await directory.candidates(cookieId, matches.length + count)).filter(isUnlinked);
  return unlinked.slice(0, count);
}

export async function lookUpCookie(
  directory: Directory,
  cookieId: string,
  minProbability: number = 0,
  candidates: number = CANDIDATES_SHOWN,
): Promise<CookieAnswer> {
  const profiles = await profilesOf(directory, { cookieId }, ACTIVITY_BAGS);
  const matches = matchesAmong(directory.pairsOf(cookieId), cookieId);
  const membership = directory.membership(cookieId);
  const marks = marksOf(directory, cookieId);
  const activity = activityOf(profiles);
  const unlinked = candidates > 0 ? await nearestUnlinked(directory, cookieId, matches, candidates) : [];
  return Object.assign(activity, {
    cookieId,
    travellerId: membership?.travellerId,
    matches: withMarks(
      matches.filter(({ probability }) => probability >= minProbability),
      marks,
    ),
    candidates: withMarks(unlinked, marks),
    rulings: listed(marks),
  });
}

/** `minProbability` is counted from the cookie that was named or, for a traveller's id, from the oldest that had it. */
export async function lookUpTraveller(
  directory: Directory,
  subject: Subject,
  minProbability?: number,
): Promise<TravellerAnswer> {
  const travellerId = await travellerIdOf(directory, subject);
  let profiles = await profilesOf(directory, { travellerId }, ACTIVITY_BAGS);
  if (minProbability) {
    const named = 'cookieId' in subject ? subject.cookieId : heirOf(directory, subject.travellerId);
    const anchor = named ?? profiles[0].cookieId;
    const matches = matchesOf(directory, anchor, minProbability);
    const kept = new Set([anchor, ...matches.map(({ cookieId }) => cookieId)]);
    profiles = profiles.filter(({ cookieId }) => kept.has(cookieId));
  }
  return Object.assign(activityOf(profiles), {
    travellerId,
    cookieIds: profiles.map(({ cookieId }) => cookieId),
  });
}

/** For an id of either kind. A cookie's id comes first. */
export async function search(
  directory: Directory,
  id: string,
  minProbability?: number,
): Promise<SearchAnswer> {
  const isHeld = async (cookieIds: readonly string[]): Promise<boolean> =>
    (await directory.profiles(cookieIds, NO_BAGS)).length > 0;
  const cookie = (await isHeld([id])) ? await lookUpCookie(directory, id, minProbability) : undefined;
  const travellerId = cookie ? directory.membership(id)?.travellerId : survivorOf(directory, id);
  if (travellerId === undefined || !(await isHeld(directory.members(travellerId)))) return { cookie };
  return {
    cookie,
    traveller: await lookUpTraveller(
      directory,
      cookie ? { cookieId: id } : { travellerId: id },
      minProbability,
    ),
  };
}
