// Sorts the commands and their flags by what a user is doing.
import type { Command } from 'commander';
import { settingGroups } from '../settings/catalogue.js';
import { flagName } from '../settings/load.js';

/** Every command, in the order of the manual. */
export const TASKS: Record<string, string[]> = {
  'Try it:': ['demo', 'simulate'],
  'Work on files:': ['parse', 'evaluate', 'match', 'train', 'embed'],
  'Go live:': ['doctor', 'restore', 'backfill', 'run', 'produce', 'tail'],
  'Look up and review:': ['lookup', 'explain', 'similar', 'link', 'unlink', 'undo', 'rulings'],
  'Answer privacy requests:': ['export', 'forget', 'audit'],
  'Operate the service:': ['models', 'settings', 'snapshot', 'dead-letters'],
};

/** By the name of a group of settings. The flags of any other stand with the command's own. */
const FLAG_HEADINGS: Record<string, string> = {
  input: 'Reading events:',
  linking: 'Linking:',
  resolve: 'Linking:',
  training: 'Training:',
  trainer: 'Training:',
  client: 'HTTP:',
  http: 'HTTP:',
  kafka: 'Kafka:',
  redis: 'Redis:',
};

const ENVIRONMENT =
  '\nA flag that takes a setting can also be given in the environment, such as --kafka-brokers as TRIPSTITCH_KAFKA_BROKERS.';

export async function arrangeHelp(program: Command): Promise<void> {
  const headings = new Map<string | undefined, string | undefined>();
  for (const [name, group] of await settingGroups())
    for (const key of Object.keys(group)) headings.set(flagName(key), FLAG_HEADINGS[name]);
  const arrange = (command: Command): void => {
    for (const option of command.options) option.helpGroup(headings.get(option.long) ?? 'Options:');
    if (command.options.some(({ long }) => long === '--config')) command.addHelpText('after', ENVIRONMENT);
    command.commands.forEach(arrange);
  };
  for (const command of program.commands) {
    command.helpGroup(Object.keys(TASKS).find((task) => TASKS[task].includes(command.name())) ?? 'Commands:');
    arrange(command);
  }
}
