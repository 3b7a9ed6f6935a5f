import { PackedProfiles } from '../profiles/packed.js';
import type { ThreadSettings } from '../settings/groups/batch.js';
import type { InputSettings } from '../settings/groups/input.js';
import { Tally } from '../input/sources/tally.js';
import type { Headway } from '../support/headway.js';
import { counted, grouped } from '../support/wording.js';
import { inputError } from '../input/files/bytes.js';
import { requireEvents } from '../input/files/events.js';
import { type Inputs, isPipe, listFiles } from '../input/files/inputs.js';
import { type ConsentFindings, type EarlierConsent, refusersOf } from './consents.js';
import { gatherEvents, OrderNeeded, type Sink } from './gather-events.js';
import { type Label, readLabels } from '../input/files/labels.js';
import { mergePlaces, type Places } from '../input/files/places.js';
import type { Findings } from './gatherer.js';
import { Repeats } from './repeats.js';

export interface ProfileFiles {
  events: Inputs;
  labels?: string;
}

/** What earlier runs left, as far as it bears on reading. */
export interface Earlier {
  /** The files that they have not read. There may be none. */
  paths: string[];
  /** Those of `paths` that they have read but for some refused records, and the places of those. */
  only?: ReadonlyMap<string, Places>;
  knows(cookieId: string): boolean;
  eventIdsOf(this: void, cookieId: string): number[] | undefined;
  /** Absent if no cookie has answered. */
  consentOf?: EarlierConsent;
}

export interface ReadProfiles {
  profiles: PackedProfiles;
  events: number;
  /** A line for each thing that the user should know. */
  warnings: string[];
  /** The cookies of which a refusal of consent has erased all that came before it. */
  erased: Set<string>;
  consents: ConsentFindings[];
  repeats: Repeats;
  /** The records that were refused, by the path of their file. */
  refused: Map<string, Places>;
  /** From identify calls, and from the labels of cookies that earlier runs know. */
  loginsWithoutEvents: Label[];
}

function requireUsable(inputs: Inputs, { events, identifies, setAside, refused }: Tally): void {
  const refusals = [...refused.values()].map(({ lines, file, message }) => ({
    line: lines[0],
    file,
    message,
  }));
  requireEvents(inputs, events + identifies + setAside.size, refusals.sort((a, b) => a.line - b.line)[0]);
}

interface Reading {
  profiles: PackedProfiles;
  repeats: Repeats;
  parts: Findings[];
  refused: Set<string>;
  erased: Set<string>;
  /** Cookies that refused consent and granted it again, where threads have mixed their events. */
  unsure: Set<string>;
}

async function gather(
  paths: string[],
  settings: Partial<InputSettings> & ThreadSettings,
  inOrder: boolean,
  onProgress?: (headway: Headway) => void,
  earlier?: Earlier,
): Promise<Reading> {
  const [profiles, repeats] = [new PackedProfiles(), new Repeats(earlier?.eventIdsOf)];
  const erased = new Set<string>();
  let [read, share] = [0, 0];
  const sink: Sink = {
    repeats,
    consentOf: earlier?.consentOf,
    only: earlier?.only,
    onShare: (now) => (share = now),
    take({ events, encoded }) {
      if (encoded) profiles.add(encoded);
      onProgress?.({ done: (read += events), unit: 'event', share });
    },
    erase(cookieId) {
      profiles.delete(cookieId);
      erased.add(cookieId);
    },
  };
  const parts = await gatherEvents(paths, settings, sink, inOrder);
  const { refused, returned } = refusersOf(parts.map(({ consent }) => consent));
  return {
    profiles,
    repeats,
    parts,
    refused,
    erased,
    unsure: parts.length > 1 ? returned : new Set<string>(),
  };
}

/**
 * Threads cannot tell which of a cookie's events came after its refusal, so if one returns, all is read again in
 * order. A pipe has only one reading, so there such a cookie stays out.
 */
async function gatherAll(
  paths: string[],
  settings: Partial<InputSettings> & ThreadSettings,
  onProgress: (headway: Headway) => void,
  earlier?: Earlier,
): Promise<Reading> {
  try {
    const gathered = await gather(paths, settings, false, onProgress, earlier);
    if (gathered.unsure.size === 0 || paths.some(isPipe)) return gathered;
  } catch (error) {
    if (!(error instanceof OrderNeeded)) throw error;
  }
  return gather(paths, settings, true, onProgress, earlier);
}

/** Reads files of events into a profile for each cookie, with the logins of a labels file added. */
export async function readProfiles(
  files: ProfileFiles,
  settings: Partial<InputSettings> & ThreadSettings = {},
  onProgress?: (headway: Headway) => void,
  earlier?: Earlier,
): Promise<ReadProfiles> {
  // The labels are read while the threads start. A mistake in them shows first, and at once.
  const labelling =
    files.labels === undefined
      ? Promise.resolve({ labels: [], warnings: [] })
      : readLabels(files.labels, settings);
  const stop = new AbortController();
  labelling.catch((error: unknown) => stop.abort(error));
  const report = (headway: Headway): void => {
    stop.signal.throwIfAborted();
    onProgress?.(headway);
  };
  const reading = (async () => {
    const paths = earlier?.paths ?? (await listFiles(files.events, files.labels));
    // A pipe may be silent for long, and what is read of it is gone.
    if (paths.some(isPipe)) await labelling;
    return { paths, gathered: await gatherAll(paths, settings, report, earlier) };
  })();
  await reading.catch(() => undefined);
  const given = await labelling;
  const { paths, gathered } = await reading;
  const { profiles, repeats, parts, refused, unsure } = gathered;
  const withoutConsent = new Set([...refused, ...unsure]);
  const tally = new Tally();
  for (const part of parts) tally.merge(part.tally);
  if (paths.some((path) => !earlier?.only?.has(path))) requireUsable(files.events, tally);

  const identified = parts.flatMap((part) => part.identified);
  const { labels } = given;
  const strays = labels.filter(
    ({ cookieId }) => !profiles.has(cookieId) && !withoutConsent.has(cookieId) && !earlier?.knows(cookieId),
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
  if (unsure.size > 0)
    warnings.push(
      `${grouped(unsure.size)} of them granted it later: give a file rather than a pipe to count them`,
    );
  const erased = new Set([...gathered.erased, ...withoutConsent]);
  const loginsWithoutEvents = [
    ...identified,
    ...labels.filter(({ cookieId }) => earlier?.knows(cookieId) && !erased.has(cookieId)),
  ].filter(({ cookieId }) => !profiles.has(cookieId) && !withoutConsent.has(cookieId));
  const consents = parts.map(({ consent }) => consent);
  return {
    profiles,
    events: tally.events,
    warnings,
    erased,
    consents,
    repeats,
    refused: mergePlaces(parts.map((part) => part.refused)),
    loginsWithoutEvents,
  };
}
