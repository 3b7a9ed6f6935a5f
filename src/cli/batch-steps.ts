import type { Steps } from '../batch/match-all.js';
import { type ProfileFiles, readProfiles } from '../batch/read-profiles.js';
import type { PackedProfiles } from '../profiles/packed.js';
import type { InputSettings } from '../settings/groups/input.js';
import type { TrainOptions } from '../training/train.js';
import { counted } from '../support/wording.js';
import type { Progress } from './progress.js';

export async function loadProfiles(
  files: ProfileFiles,
  settings: InputSettings,
  progress: Progress,
): Promise<PackedProfiles> {
  progress.stage('Reading events');
  const { profiles, events, warnings } = await readProfiles(files, settings, (read) =>
    progress.detail(counted(read, 'event')),
  );
  for (const warning of warnings) progress.note(`warning: ${warning}`);
  progress.note(`Read ${counted(events, 'event')} of ${counted(profiles.length, 'cookie')}.`);
  return profiles;
}

export function showTraining(progress: Progress): TrainOptions['onProgress'] {
  let current: string | undefined;
  return (stage, detail) => {
    if (stage !== current) progress.stage((current = stage));
    if (detail !== undefined) progress.detail(detail);
  };
}

export function showSteps(progress: Progress): Steps {
  return {
    onTraining: showTraining(progress),
    onMatching() {
      progress.stage('Matching cookies');
      return (done) => progress.detail(counted(done, 'cookie'));
    },
  };
}
