import { type ProfileFiles, readProfiles } from '../drivers/batch/read-profiles.js';
import type { CurvePoint } from '../ml/quality.js';
import type { Model } from '../model/model.js';
import type { ProfileList } from '../profiles/packed.js';
import type { InputSettings } from '../settings/groups/input.js';
import type { TrainOptions } from '../model/train.js';
import { counted, percent } from '../wording.js';
import type { Progress } from './progress.js';

export async function loadProfiles(
  files: ProfileFiles,
  settings: InputSettings,
  progress: Progress,
): Promise<ProfileList> {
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

/** What a user should know before trusting a model at a threshold. */
export function describeModel(model: Model, point: Omit<CurvePoint, 'f1'>): string[] {
  const against = model.verified ? 'held-out people' : 'halves of cookies';
  const lines = [
    `Model ${model.version} (${model.method}), threshold ${point.threshold.toFixed(3)}: ` +
      `precision ${percent(point.precision)} and recall ${percent(point.recall)} on ${against}.`,
  ];
  if (point.threshold !== model.threshold) {
    const { precision, recall } = model.quality;
    lines.push(
      `The default threshold would give precision ${percent(precision)} and recall ${percent(recall)}.`,
    );
  }
  if (point.recall === 0)
    lines.push('The model reached that on no held-out pair, so it links only by logins.');
  if (!model.verified) {
    lines.push(
      'UNVERIFIED: there were no logins to learn from or check against, so the probabilities are estimates.',
    );
  }
  return lines;
}
