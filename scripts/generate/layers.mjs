import { readdir } from 'node:fs/promises';

/**
 * The folders of src, in the order in which data flows. A folder may import only from those before it.
 * `paper` and `matching` share a layer: the first implements the second's Scorer, and the second picks a method.
 */
const LAYERS = [
  'events',
  'settings',
  'profiles',
  'trips',
  'sources',
  'learning',
  'embedding',
  'matching paper',
  'linking',
  'training',
  'batch',
  'files',
  'evaluation',
  'directory',
  'simulation',
  'http',
  'kafka',
  'redis',
  'ingest',
  'service',
  'cli',
].map((layer) => layer.split(' '));

/** Each client library stays behind the interface of one folder. */
const CLIENTS = { kafkajs: 'kafka', ioredis: 'redis' };

function restrict(files, later, own = []) {
  const patterns = Object.entries(CLIENTS)
    .filter(([, folder]) => !own.includes(folder))
    .map(([client, folder]) => ({ regex: `^${client}(/|$)`, message: `Go through src/${folder}.` }));
  if (later.length > 0) {
    patterns.push({
      regex: `^(\\.\\.?/)+(${later.join('|')})/`,
      message: 'That is a later layer: see scripts/generate/layers.mjs.',
    });
  }
  return { files, rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

/** Lint rules that keep imports flowing one way, and so keep Kafka and Redis out of the core. */
export async function layerRules() {
  const all = LAYERS.flat();
  for (const entry of await readdir(new URL('../../src', import.meta.url), { withFileTypes: true })) {
    if (entry.isDirectory() && !all.includes(entry.name)) {
      throw new Error(`src/${entry.name} needs a place among the layers in scripts/generate/layers.mjs`);
    }
  }
  const layers = LAYERS.map((folders, at) => {
    const files = folders.map((folder) => `src/${folder}/**`);
    return restrict(files, LAYERS.slice(at + 1).flat(), folders);
  });
  // Files directly in src lie under every layer, except the library's entry, which lies over them.
  return { plugins: [], overrides: [restrict(['src/*.ts'], all), restrict(['src/index.ts'], []), ...layers] };
}
