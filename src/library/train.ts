import { withThreads } from '../batch/threads.js';
import type { Engine } from '../engine/engine.js';
import { createState } from '../batch/state/store.js';
import { PackedProfiles } from '../profiles/packed.js';
import type { ThreadSettings } from '../settings/groups/batch.js';
import type { InputSettings } from '../settings/groups/input.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import type { TrainingSettings } from '../settings/groups/training.js';
import { TripstitchError } from '../support/errors.js';
import type { Model } from '../training/model.js';
import { trainModel } from '../training/train.js';

export type TrainSettings = Partial<InputSettings & LinkingSettings & TrainingSettings & ThreadSettings>;

/** So many records are applied before their profiles are packed away. */
const RECORDS_AT_ONCE = 50_000;

/** It trains on the profiles as they are now, so the engine may go on changing. */
export function trainOn(engine: Engine, settings: TrainSettings): Promise<Model> {
  const profiles = new PackedProfiles();
  for (const cookieId of engine.profiles.pool.cookieIds())
    profiles.set(cookieId, engine.profiles.bytesOf(cookieId) as Buffer);
  const rulings = engine.register.rulings.list();
  return withThreads(profiles.length, settings, (threads) =>
    trainModel(profiles, { ...settings, rulings, threads }),
  );
}

/** Trains a model on records of any supported source, as objects, text or bytes. It throws at one that is refused. */
export async function train(
  records: Iterable<unknown> | AsyncIterable<unknown>,
  settings: TrainSettings = {},
): Promise<Model> {
  const { engine } = createState('the training', settings);
  let count = 0;
  for await (const record of records) {
    const outcome = engine.add(record, 0);
    if (++count % RECORDS_AT_ONCE === 0) engine.profiles.close();
    if (outcome.kind === 'refused' && outcome.reason !== 'empty_record')
      throw new TripstitchError('TRIPSTITCH_INPUT', `record ${count}: ${outcome.message}`);
  }
  return trainOn(engine, settings);
}
