import { readFileSync } from 'node:fs';
import { LineCounter, parse as parseYaml, YAMLError } from 'yaml';
import { z } from 'zod';
import { messageOf, TripstitchError } from '../support/errors.js';
import { nearName, problemOf } from './problems.js';

export type Shape = Record<string, z.ZodType>;
export type SettingsOf<Group extends Shape> = Readonly<z.output<z.ZodObject<Group>>>;

export function flagName(key: string): string {
  return `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export function envName(key: string): string {
  return `TRIPSTITCH_${key.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
}

function readSettingsFile(path: string, known: Shape): Record<string, unknown> {
  const lineCounter = new LineCounter();
  let content: unknown;
  try {
    // The parser takes a lone carriage return for text, and its pretty errors quote the line, which may hold a secret.
    const text = readFileSync(path, 'utf8').replace(/\r\n?/g, '\n');
    content = parseYaml(text, { prettyErrors: false, lineCounter }) ?? {};
  } catch (cause) {
    const line = cause instanceof YAMLError ? `, line ${lineCounter.linePos(cause.pos[0]).line}` : '';
    throw new TripstitchError('TRIPSTITCH_SETTINGS', `cannot read ${path}${line}: ${messageOf(cause)}`, {
      cause,
    });
  }
  const file = z.record(z.string(), z.unknown()).safeParse(content);
  if (!file.success) {
    throw new TripstitchError('TRIPSTITCH_SETTINGS', `${path} must hold a map of settings, in YAML or JSON`);
  }
  const unknown = Object.keys(file.data).filter((key) => !Object.hasOwn(known, key));
  if (unknown.length > 0) {
    const hint = nearName(unknown[0], Object.keys(known));
    throw new TripstitchError(
      'TRIPSTITCH_SETTINGS',
      `${path} has unknown settings: ${unknown.join(', ')}${hint}`,
    );
  }
  return Object.fromEntries(Object.entries(file.data).filter(([, value]) => value !== null));
}

function deepFreeze<Value>(value: Value): Value {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

export interface SettingsSources {
  flags?: Record<string, unknown>;
  env?: Record<string, string | undefined>;
  /** A YAML or JSON file, and every setting that it may hold: one file serves all commands. */
  file?: { path: string; known: Shape };
}

/** The values that the user gave, unchecked. Flags win over the environment, and the environment over the file. */
export function givenValues(
  group: Shape,
  { flags = {}, env = {}, file }: SettingsSources,
): Record<string, unknown> {
  const saved = file ? readSettingsFile(file.path, file.known) : {};
  return Object.fromEntries(
    Object.keys(group).map((key) => [key, flags[key] ?? (env[envName(key)] || saved[key])]),
  );
}

/** Checks the values, and fills in the defaults. All problems are reported together. */
export function loadSettings<Group extends Shape>(group: Group, sources: SettingsSources): SettingsOf<Group> {
  const given = givenValues(group, sources);
  const result = z.object(group).safeParse(given);
  if (result.success) return deepFreeze(result.data);
  const problems = result.error.issues.map((issue) => {
    const { path } = issue;
    const key = String(path[0]);
    const message = problemOf(key, group[key], given[key], issue);
    return `${[flagName(key), ...path.slice(1).map(String)].join('.')} (${envName(key)}): ${message}`;
  });
  throw new TripstitchError('TRIPSTITCH_SETTINGS', [...new Set(problems)].join('; '));
}
