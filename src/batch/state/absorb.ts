// Adds a run's files to a state.
import { stat } from 'node:fs/promises';
import { hashUserId, isHashedUserId } from '../../input/events/user-key.js';
import { fingerprint, listFiles } from '../../input/files/inputs.js';
import { decodeStoredProfile, encodeStoredProfile, type StoredProfile } from '../../profiles/codec.js';
import { addLogin, capProfile, emptyProfile, mergeProfile } from '../../profiles/profile.js';
import type { InputSettings } from '../../settings/groups/input.js';
import { counted } from '../../support/wording.js';
import type { ConsentFindings } from '../consents.js';
import { type Earlier, type ProfileFiles, type ReadProfiles, readProfiles } from '../read-profiles.js';
import type { State } from './state.js';

export interface Absorbed extends Pick<ReadProfiles, 'events' | 'warnings'> {
  /** The cookies that have new events or a new login. */
  changed: Set<string>;
}

/** The files that the state has not read, which it then counts as read. */
async function claimFiles(state: State, paths: string[], warnings: string[]): Promise<string[]> {
  const unread: string[] = [];
  for (const path of paths) {
    if (path !== '-' && (await stat(path)).isFile()) {
      const mark = await fingerprint(path);
      if (state.files.has(mark)) continue;
      state.files.add(mark);
    } else
      warnings.push(
        'a pipe cannot be recognised again: if it is repeated, its events without an eventId count twice',
      );
    unread.push(path);
  }
  if (unread.length < paths.length)
    warnings.push(
      `left out ${counted(paths.length - unread.length, 'file')} that the state has read already`,
    );
  return unread;
}

function storedOf(state: State, cookieId: string): StoredProfile | undefined {
  const held = state.cookies.get(cookieId);
  return held && decodeStoredProfile(held.profile);
}

function earlierOf(state: State, paths: string[]): Earlier {
  return {
    paths,
    knows: (cookieId) => state.cookies.has(cookieId) || state.isBarred(cookieId),
    eventIdsOf: (cookieId) => storedOf(state, cookieId)?.eventIds,
    consentOf: state.consents.size > 0 ? (cookieId) => state.consents.get(state.keyOf(cookieId)) : undefined,
  };
}

function keepConsent(state: State, parts: ConsentFindings[], now: number): void {
  state.forget(new Set(parts.flatMap(({ final }) => [...final])));
  for (const [cookieId, times] of parts.flatMap((part) => [...part.times])) {
    const key = state.keyOf(cookieId);
    if (state.barred.has(key)) continue;
    const { refusedAt, grantedAt } = state.consents.get(key) ?? times;
    state.consents.set(key, {
      refusedAt: Math.max(refusedAt, times.refusedAt),
      grantedAt: Math.max(grantedAt, times.grantedAt),
      arrivedAt: now,
    });
  }
}

/**
 * Labels of an earlier run may have given a user id as it is, before any event showed that the source hashes it.
 * Returns the cookies that have such a login, with its hash. Were both kept, one person would pass for two.
 */
function unhashedLogins(
  state: State,
  arrived: Set<string>,
  secret: string | undefined,
): [string, string, string][] {
  if (![...arrived].some(isHashedUserId)) return [];
  return state.shortlists().flatMap(({ cookieId, login }): [string, string, string][] => {
    if (login === undefined || isHashedUserId(login)) return [];
    const hash = hashUserId(login, secret);
    return arrived.has(hash) ? [[cookieId, login, hash]] : [];
  });
}

export async function absorb(
  state: State,
  files: ProfileFiles,
  settings: InputSettings,
  now: number,
  onProgress?: (events: number) => void,
): Promise<Absorbed> {
  state.requireSecret(settings.userKeySecret);
  const warnings: string[] = [];
  const paths = await claimFiles(state, await listFiles(files.events, files.labels), warnings);
  const read = await readProfiles(files, settings, onProgress, earlierOf(state, paths));
  state.erase(read.erased);
  keepConsent(state, read.consents, now);

  const changed = new Set<string>();
  const open = (cookieId: string): StoredProfile =>
    storedOf(state, cookieId) ?? {
      profile: emptyProfile(cookieId),
      createdAt: now,
      arrivedAt: now,
      offsets: new Map(),
      eventIds: [],
    };
  const keep = (stored: StoredProfile): void => {
    const { cookieId, events } = stored.profile;
    capProfile(stored.profile);
    state.cookies.set(cookieId, {
      ...state.cookies.get(cookieId),
      profile: encodeStoredProfile(stored),
      events,
    });
    if (events > 0) changed.add(cookieId);
  };
  const logins = new Set(read.loginsWithoutEvents.map(({ userKey }) => userKey));
  let barred = 0;
  for (const profile of read.profiles) {
    if (state.isBarred(profile.cookieId)) {
      barred++;
      continue;
    }
    const stored = open(profile.cookieId);
    mergeProfile(stored.profile, profile);
    for (const login of profile.bags.login?.keys() ?? []) logins.add(login);
    keep({ ...stored, arrivedAt: now, eventIds: read.repeats.idsOf(profile.cookieId) ?? stored.eventIds });
  }
  for (const { cookieId, userKey } of read.loginsWithoutEvents) {
    if (state.cookies.get(cookieId)?.shortlist?.login === userKey || state.isBarred(cookieId)) continue;
    const stored = open(cookieId);
    if (stored.profile.bags.login?.has(userKey)) continue;
    addLogin(stored.profile, userKey);
    keep(stored);
  }
  for (const [cookieId, login, hash] of unhashedLogins(state, logins, settings.userKeySecret)) {
    const stored = open(cookieId);
    stored.profile.bags.login?.delete(login);
    addLogin(stored.profile, hash);
    keep(stored);
  }
  if (barred > 0) warnings.push(`left out ${counted(barred, 'cookie')}: erased for good in an earlier run`);
  return { changed, events: read.events, warnings: [...warnings, ...read.warnings] };
}
