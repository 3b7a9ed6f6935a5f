// The work of those `tripstitch models` commands that measure models or change the current one.
import { COMMAND_LINE, newEntry } from '../engine/audit.js';
import type { Quality } from '../linking/part.js';
import type { KafkaSettings } from '../settings/groups/kafka.js';
import { linkingSettings } from '../settings/groups/linking.js';
import type { KeptSettings } from '../settings/kept.js';
import { loadSettings } from '../settings/load.js';
import { rolledBack, withCurrent, withModel, withQualities } from '../stream/catalogue.js';
import { dryRun } from '../stream/dry-run.js';
import type { Kafka } from '../stream/kafka/kafka.js';
import { controlRecord } from '../stream/kafka/records/control.js';
import { isRetryable } from '../stream/kafka/retry.js';
import { topicsOf, topicSpecs } from '../stream/kafka/topics.js';
import { readKept } from '../stream/kept-settings.js';
import type { RedisClient } from '../stream/redis/connect.js';
import type { Catalogue, ModelStore } from '../stream/redis/model-store.js';
import { ProfileStore } from '../stream/redis/profile-store.js';
import { compareModels, measureModels, returningPeople } from '../stream/trainer/promotion.js';
import { keptShares, samplePeople } from '../stream/trainer/sample.js';
import { TripstitchError } from '../support/errors.js';
import { readModel } from '../training/folder.js';
import { type Model, parseModel } from '../training/model.js';
import { withKafka } from './with-kafka.js';

export interface Deployment {
  settings: KafkaSettings & { trainSampleCookies: number };
  redis: RedisClient;
  store: ModelStore;
}

export interface ModelChange {
  action: 'import' | 'pin' | 'unpin' | 'rollback';
  /** The folder to import, or the version to pin. */
  named: string;
  dryRun?: boolean;
  force?: boolean;
}

interface Plan {
  apply(this: void, catalogue: Catalogue): Catalogue;
  /** A model that is not in the store yet. */
  model?: Model;
  /** How it compares with the current one. */
  note?: string;
}

const PINNED = 'Refits go on, but none is promoted until `tripstitch models unpin`.';
const SAID: Record<ModelChange['action'], (current?: string) => string> = {
  import: (current) => `${current} is now the current model.`,
  pin: (current) => `Pinned ${current}. ${PINNED}`,
  rollback: (current) => `Went back to ${current}, and pinned it. ${PINNED}`,
  unpin: () => 'The next refit will be promoted if it is clearly better, or if the current model is stale.',
};

/** Models lie in Redis, and a bad one must be replaceable while Kafka is away. */
function ifKafkaAnswers<Result>(
  { settings }: Deployment,
  otherwise: string,
  work: (kafka: Kafka) => Promise<Result>,
): Promise<Result | undefined> {
  return withKafka(settings, work).catch((error: unknown) => {
    if (!isRetryable(error)) throw error;
    console.error(`warning: ${otherwise}: ${error.message}`);
    return undefined;
  });
}

/** Those that are damaged or too new are left out. */
async function readable(store: ModelStore, versions: string[]): Promise<Model[]> {
  const read = async (version: string): Promise<Model[]> => {
    try {
      return [parseModel(await store.text(version))];
    } catch (error) {
      if (error instanceof TripstitchError && !error.retryable) return [];
      throw error;
    }
  };
  return (await Promise.all(versions.map(read))).flat();
}

/** Undefined if nobody has logged in on two cookies. */
async function measure(
  deployment: Deployment,
  models: Model[],
): Promise<{ qualities: Record<string, Quality>; people: number } | undefined> {
  const { redis, settings } = deployment;
  const store = new ProfileStore(redis, settings.prefix);
  const sample = await samplePeople(() => store.scan(), settings.trainSampleCookies);
  const people = returningPeople(sample.profiles);
  if (people === 0) return undefined;
  const kept: KeptSettings =
    (await ifKafkaAnswers(deployment, 'measuring with the default settings', (kafka) =>
      readKept(kafka, settings),
    )) ?? {};
  const options = {
    ...loadSettings(linkingSettings, { flags: kept }),
    // One share for all, or each would be measured against its own idea of the true pairs.
    loginShare: kept.loginShare ?? models[0]?.loginShare?.estimate,
    kept: keptShares(sample),
  };
  return { qualities: await measureModels(models, sample.profiles, options), people };
}

export async function measureAll(deployment: Deployment): Promise<Catalogue> {
  const { store } = deployment;
  const versions = (await store.catalogue()).models.map(({ version }) => version);
  const measured = await measure(deployment, await readable(store, versions));
  if (measured) return store.update((catalogue) => withQualities(catalogue, measured.qualities, Date.now()));
  const message = 'nobody has logged in on two cookies yet, so there is nothing to measure on';
  throw new TripstitchError('TRIPSTITCH_TOO_FEW_LABELS', message);
}

async function planImport(
  deployment: Deployment,
  { named, force, dryRun: isDryRun }: ModelChange,
): Promise<Plan> {
  const model = await readModel(named);
  const { version } = model;
  const { current: before } = await deployment.store.catalogue();
  const rivals = await readable(deployment.store, before === undefined || before === version ? [] : [before]);
  const measured = await measure(deployment, [...rivals, model]);
  const verdict =
    measured && rivals[0] && compareModels(measured.qualities, version, rivals[0].version, measured.people);
  if (verdict?.outcome === 'worse' && !force && !isDryRun) {
    const message = `${version} is worse on this deployment's logins (${verdict.note}): pass --force to import it all the same`;
    throw new TripstitchError('TRIPSTITCH_MODEL_WORSE', message);
  }
  const note = measured ? verdict?.note : 'not measured, as nobody has logged in on two cookies yet';
  const listed = (catalogue: Catalogue): Catalogue =>
    withModel(catalogue, model, note ? `imported; ${note}` : 'imported');
  return {
    model,
    note: verdict?.outcome === 'worse' ? `${note}, which is worse and takes --force` : note,
    apply: (catalogue) =>
      withCurrent(withQualities(listed(catalogue), measured?.qualities ?? {}, Date.now()), version),
  };
}

async function planOf(deployment: Deployment, change: ModelChange): Promise<Plan> {
  switch (change.action) {
    case 'import':
      return planImport(deployment, change);
    case 'pin':
      return { apply: (catalogue) => ({ ...withCurrent(catalogue, change.named), pinned: true }) };
    case 'unpin':
      return { apply: (catalogue) => ({ ...catalogue, pinned: false }) };
    case 'rollback':
      return { apply: rolledBack };
  }
}

async function preview({ settings, redis, store }: Deployment, plan: Plan): Promise<string> {
  const { current = '' } = plan.apply(await store.catalogue());
  const model = plan.model ?? parseModel(await store.text(current));
  return withKafka(settings, async (kafka) => {
    const linking = loadSettings(linkingSettings, { flags: await readKept(kafka, settings) });
    return dryRun({ kafka, redis, prefix: settings.prefix }, model, linking);
  });
}

/** Returns what to print. */
export async function changeModel(deployment: Deployment, change: ModelChange): Promise<string> {
  const { settings, store } = deployment;
  const plan = await planOf(deployment, change);
  const remarks = plan.note ? [`On this deployment's logins: ${plan.note}.`] : [];
  if (change.dryRun) return [...remarks, await preview(deployment, plan)].join('\n');

  let before: string | undefined;
  const apply = (catalogue: Catalogue): Catalogue => {
    before = catalogue.current;
    return plan.apply(catalogue);
  };
  const { current } = await store.update(apply, { model: plan.model });
  const entry = newEntry({ action: change.action, by: COMMAND_LINE, subject: 'model' }, []);
  const detail = [`from ${before ?? 'none'} to ${current ?? 'none'}`, plan.note ?? []].flat().join('; ');
  await ifKafkaAnswers(deployment, 'the change is made, but is not in the audit record', async (kafka) => {
    const { control } = topicsOf(settings);
    await kafka.ensureTopics(topicSpecs(settings).filter(({ topic }) => topic === control));
    await kafka.send([controlRecord(control, { kind: 'audit', ...entry, detail })]);
  });
  return [...remarks, SAID[change.action](current)].join('\n');
}
