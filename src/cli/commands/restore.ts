import type { Command } from 'commander';
import { inputSettings } from '../../settings/groups/input.js';
import { kafkaSettings } from '../../settings/groups/kafka.js';
import { redisSettings } from '../../settings/groups/redis.js';
import { counted } from '../../support/wording.js';
import { addSettings } from '../options.js';
import { withDeployment } from '../with-deployment.js';

const HELP = `
The deployment gets the state's profiles, model, settings, ids, history, rulings, erasures, consent and
audit record. It must have no data. A service that is running on it pauses until the restore has ended.
If a restore is cut short, run it again.

Example:
  tripstitch restore state/ --prefix live`;

export function register(program: Command): void {
  const command = program
    .command('restore')
    .description('Load a state folder into an empty deployment')
    .argument('<state>', 'The folder of `match --state`, or of `snapshot`')
    .addHelpText('after', HELP);
  const { userKeySecret } = inputSettings;
  const getSettings = addSettings(command, { ...kafkaSettings, ...redisSettings, userKeySecret });
  command.action(async (folder: string) => {
    const settings = await getSettings();
    const { withProgress } = await import('../progress.js');
    const { refuseDataLoss } = await import('../../stream/data-loss.js');
    const { restore } = await import('../../stream/portable/restore.js');
    const cookies = await withDeployment(settings, (deployment) =>
      withProgress(async (progress) => {
        await refuseDataLoss({ ...deployment, settings }, (message) => progress.note(`warning: ${message}`));
        progress.stage('Restoring');
        return restore(deployment, folder, (count) => progress.detail(counted(count, 'cookie')));
      }),
    );
    console.log(
      `Restored ${counted(cookies, 'cookie')} into ${settings.prefix}. Matches follow once they are scored.`,
    );
  });
}
