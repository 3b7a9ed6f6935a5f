import { z } from 'zod';
import { settingGroups } from '../../dist/settings/catalogue.js';

const INTRODUCTION = `# Settings

<!-- Generated from src/settings/groups by \`npm run generate\`. -->

The setting \`kafkaBrokers\` is the flag \`--kafka-brokers\`, the variable \`TRIPSTITCH_KAFKA_BROKERS\`, and a key in the YAML
or JSON file that \`--config\` or \`TRIPSTITCH_CONFIG\` names. The others are spelled in the same way. A flag wins over a
variable, and a variable over the file. Give secrets in a variable or the file, because other users of a machine can read
flags. \`tripstitch COMMAND --help\` shows which settings a command takes.

\`TRIPSTITCH_NATIVE=false\`, as a variable only, turns the native back ends off.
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

function shownDefault(key, schema) {
  const fallback = String(schema.safeParse(undefined).data ?? '');
  return fallback && code(fallback);
}

const settingRow = ([key, schema]) =>
  row([code(key), shownDefault(key, schema), prose(schema.description) + range(schema)]);

export async function settingsPage() {
  const sections = [...(await settingGroups())].map(([name, group]) =>
    [
      `## ${HEADINGS[name] ?? name[0].toUpperCase() + name.slice(1)}\n`,
      row(['Setting', 'Default', 'Meaning']),
      '|---|---|---|',
      ...Object.entries(group).map(settingRow),
      '',
    ].join('\n'),
  );
  return [INTRODUCTION, ...sections].join('\n');
}
