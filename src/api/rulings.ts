import { TripstitchError } from '../support/errors.js';
import type { Ruling } from '../linking/ruling.js';
import type { PairAnswer, RuledAnswer, RulingsAnswer } from './answers.js';
import { newEntry } from '../engine/audit.js';
import { newestFirst, type Page } from './audit.js';
import type { Directory } from '../engine/directory.js';
import { type Override, overridesOf } from '../engine/overrides.js';
import { describePair, explainPair } from './explain.js';
import { markOf, marksOf } from './marks.js';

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

const OVERRIDES_NAMED = 5;

function conflict(overrides: readonly Override[]): TripstitchError {
  const named = overrides.slice(0, OVERRIDES_NAMED).map(({ cookieId, otherCookieId, basis }) => {
    const why = basis === 'login' ? 'have one login' : 'were confirmed as one person';
    return `${JSON.stringify(cookieId)} and ${JSON.stringify(otherCookieId)}, which ${why}`;
  });
  const more = overrides.length > named.length ? `; and ${overrides.length - named.length} more` : '';
  const message = `this would also part ${named.join('; ')}${more}. Nothing was recorded: give force (--force) to do so`;
  return new TripstitchError('TRIPSTITCH_RULING_CONFLICT', message);
}

/** Records a ruling, and returns the pair as it then stands. An impossible link would be a false label. */
export async function rule(
  directory: Directory,
  { force, ...ruling }: Ruling & { force?: boolean },
  by: string,
): Promise<RuledAnswer> {
  const { kind, cookieId, otherCookieId } = ruling;
  const before = await explainPair(directory, cookieId, otherCookieId);
  const why = kind === 'link' ? await obstacle(directory, before) : undefined;
  if (why) throw new TripstitchError('TRIPSTITCH_LINK_REFUSED', `these cookies cannot be linked. ${why}`);
  const overrides = await overridesOf(directory, ruling);
  if (overrides.length > 0 && !force) throw conflict(overrides);
  const entry = newEntry({ action: kind, by, subject: 'pair' }, [cookieId, otherCookieId]);
  await directory.rule({ ...ruling, by, at: entry.at }, entry);
  return { ...(await describePair(directory, cookieId, otherCookieId)), replaced: before.ruling, overrides };
}

/** Leaves a pair to the model again. Its cookies need not be held, as a ruling outlives their expiry. */
export async function undo(
  directory: Directory,
  { cookieId, otherCookieId }: Omit<Ruling, 'kind'>,
  by: string,
): Promise<RuledAnswer> {
  const replaced = marksOf(directory, cookieId).get(otherCookieId);
  if (!replaced) throw new TripstitchError('TRIPSTITCH_NOT_FOUND', 'there is no ruling on this pair to undo');
  const entry = newEntry({ action: 'undo', by, subject: 'pair' }, [cookieId, otherCookieId]);
  await directory.rule({ kind: 'undo', cookieId, otherCookieId }, entry);
  return { ...(await describePair(directory, cookieId, otherCookieId)), replaced };
}

export function listRulings(
  directory: Directory,
  { cookieId, ...page }: Page & { cookieId?: string },
): RulingsAnswer {
  const rulings = directory.rulings(cookieId);
  return {
    total: rulings.length,
    rulings: newestFirst(rulings, page).map((ruling) => ({
      cookieId: ruling.cookieId,
      otherCookieId: ruling.otherCookieId,
      ...markOf(ruling),
    })),
  };
}
