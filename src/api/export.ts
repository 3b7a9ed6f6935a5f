import { BAG_NAMES } from '../profiles/bags.js';
import { HOUR_MS, type Profile } from '../profiles/profile.js';
import { DAY_MS } from '../profiles/trip.js';
import { activityOf, tally } from './activity.js';
import type { ExportAnswer, Tally } from './answers.js';
import { newEntry } from '../engine/audit.js';
import { receiptOf } from './audit.js';
import type { Directory } from '../engine/directory.js';
import { matchesOf, rulingsOf } from './lookup.js';
import { marked } from './marks.js';
import { type PersonRequest, reachHeld } from './reach.js';

const CANDIDATES = 50;

function countsOf({ bags }: Profile): Record<string, Tally> {
  const counts: Record<string, Tally> = {};
  for (const name of BAG_NAMES) {
    if (name !== 'trip' && name !== 'tripTime' && bags[name]?.size) counts[name] = tally(bags[name]);
  }
  for (const hour of counts.hour ?? []) hour.value = new Date(Number(hour.value) * HOUR_MS).toISOString();
  for (const seen of [...(counts.sighting ?? []), ...(counts.page ?? [])]) {
    const day = new Date((Number(seen.value) >>> 16) * DAY_MS).toISOString().slice(0, 10);
    seen.value = `${day} ${Number(seen.value) & 0xffff}`;
  }
  return counts;
}

/** All that is held on the cookies that a request reaches. Nothing is given out until the export is on record. */
export async function exportSubject(
  directory: Directory,
  request: PersonRequest,
  by: string,
): Promise<ExportAnswer> {
  const { subject, profiles, ...reached } = await reachHeld(directory, request);
  const cookies: ExportAnswer['cookies'] = [];
  if (request.dryRun) return { format: 1, ...reached, cookies };
  for (const profile of profiles) {
    const { cookieId } = profile;
    const { events, firstSeen, lastSeen, trips } = activityOf([profile]);
    const counts = countsOf(profile);
    // An export by login is handed to its person, so it has no login and no stranger who is merely alike.
    if (subject === 'login') delete counts.login;
    const candidates = subject === 'login' ? [] : await directory.candidates(cookieId, CANDIDATES);
    cookies.push({
      cookieId,
      travellerId: directory.membership(cookieId)?.travellerId,
      events,
      firstSeen,
      lastSeen,
      trips,
      counts,
      matches: matchesOf(directory, cookieId, request.minProbability),
      candidates: marked(directory, cookieId, candidates),
      corrections: rulingsOf(directory, cookieId),
    });
  }
  const entry = newEntry({ action: 'export', by, subject }, reached.cookieIds);
  await directory.record(entry);
  return { format: 1, ...reached, cookies, receipt: receiptOf(entry) };
}
