import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, TripstitchError } from '../support/errors.js';
import { type Model, parseModel } from './model.js';

const FILE = 'model.json';

/** Takes the folder that `train` wrote, or the file in it. */
export async function readModel(path: string): Promise<Model> {
  const file = /\.json$/i.test(path) ? path : join(path, FILE);
  const bytes = await readFile(file).catch((cause: unknown) => {
    const message = `no model at ${path} (${messageOf(cause)}); \`tripstitch train\` writes one`;
    throw new TripstitchError('TRIPSTITCH_MODEL_MISSING', message, { cause });
  });
  return parseModel(new TextDecoder().decode(bytes));
}

/** A reader sees the old model or the new one, never a part. */
export async function writeModel(folder: string, model: Model): Promise<void> {
  await mkdir(folder, { recursive: true });
  // Indented for reading and diffing, but with each list of numbers on one line.
  const text = JSON.stringify(model, undefined, 1).replace(/\[\n[-\d.e+,\s]+\]/g, (list) =>
    list.replace(/\s/g, ''),
  );
  const draft = join(folder, `${FILE}.${process.pid}`);
  await writeFile(draft, `${text}\n`);
  await rename(draft, join(folder, FILE));
}
