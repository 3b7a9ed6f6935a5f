import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { Pair } from '../linking/decisions.js';
import type { QueueAnswer } from './answers.js';
import type { Directory } from '../engine/directory.js';

const LINKS_BETWEEN_PAUSES = 10_000;

interface Doubt {
  weakest: Pair;
  /** How many of the traveller's pairs are expected to be wrong. */
  atStake: number;
}

/** Of equally probable pairs, one that was scored has evidence to look at. The ids make the order total. */
function isWeaker(pair: Pair, other: Pair): boolean {
  const order =
    pair.probability - other.probability ||
    Number(other.source === 'model') - Number(pair.source === 'model') ||
    pair.cookieId.localeCompare(other.cookieId) ||
    pair.matchedCookieId.localeCompare(other.matchedCookieId);
  return order < 0;
}

/**
 * The links most worth a look. A traveller has one at most, because a ruling on it decides others too. Those with
 * the most pairs at stake come first, so a link ranks high by being uncertain or by joining large groups.
 */
export async function reviewQueue(directory: Directory, limit: number): Promise<QueueAnswer> {
  const doubts = new Map<string, Doubt>();
  let seen = 0;
  for (const { travellerId, ...pair } of directory.links()) {
    if (++seen % LINKS_BETWEEN_PAUSES === 0) await yieldToOthers();
    if (pair.probability === 1) continue;
    const doubt = doubts.get(travellerId) ?? { weakest: pair, atStake: 0 };
    doubt.atStake += 1 - pair.probability;
    if (isWeaker(pair, doubt.weakest)) doubt.weakest = pair;
    doubts.set(travellerId, doubt);
  }
  const links: QueueAnswer['links'] = [];
  const ranked = [...doubts].sort((a, b) => b[1].atStake - a[1].atStake);
  for (const [travellerId, { weakest, atStake }] of ranked.slice(0, limit)) {
    const { cookieId, matchedCookieId: otherCookieId, probability, basis } = weakest;
    const cookies = directory.members(travellerId).length;
    links.push({ cookieId, otherCookieId, probability, basis, travellerId, cookies, atStake });
  }
  return { total: doubts.size, links };
}
