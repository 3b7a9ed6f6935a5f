import { addEvent, addLogin, capProfile, emptyProfile, type Profile } from '../profiles/profile.js';
import type { InputSettings } from '../settings/groups/input.js';
import { Tally } from '../sources/tally.js';
import { inputError } from './bytes.js';
import { readEvents } from './events.js';
import { alignLabels, type Label, readLabels } from './labels.js';

export interface ProfileFiles {
  events: string;
  labels?: string;
}

export interface ReadProfiles {
  /** In order of cookie id, so that nothing after this depends on the order of the file. */
  profiles: Profile[];
  events: number;
  /** A line for each thing that the user should know. */
  warnings: string[];
}

function* loginsOf(profiles: Iterable<Profile>, identified: Label[]): Generator<string> {
  for (const { bags } of profiles) yield* bags.login?.keys() ?? [];
  for (const { userKey } of identified) yield userKey;
}

/** Reads a file of events into a profile for each cookie, with the logins of a labels file added. */
export async function readProfiles(
  files: ProfileFiles,
  settings: Partial<InputSettings> = {},
  onProgress?: (events: number) => void,
): Promise<ReadProfiles> {
  // The small file goes first, so that a mistake in it shows at once.
  const given =
    files.labels === undefined ? { labels: [], warnings: [] } : await readLabels(files.labels, settings);
  const profiles = new Map<string, Profile>();
  const identified: Label[] = [];
  const withoutConsent = new Set<string>();
  const tally = new Tally();
  for await (const outcomes of readEvents(files.events, settings)) {
    for (const outcome of outcomes) {
      tally.add(outcome);
      if (outcome.kind === 'identify') identified.push(outcome);
      if (outcome.kind !== 'event') continue;
      const { event } = outcome;
      if (event.consent === false) {
        withoutConsent.add(event.cookieId);
        continue;
      }
      let profile = profiles.get(event.cookieId);
      if (profile === undefined) profiles.set(event.cookieId, (profile = emptyProfile(event.cookieId)));
      addEvent(profile, event);
    }
    onProgress?.(tally.events);
  }

  const labels = alignLabels(given.labels, loginsOf(profiles.values(), identified), settings.userKeySecret);
  const strays = labels.filter(({ cookieId }) => !profiles.has(cookieId)).length;
  if (files.labels !== undefined && strays > 0 && strays === labels.length) {
    throw inputError(
      files.labels,
      'names no cookie that is in the events; check that both files use the same ids',
    );
  }
  for (const cookieId of withoutConsent) profiles.delete(cookieId);
  for (const { cookieId, userKey } of [...identified, ...labels]) {
    const profile = profiles.get(cookieId);
    if (profile) addLogin(profile, userKey);
  }
  for (const profile of profiles.values()) capProfile(profile);

  const warnings = [...tally.warnings(), ...given.warnings];
  if (strays > 0)
    warnings.push(`${strays.toLocaleString('en')} of the labels name a cookie that has no events`);
  if (withoutConsent.size > 0) {
    warnings.push(`left out ${withoutConsent.size.toLocaleString('en')} of the cookies: consent was refused`);
  }
  const sorted = [...profiles.values()].sort((a, b) => (a.cookieId < b.cookieId ? -1 : 1));
  return { profiles: sorted, events: tally.events, warnings };
}
