import { BAG_NAMES } from '../profiles/bags.js';
import { HOUR_MS, type Profile } from '../profiles/profile.js';
import { DAY_MS } from '../profiles/trip.js';
import { activityOf, tally } from './activity.js';
import type { ExportAnswer, Tally } from './answers.js';
import type { Directory } from './directory.js';
import { matchesOf, profilesOf, type Subject } from './lookup.js';

const CANDIDATES = 50;

function countsOf({ bags }: Profile): Record<string, Tally> {
  const counts: Record<string, Tally> = {};
  for (const name of BAG_NAMES) {
    if (name !== 'trip' && bags[name]?.size) counts[name] = tally(bags[name]);
  }
  for (const hour of counts.hour ?? []) hour.value = new Date(Number(hour.value) * HOUR_MS).toISOString();
  for (const seen of [...(counts.sighting ?? []), ...(counts.page ?? [])]) {
    const day = new Date((Number(seen.value) >>> 16) * DAY_MS).toISOString().slice(0, 10);
    seen.value = `${day} ${Number(seen.value) & 0xffff}`;
  }
  return counts;
}

/** All that is held on a cookie or a traveller. */
export async function exportSubject(directory: Directory, subject: Subject): Promise<ExportAnswer> {
  const cookies: ExportAnswer['cookies'] = [];
  for (const profile of await profilesOf(directory, subject)) {
    const { cookieId } = profile;
    const { events, firstSeen, lastSeen, trips } = activityOf([profile]);
    cookies.push({
      cookieId,
      travellerId: (await directory.membership(cookieId))?.travellerId,
      events,
      firstSeen,
      lastSeen,
      trips,
      counts: countsOf(profile),
      matches: await matchesOf(directory, cookieId),
      candidates: [...(await directory.candidates(cookieId, CANDIDATES))],
      corrections: (await directory.rulingsOf(cookieId)).map((ruling) => ({
        kind: ruling.kind,
        cookieId: ruling.cookieId === cookieId ? ruling.otherCookieId : ruling.cookieId,
      })),
    });
  }
  return { format: 1, cookies };
}
