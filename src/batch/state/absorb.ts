// Adds a run's files to a state.
import { createHash, randomUUID } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Engine } from '../../engine/engine.js';
import { fingerprint, listFiles } from '../../input/files/inputs.js';
import { partitionOf } from '../../input/files/lakes.js';
import type { Places } from '../../input/files/places.js';
import { decodeStoredProfile } from '../../profiles/codec.js';
import { addLogin, mergeProfile } from '../../profiles/profile.js';
import type { ThreadSettings } from '../../settings/groups/batch.js';
import type { Headway } from '../../support/headway.js';
import { counted } from '../../support/wording.js';
import type { ConsentFindings } from '../consents.js';
import { type Earlier, type ProfileFiles, type ReadProfiles, readProfiles } from '../read-profiles.js';
import type { State } from './state.js';

export interface Absorbed extends Pick<ReadProfiles, 'events' | 'warnings'> {
  /** See `Run`. */
  runId: string;
}

const PIPE =
  'a pipe cannot be recognised again: if it is repeated, its events without an eventId count twice';

/** By path, what the state knows each file by: its contents, with the columns that its folders give. A pipe has none. */
async function marksOf(state: State, paths: string[]): Promise<Map<string, string | undefined>> {
  const marks = new Map<string, string | undefined>();
  for (const path of paths) {
    const mark = path !== '-' && (await stat(path)).isFile() ? await fingerprint(path) : undefined;
    const columns = mark === undefined || state.files.has(mark) ? undefined : partitionOf(resolve(path));
    marks.set(path, columns ? digestOf(`${mark} ${JSON.stringify(columns)}`) : mark);
  }
  return marks;
}

function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

function earlierOf(engine: Engine, paths: string[], only: Earlier['only']): Earlier {
  return {
    paths,
    only,
    knows: (cookieId) => engine.profiles.has(cookieId) || engine.register.isErased(cookieId),
    eventIdsOf(cookieId) {
      const bytes = engine.profiles.bytesOf(cookieId);
      return bytes && decodeStoredProfile(bytes, new Set()).eventIds;
    },
    consentOf: engine.consents.size > 0 ? (cookieId) => engine.consentOf(cookieId) : undefined,
  };
}

function keepConsent(engine: Engine, parts: ConsentFindings[], now: number): void {
  for (const cookieId of parts.flatMap(({ final }) => [...final]))
    engine.apply({ kind: 'forget', cookieId, reason: 'consent', at: now });
  for (const [cookieId, times] of parts.flatMap((part) => [...part.times])) {
    if (engine.register.isErased(cookieId)) continue;
    const { refusedAt, grantedAt } = engine.consentOf(cookieId) ?? times;
    engine.consents.set(engine.register.keyOf(cookieId), {
      refusedAt: Math.max(refusedAt, times.refusedAt),
      grantedAt: Math.max(grantedAt, times.grantedAt),
      arrivedAt: now,
    });
  }
}

/** Returns how many cookies it left out for being erased. */
function merge(engine: Engine, read: ReadProfiles, now: number): number {
  for (const cookieId of read.erased) engine.withdraw(cookieId);
  keepConsent(engine, read.consents, now);
  let barred = 0;
  for (const profile of read.profiles) {
    const { cookieId } = profile;
    if (engine.register.isErased(cookieId)) barred++;
    else {
      engine.edit(cookieId, now, (stored) => {
        mergeProfile(stored.profile, profile);
        Object.assign(stored, { arrivedAt: now, eventIds: read.repeats.idsOf(cookieId) ?? stored.eventIds });
      });
    }
  }
  for (const { cookieId, userKey } of read.loginsWithoutEvents) {
    if (engine.shortlists.get(cookieId)?.login === userKey || engine.register.isErased(cookieId)) continue;
    if (!engine.profile(cookieId)?.bags.login?.has(userKey))
      engine.edit(cookieId, now, ({ profile }) => addLogin(profile, userKey));
  }
  return barred;
}

export async function absorb(
  state: State,
  files: ProfileFiles,
  now: number,
  { threads, onProgress }: ThreadSettings & { onProgress?: (headway: Headway) => void } = {},
): Promise<Absorbed> {
  const { engine } = state;
  const { settings } = engine.reader;
  const marks = await marksOf(state, await listFiles(files.events, files.labels));
  const [unread, retried] = [[] as string[], new Map<string, Places>()];
  for (const [path, mark = ''] of marks) {
    const places = state.refused.get(mark);
    if (places) retried.set(path, places);
    if (places || !state.files.has(mark)) unread.push(path);
  }
  const read = await readProfiles(
    files,
    { ...settings, threads },
    onProgress,
    earlierOf(engine, unread, retried),
  );
  const barred = merge(engine, read, now);
  for (const path of unread) {
    const [mark, places] = [marks.get(path), read.refused.get(path)];
    if (mark === undefined) continue;
    state.files.add(mark);
    if (places) state.refused.set(mark, places);
    else state.refused.delete(mark);
  }

  const inputs = Array.from(marks.values(), (mark) => mark ?? randomUUID());
  const skipped = marks.size - unread.length;
  const warnings = [
    [...marks.values()].includes(undefined) && PIPE,
    skipped > 0 && `left out ${counted(skipped, 'file')} that the state has read already`,
    retried.size > 0 && `read only the records that were refused before, of ${counted(retried.size, 'file')}`,
    barred > 0 && `left out ${counted(barred, 'cookie')}: erased for good in an earlier run`,
    ...read.warnings,
  ];
  return {
    events: read.events,
    warnings: warnings.filter((warning) => warning !== false),
    runId: digestOf(inputs.sort().join()).slice(0, 32),
  };
}

/** Derives every profile again, from these files alone. The ids, the history, the register and all consent stay. */
export async function rebuild(...[state, ...reading]: Parameters<typeof absorb>): Promise<Absorbed> {
  const { engine } = state;
  const before = engine.cookieIds();
  for (const cookieId of before) engine.remove(cookieId);
  state.files.clear();
  state.refused.clear();
  const absorbed = await absorb(state, ...reading);
  const gone = before.filter((cookieId) => !engine.profiles.has(cookieId)).length;
  if (gone > 0)
    absorbed.warnings.push(`dropped ${counted(gone, 'cookie')} of which these files have no events`);
  return absorbed;
}
