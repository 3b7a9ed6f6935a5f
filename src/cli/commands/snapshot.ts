import type { Command } from 'commander';
import { kafkaSettings } from '../../settings/groups/kafka.js';
import { redisSettings } from '../../settings/groups/redis.js';
import { counted } from '../../support/wording.js';
import { addSettings } from '../options.js';
import { withDeployment } from '../with-deployment.js';

const HELP = `
The service may go on running. \`restore\` makes a deployment of the folder again, and \`match --state\`
works on it. An earlier snapshot in the folder is replaced as one step.

Example:
  tripstitch snapshot --out backup/`;

export function register(program: Command): void {
  const command = program
    .command('snapshot')
    .description('Write a deployment as a state folder')
    .requiredOption('--out <dir>', 'Folder for the state')
    .addHelpText('after', HELP);
  const getSettings = addSettings(command, { ...kafkaSettings, ...redisSettings });
  command.action(async ({ out }: { out: string }) => {
    const settings = await getSettings();
    const { withProgress } = await import('../progress.js');
    const { snapshot } = await import('../../stream/portable/snapshot.js');
    const cookies = await withDeployment(settings, (deployment) =>
      withProgress((progress) => {
        progress.stage('Writing the snapshot');
        return snapshot(deployment, out, (count) => progress.detail(counted(count, 'cookie')));
      }),
    );
    console.log(`Wrote ${counted(cookies, 'cookie')} to ${out}.`);
  });
}
