import { backendStatus } from '../index/vectors/backends.js';
import { TripstitchError } from '../support/errors.js';
import { counted } from '../support/wording.js';
import { evictionFindings, type Finding, topicFindings } from '../stream/data-loss.js';
import { readModel } from '../training/folder.js';
import { connectKafka } from '../stream/kafka/connect.js';
import { distance, type Kafka, type TopicSpec } from '../stream/kafka/kafka.js';
import { SchemaRegistry } from '../stream/kafka/records/registry.js';
import { describeRight, roleRights, topicRights } from '../stream/kafka/rights.js';
import { ingestGroup, specsByTopic, topicsOf } from '../stream/kafka/topics.js';
import { type Model, parseModel } from '../training/model.js';
import { connectRedis, memoryOf, type RedisClient } from '../stream/redis/connect.js';
import { ModelStore } from '../stream/redis/model-store.js';
import { ProfileStore } from '../stream/redis/profile-store.js';
import { refuseOtherSecret } from '../stream/ingest/secret-check.js';
import { findSecret, PUBLIC_KEY_IN_USE, secretUnder } from '../stream/secret.js';
import type { InputSettings } from '../settings/groups/input.js';
import type { KafkaSettings } from '../settings/groups/kafka.js';
import type { RedisSettings } from '../settings/groups/redis.js';

type Settings = KafkaSettings & Partial<InputSettings> & RedisSettings & { model?: string };
type Findings = AsyncGenerator<Finding>;

const NEARLY_FULL = 0.9;
const finding = (level: Finding['level'], subject: string, text: string): Finding => ({
  level,
  subject,
  text,
});

/** One check's failure is a finding, and does not end the others. */
async function* guarded(subject: string, findings: Findings, hint: string = ''): Findings {
  try {
    yield* findings;
  } catch (error) {
    if (!(error instanceof TripstitchError)) throw error;
    yield finding('fail', subject, error.message + (error.retryable ? hint : ''));
  }
}

async function* checkTopic(kafka: Kafka, topic: string, spec: TopicSpec | undefined): Findings {
  const partitions = await kafka.partitionCount(topic);
  if (partitions === undefined) {
    if (spec) await kafka.checkCreation(spec);
    yield spec
      ? finding('warn', topic, 'missing; `tripstitch run` creates it, or create it as in docs/topics.md')
      : finding('fail', topic, 'missing; create it, or correct --input-topics');
    return;
  }
  const findings = await topicFindings(kafka, topic, spec);
  yield* findings.length > 0 ? findings : [finding('ok', topic, counted(partitions, 'partition'))];
}

async function* checkRights(kafka: Kafka, settings: Settings): Findings {
  const missing = await kafka.missingRights([
    ...topicRights(settings),
    ...Object.values(roleRights(settings.prefix)).flat(),
  ]);
  for (const right of missing) yield finding('fail', 'Rights', `grant ${describeRight(right)}`);
  if (missing.length === 0) yield finding('ok', 'Rights', 'the topics, the groups and the transactional id');
}

async function* checkLag(kafka: Kafka, settings: Settings): Findings {
  const { inputs } = topicsOf(settings);
  for (const topic of inputs) if ((await kafka.partitionCount(topic)) === undefined) return;
  const lag = distance(
    await kafka.committed(ingestGroup(settings.prefix), inputs),
    await kafka.offsets(inputs, 'end'),
  );
  yield finding('ok', 'Ingest', `${lag.toLocaleString('en')} records waiting`);
}

async function* checkSecret(kafka: Kafka, settings: Settings): Findings {
  const recorded = await findSecret(kafka, settings);
  if (recorded === 'new') return yield finding('ok', 'Secret', 'none yet; the first start records it');
  if (recorded === 'unrecorded') {
    const redis = await connectRedis(settings);
    await refuseOtherSecret(kafka, redis, settings).finally(() => redis.disconnect());
    yield finding('warn', 'Secret', 'not recorded yet; start ingest with the one that the last release had');
  }
  if (secretUnder(recorded, settings) === undefined) yield finding('warn', 'Secret', PUBLIC_KEY_IN_USE);
  else if (recorded !== 'unrecorded')
    yield finding('ok', 'Secret', recorded.secret === undefined ? 'the one given' : "the deployment's own");
}

async function* checkKafka(settings: Settings): Findings {
  const kafka = await connectKafka(settings);
  try {
    yield finding('ok', 'Kafka', settings.kafkaBrokers.join(','));
    for (const [topic, spec] of specsByTopic(settings)) yield* guarded(topic, checkTopic(kafka, topic, spec));
    yield* guarded('Rights', checkRights(kafka, settings));
    yield* guarded('Secret', checkSecret(kafka, settings));
    yield* guarded('Ingest', checkLag(kafka, settings));
  } finally {
    await kafka.close();
  }
}

async function* checkMemory(client: RedisClient): Findings {
  yield* await evictionFindings(client);
  for (const { used, limit } of await memoryOf(client)) {
    if (limit > 0 && used > NEARLY_FULL * limit) {
      const share = Math.round((100 * used) / limit);
      yield finding(
        'warn',
        'Redis',
        `${share}% of maxmemory is used, and ingest pauses at 100%; raise maxmemory`,
      );
    }
  }
}

function describeModel({ version, method, verified }: Model): Finding {
  if (verified) return finding('ok', 'Model', `${version}, method ${method}`);
  const remedy = 'train it with logins, or run with --publish-unverified';
  return finding('warn', 'Model', `${version} was not checked against labels, so it is not used; ${remedy}`);
}

async function* checkPublishedModel(client: RedisClient, prefix: string): Findings {
  const store = new ModelStore(client, prefix);
  const { current, lastRefit } = await store.catalogue();
  if (current !== undefined) return yield describeModel(parseModel(await store.text(current)));
  const why = lastRefit
    ? `the last refit said: ${lastRefit.message}`
    : '`tripstitch run` trains one, or takes --model DIR';
  yield finding('warn', 'Model', `none yet; ${why}`);
}

async function* checkRedis(settings: Settings): Findings {
  const client = await connectRedis(settings);
  try {
    const store = new ProfileStore(client, settings.prefix);
    // Loading a profile shows that scripts may run.
    await store.load(['doctor']);
    yield finding('ok', 'Redis', `${(await store.count()).toLocaleString('en')} profiles`);
    yield* checkMemory(client);
    if (settings.model === undefined) yield* guarded('Model', checkPublishedModel(client, settings.prefix));
  } finally {
    client.disconnect();
  }
}

async function* checkRegistry(url: string): Findings {
  await new SchemaRegistry(url).ping();
  yield finding('ok', 'Schema Registry', new URL(url).host);
}

async function* checkModelFolder(folder: string): Findings {
  yield describeModel(await readModel(folder));
}

/** Looks at everything that the service depends on, and changes nothing. */
export async function* checkAll(settings: Settings): Findings {
  const local = '; in a checkout, `npm run services:up` starts one';
  yield* guarded('Kafka', checkKafka(settings), local);
  if (settings.schemaRegistryUrl)
    yield* guarded('Schema Registry', checkRegistry(settings.schemaRegistryUrl));
  yield* guarded('Redis', checkRedis(settings), local);
  if (settings.model !== undefined) yield* guarded('Model', checkModelFolder(settings.model));
  for (const { name, native, detail } of backendStatus()) yield finding(native ? 'ok' : 'warn', name, detail);
}
