import { TripstitchError } from '../support/errors.js';
import { loginOf } from '../profiles/profile.js';
import { activityOf } from './activity.js';
import type { ForgetAnswer, PersonAnswer } from './answers.js';
import { newEntry } from '../engine/audit.js';
import { receiptOf } from './audit.js';
import type { Directory } from '../engine/directory.js';
import { isKnownCookie, type PersonRequest, reach, reachHeld } from './reach.js';

export async function lookUpPerson(directory: Directory, request: PersonRequest): Promise<PersonAnswer> {
  const { subject: _, profiles, ...reached } = await reachHeld(directory, request);
  const travellerIds = new Set<string>();
  for (const cookieId of reached.cookieIds) {
    const membership = directory.membership(cookieId);
    if (membership) travellerIds.add(membership.travellerId);
  }
  return { ...reached, travellerIds: [...travellerIds], ...activityOf(profiles) };
}

/** The id of a barred cookie is kept for ever, so a login must not pass for one. */
async function refuseLogin(directory: Directory, cookieId: string): Promise<void> {
  if (await isKnownCookie(directory, cookieId)) return;
  if ((await directory.cookiesOfLogin(cookieId)).length === 0) return;
  const message = "that is a login, not a cookie's id, so nothing was erased: give it as login (--login)";
  throw new TripstitchError('TRIPSTITCH_BAD_REQUEST', message);
}

export async function forget(
  directory: Directory,
  request: PersonRequest,
  by: string,
): Promise<ForgetAnswer> {
  if ('cookieId' in request.subject) await refuseLogin(directory, request.subject.cookieId);
  // Even if no cookie has shown it, a dead letter may hold it.
  if ('login' in request.subject && !request.dryRun) await directory.forgetLogins([request.subject.login]);
  const { subject, profiles, ...reached } = await reach(directory, request);
  const answer = { ...reached, held: profiles.length };
  if (request.dryRun) return answer;
  if (subject === 'traveller' || (subject === 'cookie' && request.includeLinked))
    await directory.forgetLogins([...new Set(profiles.flatMap((profile) => loginOf(profile) ?? []))]);
  const entry = newEntry({ action: 'forget', by, subject }, reached.cookieIds);
  await directory.forget(reached.cookieIds, entry);
  return { ...answer, receipt: receiptOf(entry) };
}
