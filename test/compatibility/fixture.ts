import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

/** See fixtures/README.md. */
export function fixture(name: string) {
  const bytes = readFileSync(new URL(`fixtures/${name}.json.gz`, import.meta.url));
  return JSON.parse(gunzipSync(bytes).toString());
}

/** Writes out the state folder of the second release. */
export function restoreState(folder: string): void {
  mkdirSync(folder, { recursive: true });
  for (const [name, bytes] of Object.entries<string>(fixture('second-state').files))
    writeFileSync(join(folder, name), bytes, 'latin1');
}
