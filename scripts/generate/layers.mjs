import { readdir } from 'node:fs/promises';

/** The folders of src, in the order in which data flows. A folder may import only from those before it. */
const LAYERS = [
  'support',
  'settings',
  'input',
  'profiles',
  'index',
  'scoring',
  'linking',
  'training',
  'engine',
  'api',
  'batch',
  'library',
  'stream',
  'evaluation',
  'cli',
];

/** Each client library stays behind the interface of one folder. */
const CLIENTS = { kafkajs: 'stream/kafka', ioredis: 'stream/redis' };

/** The one file that may reach into kafkajs's source. */
const PATCHES = `src/${CLIENTS.kafkajs}/patches.ts`;

function restrict(files, later, own) {
  const patterns = Object.entries(CLIENTS)
    .filter(([, folder]) => folder !== own)
    .map(([client, folder]) => ({ regex: `^${client}(/|$)`, message: `Go through src/${folder}.` }));
  if (own === CLIENTS.kafkajs && files !== PATCHES) {
    // `createRequire` would get round the rule.
    const message = `Use kafkajs's public API, or mend it in ${PATCHES}.`;
    patterns.push({ regex: '^(kafkajs/|(node:)?module$)', message });
  }
  if (later.length > 0) {
    patterns.push({
      regex: `^(\\.\\.?/)+(${later.join('|')})/`,
      message: 'That is a later layer: see scripts/generate/layers.mjs.',
    });
  }
  return { files: [files], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

/** Lint rules that keep imports flowing one way, and so keep Kafka and Redis out of the core. */
export async function layerRules() {
  for (const entry of await readdir(new URL('../../src', import.meta.url), { withFileTypes: true })) {
    if (!LAYERS.includes(entry.name) && entry.name !== 'index.ts') {
      throw new Error(`src/${entry.name} needs a place among the layers in scripts/generate/layers.mjs`);
    }
  }
  const after = (folder) => LAYERS.slice(LAYERS.indexOf(folder.split('/')[0]) + 1);
  const folders = [...LAYERS, ...Object.values(CLIENTS)].map((folder) =>
    restrict(`src/${folder}/**`, after(folder), folder),
  );
  folders.push(restrict(PATCHES, after(CLIENTS.kafkajs), CLIENTS.kafkajs));
  return { plugins: [], overrides: [restrict('src/index.ts', []), ...folders] };
}
