// A state on disk: state.json, model.json and cookies.avro, which are replaced as one and are for their owner alone.
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { tryLock } from 'fs-native-extensions';
import { Engine } from '../../engine/engine.js';
import { History } from '../../engine/history.js';
import { fingerprint } from '../../input/files/inputs.js';
import { createEventReader } from '../../input/sources/reader.js';
import { needsSecret, settleSecret } from '../../profiles/secret.js';
import type { InputSettings } from '../../settings/groups/input.js';
import { linkingSettings } from '../../settings/groups/linking.js';
import { keepSettings, type KeptSettings } from '../../settings/kept.js';
import { loadSettings } from '../../settings/load.js';
import { TripstitchError } from '../../support/errors.js';
import { clearDrafts, prepareFolder, writeError, writeFolder } from '../../support/write-folder.js';
import { writeModel } from '../../training/folder.js';
import { type StoredCookie, writeCookies } from './cookie-file.js';
import { COOKIES, hasState, openFolder } from './folder.js';
import { consentFrom, INDEX, type Index, writeIndex } from './index-file.js';
import { hashRawLogins } from './migrate.js';
import type { State } from './state.js';

type Access = 'read' | 'write' | 'create';

/** The settings that the user gave to this command. */
export type GivenSettings = KeptSettings & Partial<InputSettings>;

/** A state with no cookies yet, which errors call `store`. A secret that is left out is missed only when a login is to be read. */
export function createState(store: string, given: GivenSettings, index?: Index): State {
  const secretRecord = index?.secretRecord ?? settleSecret('new', given.userKeySecret, store).record;
  const secretOf = (): string | undefined => settleSecret(secretRecord, given.userKeySecret, store).secret;
  if (given.userKeySecret !== undefined) secretOf();
  const settings = keepSettings(index?.settings ?? {}, given);
  const history = new History();
  const engine = new Engine({
    linking: loadSettings(linkingSettings, { flags: settings }),
    openReader: () => createEventReader({ ...given, ...settings, userKeySecret: secretOf() }),
    salt: index?.salt,
    history,
  });
  const { runs = [], fit, hasRawLogins = false } = index ?? {};
  const [files, refused] = [new Set(index?.files), new Map(index?.refused)];
  const hasNewSettings = !isDeepStrictEqual(settings, index?.settings);
  return {
    engine,
    history,
    isNew: !index,
    settings,
    hasNewSettings,
    secretRecord,
    files,
    refused,
    runs,
    fit,
    hasRawLogins,
  };
}

function restore({ engine, history, runs }: State, index: Index, cookies: StoredCookie[]): void {
  for (const key of index.barred) engine.register.erased.add(key);
  for (const ruling of index.rulings) engine.register.apply(ruling);
  for (const entry of index.audit) engine.register.apply({ kind: 'audit', ...entry });
  for (const entry of index.consents) engine.consents.set(entry[0], consentFrom(entry));
  for (const { cookieId, profile, hasEvents, membership, history: spans } of cookies) {
    if (profile.length > 0) engine.profiles.put(cookieId, profile, hasEvents);
    if (hasEvents) engine.waiting.add(cookieId);
    if (membership) engine.memberships.set({ ...membership, cookieId });
    if (spans) history.set(cookieId, spans);
  }
  history.tick(runs.at(-1)?.at ?? 0);
}

async function readState(folder: string, given: GivenSettings): Promise<State> {
  const stored = await openFolder(folder);
  const { index, model } = stored;
  const state = createState(`the state in ${folder}`, given, index);
  const cookies = await stored.allCookies();
  restore(state, index, cookies);
  state.engine.useModel(model, { shortlists: cookies.flatMap(({ shortlist }) => shortlist ?? []) });
  if (state.hasRawLogins && (given.userKeySecret !== undefined || !needsSecret(state.secretRecord))) {
    hashRawLogins(state.engine, Date.now());
    state.hasRawLogins = false;
  }
  return state;
}

function storedCookie({ engine, history }: State, cookieId: string): StoredCookie {
  const spans = history.of(cookieId);
  const latest = engine.memberships.get(cookieId);
  return {
    cookieId,
    profile: engine.profiles.bytesOf(cookieId) ?? Buffer.alloc(0),
    hasEvents: engine.profiles.pool.has(cookieId),
    shortlist: engine.shortlists.get(cookieId),
    membership: latest && Object.assign({ ...latest }, { cookieId: undefined }),
    history: spans.length > 0 ? spans : undefined,
  };
}

/** `first` runs when the new state is on disk but not yet in force. If it fails, the old state stays. */
export function saveState(folder: string, state: State, first?: () => Promise<void>): Promise<void> {
  const { engine, history, secretRecord, settings, runs, fit, hasRawLogins } = state;
  const { register, consents, model } = engine;
  const write = async (draft: string): Promise<void> => {
    const cookieIds = [...new Set([...engine.cookieIds(), ...history.cookieIds()])];
    await writeCookies(join(draft, COOKIES), cookieIds, (cookieId) => storedCookie(state, cookieId));
    await writeModel(draft, model);
    await writeIndex(draft, {
      salt: register.salt as string,
      secretRecord,
      settings,
      runs,
      fit,
      hasRawLogins,
      cookiesSha256: await fingerprint(join(draft, COOKIES)),
      modelVersion: model.version,
      rulings: register.rulings.list(),
      audit: register.audit(),
      files: [...state.files],
      refused: [...state.refused],
      barred: [...register.erased],
      consents: Array.from(consents, ([key, one]) => [key, one.refusedAt, one.grantedAt, one.arrivedAt]),
    });
    await first?.();
  };
  return writeFolder(folder, write, { isPrivate: true });
}

/** It differs after any change of the state in a folder. Undefined if there is none. */
export async function stampOf(folder: string): Promise<string | undefined> {
  return hasState(folder) ? fingerprint(join(folder, INDEX)) : undefined;
}

/**
 * Readers may share a state's folder, and a writer has it alone. The lock is the operating system's, so it ends with
 * the process however that ends. Only `create` takes a folder without a state.
 */
export async function withLock<Result>(
  folder: string,
  access: Access,
  work: () => Promise<Result>,
): Promise<Result> {
  if (access === 'create') prepareFolder(folder, { isPrivate: true });
  else if (!hasState(folder)) {
    const message = `there is no state in ${folder}: \`tripstitch match --state\` makes one`;
    throw new TripstitchError('TRIPSTITCH_STATE_MISSING', message);
  }
  const lock = await open(join(folder, 'lock'), 'a+', 0o600).catch((error: unknown) => {
    throw writeError(folder, error);
  });
  try {
    if (!tryLock(lock.fd, { shared: access === 'read' })) {
      const message = `the state in ${folder} is in use by another run: try again when that has ended`;
      throw new TripstitchError('TRIPSTITCH_STATE_LOCKED', message, { retryable: true });
    }
    if (access !== 'read') clearDrafts(folder, true);
    return await work();
  } finally {
    await lock.close();
  }
}

/** Gives `work` the state in a folder, under its lock. */
export function withState<Result>(
  folder: string,
  access: Access,
  given: GivenSettings,
  work: (state: State) => Promise<Result>,
): Promise<Result> {
  return withLock(folder, access, async () =>
    work(hasState(folder) ? await readState(folder, given) : createState(`the state in ${folder}`, given)),
  );
}
