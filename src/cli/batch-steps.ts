import { setFlagsFromString } from 'node:v8';
import { type ProfileFiles, readProfiles } from '../batch/read-profiles.js';
import type { PackedProfiles } from '../profiles/packed.js';
import type { ThreadSettings } from '../settings/groups/batch.js';
import type { InputSettings } from '../settings/groups/input.js';
import type { TrainOptions } from '../training/train.js';
import { counted } from '../support/wording.js';
import type { Progress } from './progress.js';

/** With fewer cookies the heap is small anyway, and collecting more often would cost a sixth more time. */
const MANY_COOKIES = 200_000;

/** Left to itself, V8 lets a heap grow to four times what is in use before it collects, which may be gigabytes. */
export function keepHeapSmall(cookies: number): void {
  if (cookies > MANY_COOKIES) setFlagsFromString('--heap-growing-percent=40');
}

export async function loadProfiles(
  files: ProfileFiles,
  settings: InputSettings & ThreadSettings,
  progress: Progress,
): Promise<PackedProfiles> {
  progress.stage('Reading events');
  const { profiles, events, warnings } = await readProfiles(files, settings, progress.count);
  for (const warning of warnings) progress.note(`warning: ${warning}`);
  progress.note(`Read ${counted(events, 'event')} of ${counted(profiles.length, 'cookie')}.`);
  keepHeapSmall(profiles.length);
  return profiles;
}

export function showStages(progress: Progress): TrainOptions['onProgress'] {
  let current: string | undefined;
  return (stage, headway) => {
    if (stage !== current) progress.stage((current = stage));
    if (headway) progress.count(headway);
  };
}
