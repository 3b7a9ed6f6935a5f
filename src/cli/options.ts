import { type Command, Option } from 'commander';
import { allSettings } from '../settings/catalogue.js';
import { envName, flagName, loadSettings, type SettingsOf, type Shape } from '../settings/load.js';

/**
 * Gives a command a flag for each setting of a group, and `--config`.
 * Returns the function that its action calls to get the validated settings.
 */
export function addSettings<Group extends Shape>(
  command: Command,
  group: Group,
): () => Promise<SettingsOf<Group>> {
  for (const [key, schema] of Object.entries(group)) {
    const fallback: unknown = schema.safeParse(undefined).data;
    const shown = fallback === undefined ? '' : `default: ${JSON.stringify(fallback)}, `;
    const value = typeof fallback === 'boolean' ? '[true|false]' : '<value>';
    const help = `${schema.description} (${shown}env: ${envName(key)})`;
    command.addOption(new Option(`${flagName(key)} ${value}`, help));
  }
  command.addOption(new Option('--config <file>', 'Settings in YAML or JSON').env('TRIPSTITCH_CONFIG'));
  return async () => {
    const flags = command.opts<{ config?: string }>();
    const file = flags.config ? { path: flags.config, known: await allSettings() } : undefined;
    return loadSettings(group, { flags, env: process.env, file });
  };
}
