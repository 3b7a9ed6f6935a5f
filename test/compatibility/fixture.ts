import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

/** See fixtures/README.md. */
export function fixture(name: string) {
  const bytes = readFileSync(new URL(`fixtures/${name}.json.gz`, import.meta.url));
  return JSON.parse(gunzipSync(bytes).toString());
}
