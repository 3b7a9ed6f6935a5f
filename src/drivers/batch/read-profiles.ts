import { PackedProfiles } from '../../profiles/packed.js';
import type { InputSettings } from '../../settings/groups/input.js';
import { Tally } from '../../input/sources/tally.js';
import { counted } from '../../wording.js';
import { inputError } from '../../input/files/bytes.js';
import { requireEvents } from '../../input/files/events.js';
import { type Inputs, listFiles } from '../../input/files/inputs.js';
import { gatherEvents } from './gather-events.js';
import { alignLabels, readLabels } from '../../input/files/labels.js';
import { Repeats } from './repeats.js';

export interface ProfileFiles {
  events: Inputs;
  labels?: string;
}

export interface ReadProfiles {
  profiles: PackedProfiles;
  events: number;
  /** A line for each thing that the user should know. */
  warnings: string[];
}

function requireUsable(inputs: Inputs, { events, identifies, setAside, refused }: Tally): void {
  const refusals = [...refused.values()].map(({ lines, file, message }) => ({
    line: lines[0],
    file,
    message,
  }));
  requireEvents(inputs, events + identifies + setAside.size, refusals.sort((a, b) => a.line - b.line)[0]);
}

/** Reads files of events into a profile for each cookie, with the logins of a labels file added. */
export async function readProfiles(
  files: ProfileFiles,
  settings: Partial<InputSettings> = {},
  onProgress?: (events: number) => void,
): Promise<ReadProfiles> {
  // The small file goes first, so that a mistake in it shows at once.
  const given =
    files.labels === undefined ? { labels: [], warnings: [] } : await readLabels(files.labels, settings);
  const profiles = new PackedProfiles();
  let read = 0;
  const repeats = new Repeats();
  const parts = await gatherEvents(await listFiles(files.events, files.labels), settings, {
    repeats,
    take({ events, parcel }) {
      if (parcel) profiles.add(parcel);
      onProgress?.((read += events));
    },
  });
  const tally = new Tally();
  for (const part of parts) tally.merge(part.tally);
  requireUsable(files.events, tally);

  const identified = parts.flatMap((part) => part.identified);
  const logins = parts.flatMap((part) => [...part.logins]);
  const labels = alignLabels(given.labels, logins, settings.userKeySecret);
  const withoutConsent = new Set(parts.flatMap((part) => [...part.withoutConsent]));
  const strays = labels.filter(
    ({ cookieId }) => !profiles.has(cookieId) && !withoutConsent.has(cookieId),
  ).length;
  if (files.labels !== undefined && strays > 0 && strays === labels.length) {
    throw inputError(
      files.labels,
      'names no cookie that is in the events; check that both files use the same ids',
    );
  }
  for (const cookieId of withoutConsent) profiles.delete(cookieId);
  for (const { cookieId, userKey } of [...identified, ...labels]) profiles.addLogin(cookieId, userKey);

  const warnings = [...tally.warnings(), ...given.warnings];
  if (repeats.count > 0)
    warnings.push(`left out ${counted(repeats.count, 'event')}: the cookie has had that eventId already`);
  if (strays > 0) warnings.push(`left out ${counted(strays, 'label')}: the cookie has no events`);
  if (withoutConsent.size > 0)
    warnings.push(`left out ${counted(withoutConsent.size, 'cookie')}: consent was refused`);
  return { profiles, events: tally.events, warnings };
}
