// Training is the costliest thing that the tests do, so those that only need a model share one.
import { createHash } from 'node:crypto';
import { mkdir, open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { tryLock } from 'fs-native-extensions';
import { glob } from 'tinyglobby';
import { readModel, writeModel } from '../../src/training/folder.js';
import type { Model } from '../../src/training/model.js';
import { trainModel } from '../../src/training/train.js';
import type { Profile } from '../../src/profiles/profile.js';

const ROOT = fileURLToPath(new URL('../../', import.meta.url));
/** Lint keeps training from importing these. */
const UNUSED_BY_TRAINING = ['src/{api,cli,drivers,evaluation}/**'];

async function keyOf(profiles: readonly Profile[]): Promise<string> {
  const hash = createHash('sha256');
  const files = await glob(['src/**', 'package-lock.json', 'test/support/models.ts'], {
    cwd: ROOT,
    ignore: UNUSED_BY_TRAINING,
  });
  for (const file of files.sort()) hash.update(await readFile(join(ROOT, file)));
  const input = JSON.stringify(profiles, (_, value) => (value instanceof Map ? [...value] : value));
  return hash.update(input).digest('hex');
}

/** A model of these profiles, without the Siamese encoder. It is trained again when they or the code change. */
export async function cachedModel(name: string, profiles: readonly Profile[]): Promise<Model> {
  const folder = join(ROOT, '.cache/models', name);
  const key = await keyOf(profiles);
  await mkdir(folder, { recursive: true });
  const stamp = await open(join(folder, 'key'), 'a+');
  try {
    while (!tryLock(stamp.fd, { shared: false })) await sleep(100);
    if ((await stamp.readFile('utf8')) !== key) {
      await stamp.truncate();
      await writeModel(folder, await trainModel(profiles, { siameseBudgetMs: 0 }));
      await stamp.appendFile(key);
    }
    return await readModel(folder);
  } finally {
    await stamp.close();
  }
}
