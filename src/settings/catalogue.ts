import { readdir } from 'node:fs/promises';
import type { Shape } from './load.js';

/** Every group of settings, by the name of its file in `groups`. Each file exports one group. */
export async function settingGroups(): Promise<Map<string, Shape>> {
  const folder = new URL('groups/', import.meta.url);
  const groups = new Map<string, Shape>();
  for (const file of (await readdir(folder)).filter((name) => /^[\w-]+\.[jt]s$/.test(name)).sort()) {
    const module = (await import(new URL(file, folder).href)) as Record<string, Shape>;
    groups.set(file.slice(0, -3), Object.values(module)[0]);
  }
  return groups;
}

export async function allSettings(): Promise<Shape> {
  return Object.fromEntries([...(await settingGroups()).values()].flatMap((group) => Object.entries(group)));
}
