import type { Command } from 'commander';
import { kafkaSettings } from '../../settings/groups/kafka.js';
import { matcherSettings } from '../../settings/groups/matcher.js';
import { redisSettings } from '../../settings/groups/redis.js';
import { KEPT_BY_ROLE, type KeptSettings, keptShape } from '../../settings/kept.js';
import { flagName, loadSettings } from '../../settings/load.js';
import { nearName } from '../../settings/problems.js';
import { TripstitchError } from '../../support/errors.js';
import type { Change } from '../change-setting.js';
import { addSettings } from '../options.js';

const nameOf = (key: string): string => flagName(key).slice(2);
const NAMES = Object.keys(keptShape).map(nameOf);

const HELP = `
A deployment and a state keep these once they are given: ${NAMES.join(', ')}.
Matchers follow a new threshold or precision at once. The others take effect at the next start.

Examples:
  tripstitch settings
  tripstitch settings set precision 0.95 --dry-run
  tripstitch settings set threshold 0.7
  tripstitch settings unset threshold --state state/`;

function changeOf([given, value]: string[], isDryRun: boolean): Change {
  const name = Object.keys(keptShape).find((key) => given === key || given === nameOf(key));
  if (name === undefined) {
    const hint = nearName(given, NAMES) || `; the kept ones are ${NAMES.join(', ')}`;
    throw new TripstitchError(
      'TRIPSTITCH_SETTINGS',
      `${JSON.stringify(given)} is not a setting that is kept${hint}`,
    );
  }
  if (isDryRun && !(name in KEPT_BY_ROLE.matcher)) {
    const message = `there is no dry run for ${nameOf(name)}, which bears only on later events or models`;
    throw new TripstitchError('TRIPSTITCH_SETTINGS', message);
  }
  const values =
    value === undefined ? {} : loadSettings({ [name]: keptShape[name] }, { flags: { [name]: value } });
  return { name: name as keyof KeptSettings, values, isDryRun };
}

export function register(program: Command): void {
  const parent = program
    .command('settings')
    .description('List or change the settings that a deployment or a state keeps, such as the threshold')
    .addHelpText('after', HELP);
  const add = (usage: string, description: string): Command => {
    const command = parent.command(usage, { isDefault: usage === 'list' }).description(description);
    command.option('--state <dir>', 'Work on the state of `match --state`, with no service');
    if (usage !== 'list') command.option('--dry-run', 'Only say how many links and ids would change');
    const readSettings = addSettings(command, {
      ...kafkaSettings,
      ...redisSettings,
      model: matcherSettings.model,
    });
    return command.addHelpText('after', HELP).action(async () => {
      const { state, dryRun = false } = command.opts<{ state?: string; dryRun?: boolean }>();
      const change = usage === 'list' ? undefined : changeOf(command.args, dryRun);
      const { onDeployment, onState } = await import('../change-setting.js');
      console.log(
        await (state === undefined ? onDeployment(await readSettings(), change) : onState(state, change)),
      );
    });
  };
  add('list', 'Show those that do not have their default');
  add('set <name> <value>', 'Change one');
  add('unset <name>', 'Take one back to its default');
}
