import { createWriteStream } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { matchAll } from '../batch/match-all.js';
import { withThreads } from '../batch/threads.js';
import { csvLine } from '../input/files/csv.js';
import type { Inputs } from '../input/files/inputs.js';
import { readModel } from '../training/folder.js';
import { requireOneAim } from '../linking/operating-point.js';
import { profileVector, VECTOR_WIDTH } from '../scoring/vector.js';
import type { Profile } from '../profiles/profile.js';
import type { ThreadSettings } from '../settings/groups/batch.js';
import type { InputSettings } from '../settings/groups/input.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import type { TrainingSettings } from '../settings/groups/training.js';
import { trainModel } from '../training/train.js';
import { prepareFolder, writeFolder } from '../support/write-folder.js';
import { loadProfiles, showStages } from './batch-steps.js';
import { type Progress, withProgress } from './progress.js';

export interface EmbedFlags {
  per: 'cookie' | 'traveller';
  labels?: string;
  model?: string;
  out?: string;
  exactIds?: boolean;
}

type Settings = InputSettings & LinkingSettings & TrainingSettings & ThreadSettings;

/** The profiles behind each row, by the row's id. */
async function loadRows(
  events: Inputs,
  flags: EmbedFlags,
  settings: Settings,
  progress: Progress,
): Promise<Map<string, Profile[]>> {
  const saved = flags.model === undefined ? undefined : await readModel(flags.model);
  const profiles = [...(await loadProfiles({ events, labels: flags.labels }, settings, progress))];
  if (flags.per === 'cookie') return new Map(profiles.map((profile) => [profile.cookieId, [profile]]));

  const onProgress = showStages(progress);
  const model =
    saved ??
    (await withThreads(profiles.length, settings, (threads) =>
      trainModel(profiles, { ...settings, threads, onProgress }),
    ));
  progress.stage('Linking travellers');
  const { memberships } = await matchAll(profiles, model, settings);
  const byId = new Map(profiles.map((profile) => [profile.cookieId, profile]));
  const travellers = new Map<string, Profile[]>();
  for (const { cookieId, travellerId } of memberships) {
    travellers.set(travellerId, (travellers.get(travellerId) ?? []).concat(byId.get(cookieId) ?? []));
  }
  return travellers;
}

function* lines(rows: Map<string, Profile[]>, flags: EmbedFlags): Generator<string> {
  yield csvLine([`${flags.per}Id`, ...Array.from({ length: VECTOR_WIDTH }, (_, at) => `v${at}`)]);
  for (const [id, profiles] of rows) {
    yield csvLine(
      [id, ...Array.from(profileVector(profiles), (value) => Math.round(value * 1e5) / 1e5)],
      flags,
    );
  }
}

/** The work of `embed`. */
export async function embedFiles(events: Inputs, flags: EmbedFlags, settings: Settings): Promise<void> {
  requireOneAim(settings);
  const { out } = flags;
  // A pipe or a device, such as /dev/stdout, has no old contents to keep.
  const existing = out === undefined ? undefined : await stat(out).catch(() => undefined);
  const file = out !== undefined && existing ? existing.isFile() && (await realpath(out)) : out;
  if (file) prepareFolder(dirname(file));
  const rows = await withProgress((progress) => loadRows(events, flags, settings, progress));
  const writeTo = (path?: string): Promise<void> =>
    pipeline(lines(rows, flags), path === undefined ? process.stdout : createWriteStream(path));
  await (file ? writeFolder(dirname(file), (draft) => writeTo(join(draft, basename(file)))) : writeTo(out));
}
