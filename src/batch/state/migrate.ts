// Brings a state of format 1 up to date, in memory. It is stored in the new format when it is next written.
import { isDeepStrictEqual } from 'node:util';
import type { Engine } from '../../engine/engine.js';
import type { Span } from '../../engine/history.js';
import { hashUserId, isHashedUserId } from '../../input/events/user-key.js';
import type { Membership } from '../../linking/decisions.js';
import { hashLogins, LOGIN_BAG } from '../../profiles/logins.js';
import { type LinkingSettings, linkingSettings } from '../../settings/groups/linking.js';
import { trainingSettings } from '../../settings/groups/training.js';
import type { KeptSettings } from '../../settings/kept.js';
import { loadSettings } from '../../settings/load.js';
import type { StoredCookie } from './cookie-file.js';
import type { Index } from './index-file.js';

interface FirstIndex {
  secretCheck: string;
  linking: LinkingSettings;
}

interface FirstCookie {
  events: number;
  traveller?: Omit<Membership, 'cookieId'>;
  mergedFrom?: string;
  /** Its traveller id in the last results. */
  reported?: string;
}

/** `savedAt` is when the state was last written, by which time all its ids had been decided. */
export function migrateIndex(given: Index, savedAt: number): Index {
  const { secretCheck, linking, ...index } = given as Index & FirstIndex;
  const defaults: Record<string, unknown> = loadSettings({ ...linkingSettings, ...trainingSettings }, {});
  const used = Object.entries({ ...(JSON.parse(index.fit?.training ?? '{}') as KeptSettings), ...linking });
  return {
    ...index,
    secretRecord: { salt: index.salt, fingerprint: secretCheck },
    settings: Object.fromEntries(used.filter(([name, value]) => !isDeepStrictEqual(value, defaults[name]))),
    runs: [{ id: '', at: savedAt }],
    hasRawLogins: true,
  };
}

export function migrateCookie(given: StoredCookie, savedAt: number): StoredCookie {
  const { events, traveller, mergedFrom, reported, ...cookie } = given as StoredCookie & FirstCookie;
  const history: Span[] = reported ? [[reported, savedAt]] : [];
  if (traveller && traveller.travellerId !== reported) history.push([traveller.travellerId, savedAt + 1]);
  const change = mergedFrom === undefined ? 'created' : 'merged';
  return {
    ...cookie,
    hasEvents: events > 0,
    membership: traveller && { ...traveller, change, previousTravellerId: mergedFrom, isOld: true },
    history: history.length > 0 ? history : undefined,
  };
}

/** Only a cookie that passed for a shared device has to be scored again. */
export function hashRawLogins(engine: Engine, now: number): void {
  const secret = engine.reader.settings.userKeySecret;
  for (const cookieId of engine.cookieIds()) {
    if ([...(engine.profile(cookieId, LOGIN_BAG)?.bags.login?.keys() ?? [])].every(isHashedUserId)) continue;
    engine.edit(cookieId, now, ({ profile }) => hashLogins(profile, secret));
    const shortlist = engine.shortlists.get(cookieId);
    if (shortlist?.login === undefined) continue;
    shortlist.login = hashUserId(shortlist.login, secret);
    engine.waiting.delete(cookieId);
  }
}
