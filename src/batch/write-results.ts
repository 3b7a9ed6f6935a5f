import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeFolder } from '../support/write-folder.js';
import { fileOf, OUT_FORMATS, type Table, type TableOptions, writeTable } from './tables.js';

const ALWAYS = ['matches', 'candidates', 'travellers'];

function summaryIn(folder: string): Promise<string> {
  return readFile(join(folder, 'summary.json'), 'utf8').catch(() => '');
}

/** The run on a state whose results a folder has, if any. */
export async function runIdIn(folder: string): Promise<string | undefined> {
  return /"run": "(\w+)"/.exec(await summaryIn(folder))?.[1];
}

/** The tables of an earlier run. A file called changes or history is one only if that run's summary lists it. */
async function earlierTables(folder: string): Promise<string[]> {
  const summary = await summaryIn(folder);
  return [...ALWAYS, 'changes', 'history'].flatMap((name) =>
    OUT_FORMATS.map((outFormat) => fileOf({ name }, { outFormat })).filter(
      (file) => summary.includes(`"${file}"`) || (ALWAYS.includes(name) && file.endsWith('.csv')),
    ),
  );
}

/** Replaces the results in a folder with these tables, and these texts by their files' names. */
export async function writeResults(
  folder: string,
  tables: readonly Table[],
  texts: Record<string, string>,
  options: TableOptions,
): Promise<void> {
  const write = async (draft: string): Promise<void> => {
    for (const table of tables) await writeTable(draft, table, options);
    for (const [name, text] of Object.entries(texts)) await writeFile(join(draft, name), text);
  };
  await writeFolder(folder, write, { obsolete: await earlierTables(folder) });
}
