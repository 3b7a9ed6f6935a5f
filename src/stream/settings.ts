import { httpSettings } from '../settings/groups/http.js';
import { ingestSettings } from '../settings/groups/ingest.js';
import { inputSettings } from '../settings/groups/input.js';
import { kafkaSettings } from '../settings/groups/kafka.js';
import { linkingSettings } from '../settings/groups/linking.js';
import { matcherSettings } from '../settings/groups/matcher.js';
import { redisSettings } from '../settings/groups/redis.js';
import { resolveSettings } from '../settings/groups/resolve.js';
import { serviceSettings } from '../settings/groups/service.js';
import { trainerSettings } from '../settings/groups/trainer.js';
import { trainingSettings } from '../settings/groups/training.js';
import type { SettingsOf } from '../settings/load.js';

/** All that `run` takes. Every role accepts them all, so that one file or environment serves a deployment. */
export const runSettings = {
  ...serviceSettings,
  ...matcherSettings,
  ...linkingSettings,
  ...trainerSettings,
  ...trainingSettings,
  ...ingestSettings,
  ...inputSettings,
  ...kafkaSettings,
  ...redisSettings,
  ...httpSettings,
  ...resolveSettings,
};

export type RunSettings = SettingsOf<typeof runSettings>;
