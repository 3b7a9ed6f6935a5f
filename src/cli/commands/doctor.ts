import type { Command } from 'commander';
import { inputSettings } from '../../settings/groups/input.js';
import { kafkaSettings } from '../../settings/groups/kafka.js';
import { redisSettings } from '../../settings/groups/redis.js';
import { matcherSettings } from '../../settings/groups/matcher.js';
import { addSettings } from '../options.js';

const HELP = `
It changes nothing. The exit status is 1 if a check fails, and 0 if there are only warnings.

Example:
  tripstitch doctor --kafka-brokers kafka:9092 --redis-url redis://redis:6379`;

export function register(program: Command): void {
  const command = program
    .command('doctor')
    .description(
      'Check Kafka, Redis, the secret, the model and the native back ends, and say how to mend each',
    )
    .addHelpText('after', HELP);
  const getSettings = addSettings(command, {
    ...kafkaSettings,
    ...redisSettings,
    ...inputSettings,
    model: matcherSettings.model,
  });
  command.action(async () => {
    const settings = await getSettings();
    const { checkAll } = await import('../checks.js');
    for await (const { level, subject, text } of checkAll(settings)) {
      console.log(`${level.padEnd(4)}  ${subject}: ${text}`);
      if (level === 'fail') process.exitCode = 1;
    }
  });
}
