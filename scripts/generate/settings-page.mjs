import { readdir } from 'node:fs/promises';
import { Command } from 'commander';
import { z } from 'zod';
import { settingGroups } from '../../dist/settings/catalogue.js';
import { envName, flagName } from '../../dist/settings/load.js';

const INTRODUCTION = `# Settings

<!-- Generated from src/settings/groups by \`npm run generate\`. -->

Every setting has three spellings. A flag wins over the environment, and the environment over the file.

| Where | Example |
| --- | --- |
| Flag | \`--kafka-brokers a:9092,b:9092\` |
| Environment (an empty variable counts as unset) | \`TRIPSTITCH_KAFKA_BROKERS=a:9092,b:9092\` |
| A YAML or JSON file, named by \`--config\` or \`TRIPSTITCH_CONFIG\` | \`kafkaBrokers: [a:9092, b:9092]\` |

One file can serve all commands. An unknown name in it is an error. Give passwords, tokens and secrets in the
environment or the file, because other users of a machine can read flags.

\`TRIPSTITCH_NATIVE=false\`, in the environment only, turns the native back ends off where they are installed.
`;

const HEADINGS = { http: 'HTTP', client: 'API client' };

const code = (text) => `\`${text}\``;
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;

/** Outside code spans, Markdown would take `<prefix>` for a tag and hide it. */
const prose = (text) => text.replace(/`[^`]*`|[<*]/g, (match) => (match.length > 1 ? match : `\\${match}`));

function range(schema) {
  const bounds = z.toJSONSchema(schema, { unrepresentable: 'any' });
  const parts = [
    bounds.minimum !== undefined && `≥ ${bounds.minimum}`,
    bounds.exclusiveMinimum !== undefined && `> ${bounds.exclusiveMinimum}`,
    bounds.maximum < Number.MAX_SAFE_INTEGER && `≤ ${bounds.maximum}`,
    bounds.exclusiveMaximum !== undefined && `< ${bounds.exclusiveMaximum}`,
  ].filter(Boolean);
  return parts.length > 0 ? ` (${parts.join(', ')})` : '';
}

function settingRow([key, schema]) {
  const fallback = schema.safeParse(undefined).data;
  const shown = typeof fallback === 'string' ? fallback : JSON.stringify(fallback);
  const meaning = prose(schema.description) + range(schema);
  return row([code(key), code(envName(key)), shown ? code(shown) : '', meaning]);
}

async function commands() {
  const program = new Command();
  const folder = new URL('../../dist/cli/commands/', import.meta.url);
  for (const file of (await readdir(folder)).filter((name) => name.endsWith('.js')).sort()) {
    (await import(new URL(file, folder).href)).register(program);
  }
  return program.commands;
}

const takes = (command, flag) =>
  command.options.some((option) => option.long === flag) ||
  command.commands.some((child) => takes(child, flag));

export async function settingsPage() {
  const all = await commands();
  const sections = [...(await settingGroups())].map(([name, group]) => {
    const flags = Object.keys(group).map(flagName);
    const users = all.filter((command) => flags.every((flag) => takes(command, flag)));
    return [
      `## ${HEADINGS[name] ?? name[0].toUpperCase() + name.slice(1)}\n`,
      ...(users.length > 0 ? [`Commands: ${users.map((user) => code(user.name())).join(', ')}.\n`] : []),
      row(['Setting', 'Environment', 'Default', 'Meaning']),
      row(['---', '---', '---', '---']),
      ...Object.entries(group).map(settingRow),
      '',
    ].join('\n');
  });
  return [INTRODUCTION, ...sections].join('\n');
}
