import { TripstitchError } from '../errors.js';
import type { Ruling } from '../matching/ruling.js';
import type { ForgetAnswer, PairAnswer } from './answers.js';
import type { Directory } from './directory.js';
import { explainPair } from './explain.js';
import { notFound, type Subject } from './lookup.js';

/**
 * Why two cookies can never be linked, from what they are by themselves. Their travellers don't count:
 * a ruling may well move a cookie that the model gave to the wrong one.
 */
async function obstacle(directory: Directory, pair: PairAnswer): Promise<string | undefined> {
  if (pair.reason === 'shared_device' || pair.reason === 'crawler') return pair.summary;
  const profiles = await directory.profiles([pair.cookieId, pair.otherCookieId]);
  const logins = new Set(profiles.flatMap(({ bags }) => [...(bags.login?.keys() ?? [])]));
  return logins.size > 1 ? 'They signed in with different logins.' : undefined;
}

/** Records a ruling, and returns the pair as it then stands. An impossible link would be a false label. */
export async function rule(directory: Directory, ruling: Ruling): Promise<PairAnswer> {
  const { kind, cookieId, otherCookieId } = ruling;
  const before = await explainPair(directory, cookieId, otherCookieId);
  const why = kind === 'link' ? await obstacle(directory, before) : undefined;
  if (why) throw new TripstitchError('TRIPSTITCH_LINK_REFUSED', `these cookies cannot be linked. ${why}`);
  await directory.rule(ruling);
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
