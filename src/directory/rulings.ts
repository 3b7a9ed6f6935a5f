import { TripstitchError } from '../errors.js';
import type { Correction } from '../linking/decisions.js';
import type { ForgetAnswer, PairAnswer } from './answers.js';
import type { Directory } from './directory.js';
import { explainPair } from './explain.js';
import { notFound, type Subject } from './lookup.js';

/** Guards that outrank a reviewer. A link against one is not recorded, since it would become a false label. */
const BINDING: ReadonlySet<PairAnswer['reason']> = new Set([
  'different_logins',
  'shared_device',
  'crawler',
  'size_cap',
]);

/** Records a ruling, and returns the pair as it then stands. */
export async function rule(directory: Directory, correction: Correction): Promise<PairAnswer> {
  const { kind, cookieId, otherCookieId } = correction;
  const before = await explainPair(directory, cookieId, otherCookieId);
  if (kind === 'link' && BINDING.has(before.reason)) {
    throw new TripstitchError('TRIPSTITCH_LINK_REFUSED', `these cookies cannot be linked. ${before.summary}`);
  }
  await directory.correct(correction);
  return explainPair(directory, cookieId, otherCookieId);
}

export async function forget(directory: Directory, subject: Subject): Promise<ForgetAnswer> {
  const cookieIds =
    'cookieId' in subject ? [subject.cookieId] : [...(await directory.members(subject.travellerId))];
  if (cookieIds.length === 0) throw notFound(subject);
  const held = (await directory.profiles(cookieIds)).length;
  await directory.forget(cookieIds);
  return { cookieIds, held };
}
