// The steps of `match`, in this process, so that one reading and one training serve several results.
import { join } from 'node:path';
import { linkAll, trainAndScore } from '../dist/batch/match-all.js';
import { readProfiles } from '../dist/batch/read-profiles.js';
import { resultTables } from '../dist/batch/results.js';
import { summarise } from '../dist/batch/summary/summary.js';
import { writeResults } from '../dist/batch/write-results.js';
import { configureNativeLibraries } from '../dist/index/vectors/backends.js';
import { inputSettings } from '../dist/settings/groups/input.js';
import { linkingSettings } from '../dist/settings/groups/linking.js';
import { trainingSettings } from '../dist/settings/groups/training.js';
import { loadSettings } from '../dist/settings/load.js';
import { scratch } from './files-support.mjs';

configureNativeLibraries();

const settingsOf = (flags) =>
  loadSettings({ ...linkingSettings, ...trainingSettings, ...inputSettings }, { flags });

export async function read(events, labels, flags = {}) {
  return (await readProfiles({ events, labels }, settingsOf(flags))).profiles;
}

/** Trains, unless it is given a model, and scores. `write` links with more settings, and returns its folder. */
export async function match(profiles, { model: saved, leaveOut, ...flags } = {}) {
  const { model, scored } = await trainAndScore(profiles, saved, { ...settingsOf(flags), leaveOut });
  const write = async (more = {}) => {
    const [out, settings] = [join(scratch, 'out'), settingsOf({ ...flags, ...more })];
    const linked = linkAll(scored, model, settings);
    const summary = JSON.stringify(summarise(profiles, linked, model, settings, []));
    await writeResults(out, resultTables(linked), { 'summary.json': summary }, {});
    return out;
  };
  return { model, write };
}
