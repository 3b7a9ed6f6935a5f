// One refit, from reading Redis to judging the result. Its process ends with it, and takes its memory along.
import { TripstitchError } from '../../support/errors.js';
import type { Ruling } from '../../linking/ruling.js';
import { ALL_KEPT } from '../../linking/login-share.js';
import { parseModel } from '../../training/model.js';
import { hashLogins } from '../../profiles/logins.js';
import type { Profile } from '../../profiles/profile.js';
import { connectRedis } from '../redis/connect.js';
import { ModelStore } from '../redis/model-store.js';
import { ProfileStore } from '../redis/profile-store.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import type { LinkingSettings } from '../../settings/groups/linking.js';
import type { RedisSettings } from '../../settings/groups/redis.js';
import type { TrainerSettings } from '../../settings/groups/trainer.js';
import type { TrainingSettings } from '../../settings/groups/training.js';
import { trainModel } from '../../training/train.js';
import { serve } from '../../support/thread.js';
import { type Contender, type Judgement, judgeRefit } from './promotion.js';
import { type Census, keptShares, type Sample, samplePeople } from './sample.js';

export type RefitSettings = { userKeySecret?: string } & KafkaSettings &
  RedisSettings &
  TrainerSettings &
  TrainingSettings &
  LinkingSettings;

let profiles: Profile[] = [];
let kept = ALL_KEPT;
let counted: Census = { labelled: 0, anonymous: 0 };
let current: Contender | undefined;

/** A current model that can't be read is no yardstick, and any new one replaces it. */
async function readCurrent(store: ModelStore, version: string): Promise<Contender | undefined> {
  try {
    const listed = (await store.catalogue()).models.find((model) => model.version === version);
    return { model: parseModel(await store.text(version)), cookies: listed?.cookies };
  } catch (error) {
    if (error instanceof TripstitchError && error.code === 'TRIPSTITCH_MODEL_CORRUPT') return undefined;
    throw error;
  }
}

const api = {
  async gather(
    settings: RefitSettings,
    rulings: Ruling[],
    version?: string,
  ): Promise<Omit<Sample, 'profiles'>> {
    const redis = await connectRedis(settings);
    try {
      const store = new ProfileStore(redis, settings.prefix);
      // Ingest may not have come to all that release 0.1 stored yet.
      const hashed = (profile: Profile): Profile => {
        hashLogins(profile, settings.userKeySecret);
        return profile;
      };
      async function* scan(): AsyncGenerator<Profile[]> {
        for await (const page of store.scan()) yield page.map(hashed);
      }
      const { profiles: sampled, ...counts } = await samplePeople(scan, settings.trainSampleCookies);
      // Rulings are few and dear, so their cookies are in every sample.
      const ruled = new Set(
        rulings
          .slice(-settings.trainSampleCookies / 2)
          .flatMap((ruling) => [ruling.cookieId, ruling.otherCookieId]),
      );
      for (const { cookieId } of sampled) ruled.delete(cookieId);
      profiles = [
        ...sampled,
        ...[...(await store.load(ruled)).values()].map(({ profile }) => hashed(profile)),
      ];
      if (version !== undefined) current = await readCurrent(new ModelStore(redis, settings.prefix), version);
      kept = keptShares(counts);
      counted = counts.kept;
      return counts;
    } finally {
      redis.disconnect();
    }
  },

  async refit(settings: RefitSettings, rulings: Ruling[]): Promise<Contender & Judgement> {
    const viewsInUse = current?.model.method === 'default' ? current.model.pairs.views : [];
    const model = await trainModel(profiles, { ...settings, rulings, kept, viewsInUse });
    const candidate = { model, cookies: model.verified ? counted.labelled : counted.anonymous };
    return { ...candidate, ...(await judgeRefit(candidate, current, profiles, { ...settings, kept })) };
  },
};

export type RefitApi = typeof api;
serve(api);
