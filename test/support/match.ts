// `match` without a process of its own, which would take longer to start than the work does.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { matchDaily } from '../../src/cli/match-daily.js';
import { matchFiles } from '../../src/cli/match-files.js';
import { allSettings } from '../../src/settings/catalogue.js';
import { loadSettings } from '../../src/settings/load.js';
import { writeModel } from '../../src/training/folder.js';
import { tempFolder } from './cli.js';

export function eventsFile(events: readonly object[]): string {
  const path = join(tempFolder(), 'events.jsonl');
  writeFileSync(path, events.map((event) => JSON.stringify(event)).join('\n'));
  return path;
}

export function filesIn(folder: string): Record<string, string> {
  return Object.fromEntries(
    readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'latin1')]),
  );
}

/** Of a table whose cells need no quotes. */
export function rowsIn(folder: string, table: string): string[][] {
  const lines = readFileSync(join(folder, `${table}.csv`), 'utf8')
    .trim()
    .split('\n');
  return lines.slice(1).map((line) => line.split(','));
}

/** `events` is a list of records, or of paths. */
export async function matchInProcess(
  events: readonly any[],
  model,
  flags: Record<string, unknown> = {},
  given = {},
) {
  const all: any = loadSettings(await allSettings(), { flags: given });
  const own: any = { out: tempFolder(), model: model && tempFolder(), ...flags };
  if (model) await writeModel(own.model, model);
  const notes: string[] = [];
  const progress: any = { stage() {}, count() {}, note: (text) => notes.push(text) };
  const inputs = events.every((one) => typeof one === 'string') ? events : eventsFile(events);
  const lines = await (own.state
    ? matchDaily(inputs, own, { all, given }, progress)
    : matchFiles(inputs, own, all, progress));
  return { out: own.out as string, lines, notes };
}
