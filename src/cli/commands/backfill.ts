import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { distance, type Kafka } from '../../stream/kafka/kafka.js';
import { ingestGroup, topicsOf } from '../../stream/kafka/topics.js';
import { inputSettings } from '../../settings/groups/input.js';
import { type KafkaSettings, kafkaSettings } from '../../settings/groups/kafka.js';
import { redisSettings } from '../../settings/groups/redis.js';
import { addSettings } from '../options.js';
import type { Progress } from '../progress.js';
import { addSendFlags, type SendFlags, sendWithProgress } from '../send-command.js';
import { withKafka } from '../with-kafka.js';

const POLL_MS = 250;
const STALLED_AFTER_MS = 20_000;

const HELP = `
While it runs, the deployment goes on ingesting but publishes no matches, so subscribers get only the
settled result. It ends once all is ingested. Give every file in one run. If a run is cut short,
run it again: events that were already counted are known by their place in their file.

Example:
  tripstitch backfill history/*.jsonl.gz --labels logins.csv`;

async function waitForIngest(kafka: Kafka, settings: KafkaSettings, progress: Progress): Promise<void> {
  const { persist } = await import('../../stream/kafka/retry.js');
  const topics = [topicsOf(settings).events];
  const ends = await persist(() => kafka.offsets(topics, 'end'), {});
  progress.stage('Waiting for ingest');
  let [previous, movedAt] = [Infinity, Date.now()];
  for (;;) {
    const left = distance(
      await persist(() => kafka.committed(ingestGroup(settings.prefix), topics), {}),
      ends,
    );
    if (left === 0) return;
    progress.detail(`${left.toLocaleString('en')} records to go`);
    if (left < previous) [previous, movedAt] = [left, Date.now()];
    if (Date.now() - movedAt > STALLED_AFTER_MS) {
      progress.note(
        `notice: nothing is being ingested; is \`tripstitch run --prefix ${settings.prefix}\` running?`,
      );
      movedAt = Infinity;
    }
    await sleep(POLL_MS);
  }
}

export function register(program: Command): void {
  const command = program
    .command('backfill')
    .description('Load history into a running deployment, and publish only the settled result')
    .addHelpText('after', HELP);
  addSendFlags(command).argument('[more...]', 'More files');
  const getSettings = addSettings(command, { ...kafkaSettings, ...redisSettings, ...inputSettings });
  command.action(async (first: string, more: string[], { labels, format }: SendFlags) => {
    const { all: settings, given } = await getSettings.both();
    const { withKept } = await import('../../stream/kept-settings.js');
    const { withProgress } = await import('../progress.js');
    const { connectRedis } = await import('../../stream/redis/connect.js');
    const { whileHolding } = await import('../../stream/redis/holds.js');
    const { refuseDataLoss } = await import('../../stream/data-loss.js');
    const redis = await connectRedis(settings);
    let records = 0;
    const load = async (kafka: Kafka, progress: Progress): Promise<void> => {
      const kept = await withKept(kafka, { all: settings, given }, (text) => progress.note(text));
      for (const path of [first, ...more]) {
        records += await sendWithProgress(kafka, kept, { path, labels, format, deriveIds: true }, progress);
      }
      await waitForIngest(kafka, settings, progress);
    };
    await withKafka(settings, async (kafka) => {
      await refuseDataLoss({ kafka, redis, settings }, (message) => console.error(`warning: ${message}`));
      await whileHolding(redis, settings.prefix, () => withProgress((progress) => load(kafka, progress)));
    }).finally(() => redis.disconnect());
    console.log(
      `Loaded ${records.toLocaleString('en')} records. Matches follow once their cookies are scored.`,
    );
  });
}
