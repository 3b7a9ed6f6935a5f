import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { runSettings } from '../../stream/settings.js';
import { addSettings } from '../options.js';

/** After a failure, only long enough to leave the consumer groups, so that others take over at once. */
const AFTER_FAILURE_MS = 3000;

const EXAMPLES = `
Examples:
  tripstitch run                                 every role; trains by itself once logins have arrived
  tripstitch run --model model/                  match with a model from \`tripstitch train\`
  tripstitch run --role matcher --shadow --model new/ --http-port 8081
                                                 try a model on live traffic, and publish nothing`;

export function register(program: Command): void {
  const command = program
    .command('run')
    .description('Run the service: events in from Kafka, matches and travellers out')
    .addHelpText('after', EXAMPLES);
  const readSettings = addSettings(command, runSettings);
  command.action(async () => {
    const { all: settings, given } = await readSettings.both();
    const signalled = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
    const [{ pino }, { startService }] = await Promise.all([
      import('pino'),
      import('../../stream/service.js'),
    ]);
    const logger = pino({ level: settings.logLevel, formatters: { level: (level) => ({ level }) } });
    // Starting may wait on Kafka. To end in the middle of it is as safe as any crash.
    const service = await Promise.race([
      startService(settings, given, logger),
      signalled.then(() => undefined),
    ]);
    if (service === undefined) process.exit(0);
    try {
      await Promise.race([signalled, service.failed]);
    } catch (error) {
      await Promise.race([service.stop().catch(() => undefined), sleep(AFTER_FAILURE_MS)]);
      throw error;
    }
    logger.info('draining');
    const isDrained = await Promise.race([
      service.stop().then(() => true),
      sleep(settings.shutdownTimeoutMs, false),
    ]);
    if (isDrained) logger.info('stopped');
    else logger.warn('stopped before draining had ended; what is left will be done after a restart');
    logger.flush(() => process.exit(isDrained ? 0 : 1));
  });
}
