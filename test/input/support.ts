import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readEvents } from '../../src/input/files/events.js';
import { Tally } from '../../src/input/sources/tally.js';
import { tempFolder } from '../support/cli.js';

export const folder = tempFolder();
export const fixture = (name) => join(import.meta.dirname, 'fixtures', name);

export function file(content, name: string = randomUUID()) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

export async function outcomesOf(path, settings = {}) {
  const outcomes: any[] = [];
  for await (const batch of readEvents(path, settings)) outcomes.push(...batch);
  return outcomes;
}

/** Each event's cookie, and the reason for every other record. */
export const fatesOf = async (path, settings = {}) =>
  (await outcomesOf(path, settings)).map(({ event, kind, reason }) =>
    event ? `${event.cookieId}${event.consent === false ? ' refuses' : ''}` : (reason ?? kind),
  );

export const eventsOf = async (path, settings = {}) =>
  (await outcomesOf(path, settings)).map(({ event }) => event);

export async function warningsOf(path, settings = {}) {
  const tally = new Tally();
  for (const outcome of await outcomesOf(path, settings)) tally.add(outcome);
  return tally.warnings();
}
