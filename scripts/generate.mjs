// Writes the files that are derived from code. With --check, it only names those that are out of date.
import { readFile, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { format, resolveConfig } from 'prettier';
import { dashboard } from './generate/dashboard.mjs';
import { layerRules } from './generate/layers.mjs';
import { settingsPage } from './generate/settings-page.mjs';
import { valuesSchema } from './generate/values-schema.mjs';

const files = {
  '.oxlintrc.layers.json': layerRules,
  'docs/settings.md': settingsPage,
  'helm/tripstitch/values.schema.json': valuesSchema,
  'helm/tripstitch/files/dashboard.json': dashboard,
};

const { check } = parseArgs({ options: { check: { type: 'boolean' } } }).values;
for (const [name, generate] of Object.entries(files)) {
  const filepath = fileURLToPath(new URL(`../${name}`, import.meta.url));
  const content = await generate();
  const text =
    typeof content === 'string'
      ? content
      : await format(JSON.stringify(content), { ...(await resolveConfig(filepath)), filepath });
  if (!check) await writeFile(filepath, text);
  else if (text !== (await readFile(filepath, 'utf8'))) {
    console.error(`error: ${name} is out of date; run \`npm run generate\``);
    process.exitCode = 1;
  }
}
