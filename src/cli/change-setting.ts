// The work of `tripstitch settings`, on a deployment or on a state.
import { linkedOf } from '../batch/match-all.js';
import { saveState, withState } from '../batch/state/store.js';
import { COMMAND_LINE, settingEntry } from '../engine/audit.js';
import { previewChange } from '../engine/preview.js';
import type { KafkaSettings } from '../settings/groups/kafka.js';
import { type LinkingSettings, linkingSettings } from '../settings/groups/linking.js';
import type { RedisSettings } from '../settings/groups/redis.js';
import { asFlags, type KeptSettings, slotOf, splitSettings } from '../settings/kept.js';
import { loadSettings } from '../settings/load.js';
import { dryRun } from '../stream/dry-run.js';
import { requireTopic } from '../stream/kafka/connect.js';
import { topicsOf } from '../stream/kafka/topics.js';
import { changeKept, readKept } from '../stream/kept-settings.js';
import { connectRedis } from '../stream/redis/connect.js';
import { ModelStore } from '../stream/redis/model-store.js';
import { TripstitchError } from '../support/errors.js';
import { readModel } from '../training/folder.js';
import { type Model, parseModel } from '../training/model.js';
import { withKafka } from './with-kafka.js';

export interface Change {
  name: keyof KeptSettings;
  /** Empty for the default. */
  values: KeptSettings;
  isDryRun: boolean;
}

type Connections = KafkaSettings & RedisSettings & { model?: string };

function list(kept: KeptSettings): string {
  return Array.from(splitSettings(kept).values(), asFlags).join('\n') || 'Every setting has its default.';
}

function changed(kept: KeptSettings, { name, values }: Change): KeptSettings {
  return Object.assign({}, ...splitSettings(kept).set(slotOf(name), values).values()) as KeptSettings;
}

function linkingAfter(kept: KeptSettings, change: Change): LinkingSettings {
  return loadSettings(linkingSettings, { flags: changed(kept, change) });
}

/** Without a change, it lists the settings. */
export function onState(folder: string, change?: Change): Promise<string> {
  return withState(folder, change?.isDryRun === false ? 'write' : 'read', {}, async (state) => {
    const { engine, settings } = state;
    if (change === undefined) return list(settings);
    if (change.isDryRun) {
      if (engine.waiting.size > 0) await engine.index();
      engine.settle();
      const { pairs, shortlists } = linkedOf(engine);
      const standing = { pairs, memberships: engine.memberships, rulings: engine.register.rulings.list() };
      return previewChange(standing, {
        model: engine.model,
        shortlists,
        linking: linkingAfter(settings, change),
      });
    }
    const entry = settingEntry(
      COMMAND_LINE,
      splitSettings(settings).get(slotOf(change.name)) ?? {},
      change.values,
    );
    engine.apply({ kind: 'audit', ...entry });
    await saveState(folder, { ...state, settings: changed(settings, change) });
    return `Changed it ${entry.detail}. The next \`tripstitch match --state\` gives the results.`;
  });
}

async function modelInUse(store: ModelStore, folder: string | undefined): Promise<Model> {
  if (folder !== undefined) return readModel(folder);
  const { current } = await store.catalogue();
  if (current !== undefined) return parseModel(await store.text(current));
  throw new TripstitchError(
    'TRIPSTITCH_NOT_FOUND',
    'there is no model yet: if the matchers run with --model, give it here too',
  );
}

/** Without a change, it lists the settings. */
export function onDeployment(settings: Connections, change?: Change): Promise<string> {
  const { prefix } = settings;
  return withKafka(settings, async (kafka) => {
    await requireTopic(kafka, topicsOf(settings).control);
    if (change === undefined) return list(await readKept(kafka, settings));
    if (!change.isDryRun) {
      const { detail } = await changeKept(kafka, settings, { ...change, by: COMMAND_LINE });
      const isLive = slotOf(change.name) === 'threshold';
      return `Changed it ${detail}. ${isLive ? 'Matchers follow without a restart.' : 'Restart the service for it to take effect.'}`;
    }
    const redis = await connectRedis(settings);
    try {
      const model = await modelInUse(new ModelStore(redis, prefix), settings.model);
      return await dryRun(
        { kafka, redis, prefix },
        model,
        linkingAfter(await readKept(kafka, settings), change),
      );
    } finally {
      redis.disconnect();
    }
  });
}
