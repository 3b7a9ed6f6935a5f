// Loads a state folder into an empty deployment. Every write may be repeated, so a restore that was killed is run again.
import { setTimeout as sleep } from 'node:timers/promises';
import type { StoredCookie } from '../../batch/state/cookie-file.js';
import { type ConsentEntry, consentFrom, type Index } from '../../batch/state/index-file.js';
import { openFolder, type StateFolder } from '../../batch/state/folder.js';
import { withLock } from '../../batch/state/store.js';
import { validitiesOf } from '../../engine/history.js';
import { keyedHash } from '../../input/events/user-key.js';
import { decodeStoredProfile, encodeStoredProfile } from '../../profiles/codec.js';
import { hashLogins } from '../../profiles/logins.js';
import { loginOf } from '../../profiles/profile.js';
import { settleSecret } from '../../profiles/secret.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import { TripstitchError } from '../../support/errors.js';
import { withCurrent, withModel } from '../catalogue.js';
import { type Kafka, type OutgoingRecord, readToEnd } from '../kafka/kafka.js';
import { controlRecord } from '../kafka/records/control.js';
import { createOutputEncoder } from '../kafka/records/output.js';
import { restoreCancelled, restoreRecord } from '../kafka/records/restore.js';
import { persist } from '../kafka/retry.js';
import { ingestGroup, matcherGroup, topicsOf, topicSpecs } from '../kafka/topics.js';
import { writeKept } from '../kept-settings.js';
import type { RedisClient } from '../redis/connect.js';
import { ModelStore } from '../redis/model-store.js';
import { ProfileStore } from '../redis/profile-store.js';
import { refuseToReplace, replaceSecret } from '../secret.js';
import type { Census } from '../trainer/sample.js';
import { readInheritance } from './inheritance.js';

/** Of cookies to a write, and of hashes to a record. */
const BATCH = 4000;
/** Long enough for a member that has died to be dropped from its group. */
const PAUSE_WITHIN_MS = 90_000;
const POLL_MS = 250;

export interface Deployment {
  kafka: Kafka;
  redis: RedisClient;
  settings: KafkaSettings & { userKeySecret?: string };
}

function send({ kafka }: Deployment, records: readonly OutgoingRecord[]): Promise<void> {
  return persist(() => kafka.send(records), {});
}

async function refuseData({ kafka, redis, settings }: Deployment): Promise<void> {
  const { profiles, shortlists, matches, travellers, control } = topicsOf(settings);
  const ends = await kafka.offsets([profiles, shortlists, matches, travellers], 'end');
  let hasData =
    ends.some(({ offset }) => offset > 0n) || (await new ProfileStore(redis, settings.prefix).count()) > 0;
  for await (const { records } of hasData ? [] : readToEnd(kafka, [control]))
    hasData ||= records.some(({ key }) => /^(?:forget:|pair:|restore:done)/.test(String(key)));
  if (!hasData) return;
  throw new TripstitchError(
    'TRIPSTITCH_NOT_EMPTY',
    `the deployment ${settings.prefix} has data, whose erasures a restore could undo: restore under a new --prefix`,
  );
}

async function awaitPause({ kafka, settings: { prefix } }: Deployment): Promise<void> {
  const deadline = Date.now() + PAUSE_WITHIN_MS;
  for (const group of [ingestGroup(prefix), matcherGroup(prefix)]) {
    while ((await persist(() => kafka.memberCount(group), {})) > 0) {
      const message = `a member of the group ${group} does not pause for the restore: stop it, or upgrade it`;
      if (Date.now() > deadline) throw new TripstitchError('TRIPSTITCH_NOT_READY', message);
      await sleep(POLL_MS);
    }
  }
}

/** Makes a running service pause, and makes sure that it had taken nothing in. */
async function claim(
  deployment: Deployment,
  { index, id }: StateFolder,
  secret: string | undefined,
): Promise<void> {
  const { kafka, settings } = deployment;
  const { control } = topicsOf(settings);
  const earlier = await readInheritance(kafka, control);
  if (earlier.status === 'begun' && earlier.state !== undefined) {
    if (earlier.state === id) return;
    const message = `a restore of another state into ${settings.prefix} is unfinished: run that again, or restore under a new --prefix`;
    throw new TripstitchError('TRIPSTITCH_NOT_EMPTY', message);
  }
  const check = async (): Promise<void> => {
    await refuseData(deployment);
    await refuseToReplace(kafka, settings, secret);
  };
  const begun = { step: 'begun', salt: index.salt } as const;
  try {
    // Once before the pause too, so that a mistaken command interrupts nothing.
    await check();
    await send(deployment, [restoreRecord(control, begun)]);
    earlier.status = 'begun';
    await awaitPause(deployment);
    await check();
  } catch (error) {
    if (earlier.status === 'begun') await send(deployment, [restoreCancelled(control)]);
    throw error;
  }
  await send(deployment, [restoreRecord(control, { ...begun, state: id })]);
}

/** Returns what it has written, and the answers on consent that belong to no profile. */
async function writeCookies(
  deployment: Deployment,
  { index, cookies }: StateFolder,
  secret: string | undefined,
  onProgress: (cookies: number) => void,
): Promise<{ census: Census; consents: ConsentEntry[] }> {
  const { profiles } = topicsOf(deployment.settings);
  const encoder = await createOutputEncoder(deployment.settings);
  const consents = new Map(index.consents.map((entry) => [entry[0], entry]));
  const census = { labelled: 0, anonymous: 0 };

  function recordsOf({ cookieId, profile, membership, history = [] }: StoredCookie): OutgoingRecord[] {
    const stored = decodeStoredProfile(profile);
    hashLogins(stored.profile, secret);
    census[loginOf(stored.profile) === undefined ? 'anonymous' : 'labelled']++;
    const key = consents.size > 0 ? keyedHash(cookieId, index.salt) : '';
    const entry = consents.get(key);
    consents.delete(key);
    const value = encodeStoredProfile({
      ...stored,
      offsets: new Map(),
      consent: entry && consentFrom(entry),
    });
    const own = { topic: profiles, key: cookieId, value };
    if (membership === undefined) return [own];
    const { travellerId, since, change, previousTravellerId = null, exception, isOld } = membership;
    const eventTime = Math.round(stored.profile.events > 0 ? stored.profile.lastSeen : since);
    const event = { cookieId, travellerId, since, change, previousTravellerId, eventTime };
    return [own, encoder.traveller({ ...event, history: validitiesOf(history) }, exception, isOld)];
  }

  let records: OutgoingRecord[] = [];
  for await (const cookie of cookies()) {
    // A service keeps no history of a cookie that has expired.
    if (cookie.profile.length === 0 || records.push(...recordsOf(cookie)) < BATCH) continue;
    await send(deployment, records);
    records = [];
    onProgress(census.labelled + census.anonymous);
  }
  await send(deployment, records);
  return { census, consents: [...consents.values()] };
}

async function writeRegister(deployment: Deployment, index: Index, consents: ConsentEntry[]): Promise<void> {
  const { control } = topicsOf(deployment.settings);
  for (let part = 0; part * BATCH < Math.max(index.barred.length, consents.length); part++) {
    const [from, to] = [part * BATCH, (part + 1) * BATCH];
    const hashes = { barred: index.barred.slice(from, to), consents: consents.slice(from, to) };
    await send(deployment, [restoreRecord(control, { step: 'hashes', part, ...hashes })]);
  }
  await send(deployment, [
    ...index.rulings.map((ruling) => controlRecord(control, ruling)),
    ...index.audit.map((entry) => controlRecord(control, { kind: 'audit', ...entry })),
  ]);
}

async function writeModel(
  { redis, settings }: Deployment,
  { index, model }: StateFolder,
  census: Census,
): Promise<void> {
  const lastRefit = { at: Date.now(), outcome: 'promoted', message: 'the model was restored', census };
  await new ModelStore(redis, settings.prefix).update(
    (catalogue) => ({
      ...withCurrent(withModel(catalogue, model, 'restored from a state'), model.version),
      pinned: index.isPinned === true,
      lastRefit,
    }),
    { model },
  );
}

/** Returns the number of cookies. */
export function restore(
  deployment: Deployment,
  folder: string,
  onProgress: (cookies: number) => void = () => {},
): Promise<number> {
  const { kafka, redis, settings } = deployment;
  return withLock(folder, 'read', async () => {
    const state = await openFolder(folder);
    const { secretRecord } = state.index;
    const { secret } = settleSecret(secretRecord, settings.userKeySecret, `the state in ${folder}`);
    await persist(() => kafka.ensureTopics(topicSpecs(settings)), {});
    await claim(deployment, state, secret);

    await persist(() => replaceSecret(kafka, settings, secretRecord), {});
    await persist(() => writeKept(kafka, settings, state.index.settings), {});
    const { census, consents } = await writeCookies(deployment, state, secret, onProgress);
    await writeRegister(deployment, state.index, consents);
    await writeModel(deployment, state, census);
    // Ingest then finds Redis behind, and fills it from the profiles topic.
    await Promise.all(new ProfileStore(redis, settings.prefix).shards.map((shard) => shard.dropMarks()));
    await send(deployment, [restoreRecord(topicsOf(settings).control, { step: 'done' })]);
    return census.labelled + census.anonymous;
  });
}
