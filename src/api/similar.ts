import { profileVector } from '../scoring/vector.js';
import { activityOf, destinationsOf } from './activity.js';
import type { SimilarAnswer } from './answers.js';
import type { Directory } from '../engine/directory.js';
import { profilesOf, type Subject, travellerIdOf } from './lookup.js';

export const MOST_SIMILAR = 50;
const CANDIDATES_PER_COOKIE = 100;
const MOST_COMPARED = 200;

/**
 * The travellers whose vectors are nearest. Only those who own a candidate of one of this traveller's
 * cookies are compared, so the cost does not grow with the pool.
 */
export async function similarTravellers(
  directory: Directory,
  subject: Subject,
  limit: number,
): Promise<SimilarAnswer> {
  const travellerId = await travellerIdOf(directory, subject);
  const own = await profilesOf(directory, { travellerId });
  const vector = profileVector(own);

  const candidates = [];
  for (const { cookieId } of own)
    candidates.push(...(await directory.candidates(cookieId, CANDIDATES_PER_COOKIE)));
  const others = new Set<string>();
  for (const { cookieId } of candidates.sort((a, b) => b.score - a.score)) {
    const other = directory.membership(cookieId)?.travellerId;
    if (other !== undefined && other !== travellerId && others.add(other).size === MOST_COMPARED) break;
  }

  const similar: SimilarAnswer['similar'] = [];
  for (const other of others) {
    const profiles = await directory.profiles(directory.members(other));
    if (profiles.length === 0) continue;
    similar.push({
      travellerId: other,
      similarity: profileVector(profiles).reduce((sum, value, at) => sum + value * vector[at], 0),
      cookies: profiles.length,
      destinations: destinationsOf(activityOf(profiles)).slice(0, 3),
    });
  }
  return { travellerId, similar: similar.sort((a, b) => b.similarity - a.similarity).slice(0, limit) };
}
