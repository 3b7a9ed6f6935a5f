import { type Command, Option } from 'commander';
import { allSettings } from '../settings/catalogue.js';
import { flagName, givenValues, loadSettings, type SettingsOf, type Shape } from '../settings/load.js';

/** A longer one is left to the manual. */
const LONGEST_DEFAULT = 40;

/** Gets the validated settings. Its `both` gets those that the user gave too, without the defaults. */
export interface SettingsGetter<Settings> {
  (): Promise<Settings>;
  both(): Promise<{ all: Settings; given: Partial<Settings> }>;
}

/**
 * Gives a command a flag for each setting of a group, and `--config`.
 * Returns the function that its action calls to get the validated settings.
 */
export function addSettings<Group extends Shape>(
  command: Command,
  group: Group,
): SettingsGetter<SettingsOf<Group>> {
  for (const [key, schema] of Object.entries(group)) {
    const fallback = schema.safeParse(undefined).data as string | number | boolean | string[] | undefined;
    const shown = [fallback ?? []].flat().join(',');
    const value = typeof fallback === 'boolean' ? '[true|false]' : '<value>';
    const isShown = shown !== '' && shown !== 'false' && shown.length <= LONGEST_DEFAULT;
    const help = `${schema.description}${isShown ? ` (default: ${shown})` : ''}`;
    command.addOption(new Option(`${flagName(key)} ${value}`, help));
  }
  command.addOption(new Option('--config <file>', 'Settings in YAML or JSON').env('TRIPSTITCH_CONFIG'));
  const both: SettingsGetter<SettingsOf<Group>>['both'] = async () => {
    const flags = command.opts<{ config?: string }>();
    const file = flags.config ? { path: flags.config, known: await allSettings() } : undefined;
    const values = givenValues(group, { flags, env: process.env, file });
    const all = loadSettings(group, { flags: values });
    const given = Object.entries(all).filter(([key]) => values[key] !== undefined);
    return { all, given: Object.fromEntries(given) as Partial<SettingsOf<Group>> };
  };
  return Object.assign(async () => (await both()).all, { both });
}
