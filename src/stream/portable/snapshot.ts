// Writes a deployment as a state folder. It reads the topics, so the service may be running or not.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { type StoredCookie, writeUnscored } from '../../batch/state/cookie-file.js';
import { COOKIES, hasState } from '../../batch/state/folder.js';
import { type ConsentEntry, type Index, readIndex, writeIndex } from '../../batch/state/index-file.js';
import { migrateIndex } from '../../batch/state/migrate.js';
import { trainingOf } from '../../batch/state/rescore.js';
import { withLock } from '../../batch/state/store.js';
import { retiredBy, type Span, spansOf, withoutIds } from '../../engine/history.js';
import { isHashedUserId, keyedHash } from '../../input/events/user-key.js';
import { fingerprint } from '../../input/files/inputs.js';
import { decodeStoredProfile, encodeStoredProfile } from '../../profiles/codec.js';
import { isRefused } from '../../profiles/consent.js';
import { loginOf } from '../../profiles/profile.js';
import { linkingSettings } from '../../settings/groups/linking.js';
import { trainingSettings } from '../../settings/groups/training.js';
import { loadSettings } from '../../settings/load.js';
import { TripstitchError } from '../../support/errors.js';
import type { LargeSet } from '../../support/large-set.js';
import { writeFolder } from '../../support/write-folder.js';
import { writeModel } from '../../training/folder.js';
import { type Model, parseModel } from '../../training/model.js';
import { ControlState, unlessCorrupt } from '../control-state.js';
import { requireTopic } from '../kafka/connect.js';
import { type Kafka, partitionKey, readToEnd } from '../kafka/kafka.js';
import { decodeTraveller, exceptionOf } from '../kafka/records/output.js';
import { topicsOf } from '../kafka/topics.js';
import { readKept } from '../kept-settings.js';
import { fixedModelText } from '../redis/fixed-model.js';
import { ModelStore } from '../redis/model-store.js';
import { findSecret } from '../secret.js';
import type { Deployment } from './restore.js';

type Standing = Required<Pick<StoredCookie, 'membership' | 'history'>>;

async function modelInUse({ redis, settings }: Deployment): Promise<{ model: Model; isPinned: boolean }> {
  const store = new ModelStore(redis, settings.prefix);
  const [{ current, pinned }, fixed] = [
    await store.catalogue(),
    await fixedModelText(redis, settings.prefix),
  ];
  const text = fixed ?? (current && (await store.text(current)));
  if (text) return { model: parseModel(text), isPinned: pinned && fixed === undefined };
  const message = `the deployment ${settings.prefix} has no model, and a state needs one: wait for the trainer, or start a matcher with --model`;
  throw new TripstitchError('TRIPSTITCH_NOT_FOUND', message);
}

/** By cookie, its `Standing` as JSON, which takes much less memory. */
async function readStandings(kafka: Kafka, topic: string): Promise<Map<string, string>> {
  const standings = new Map<string, string>();
  for await (const { records } of readToEnd(kafka, [topic])) {
    for (const record of records) {
      const event = unlessCorrupt(() => decodeTraveller(record));
      if (event === null) standings.delete(String(record.key));
      if (!event) continue;
      const { travellerId, since, change } = event;
      const previousTravellerId = event.previousTravellerId ?? undefined;
      const history: Span[] = event.history ? spansOf(event.history) : [[travellerId, record.timestamp]];
      const membership = { travellerId, since, change, previousTravellerId, ...exceptionOf(record) };
      standings.set(event.cookieId, JSON.stringify({ membership, history } satisfies Standing));
    }
  }
  return standings;
}

/** The linker may not have come to an erasure yet. */
function withoutRetired({ membership, history }: Standing, retired: LargeSet<string>): Partial<Standing> {
  const isRetired = (id: string | undefined): boolean => id !== undefined && retired.has(id);
  const spans = withoutIds(history, retired);
  if (isRetired(membership.travellerId)) return { history: spans };
  const kept = {
    ...membership,
    exception: isRetired(membership.exception) ? undefined : membership.exception,
  };
  if (!isRetired(kept.previousTravellerId)) return { membership: kept, history: spans };
  return { membership: { ...kept, change: 'created', previousTravellerId: undefined }, history: spans };
}

/** By cookie, the offset of its latest profile. */
async function latestOffsets(kafka: Kafka, topic: string): Promise<Map<string, number>> {
  const offsets = new Map<string, number>();
  for await (const { records } of readToEnd(kafka, [topic])) {
    for (const { key, value, offset } of records) {
      if (value === null) offsets.delete(String(key));
      else offsets.set(String(key), Number(offset));
    }
  }
  return offsets;
}

/** Each of those profiles once. Compaction may have removed one meanwhile, and its successor then stands in. */
async function* profilesAt(
  kafka: Kafka,
  topic: string,
  offsets: Map<string, number>,
): AsyncGenerator<Buffer> {
  const from = new Map((await kafka.offsets([topic], 'start')).map((start) => [partitionKey(start), start]));
  for (let hasRead = true; hasRead && offsets.size > 0;) {
    hasRead = false;
    for await (const { records, partition, offset } of readToEnd(kafka, [topic], {
      from: [...from.values()],
    })) {
      hasRead = true;
      from.set(partitionKey({ topic, partition }), { topic, partition, offset });
      for (const record of records) {
        const cookieId = String(record.key);
        if (Number(record.offset) < (offsets.get(cookieId) ?? Infinity)) continue;
        offsets.delete(cookieId);
        if (record.value !== null) yield record.value;
      }
    }
  }
}

async function earlierIndex(folder: string): Promise<Index | undefined> {
  if (!hasState(folder)) return undefined;
  const { format, index } = await readIndex(folder);
  return format === 1 ? migrateIndex(index, 0) : index;
}

function refuseToOverwrite(folder: string, why: string): never {
  throw new TripstitchError('TRIPSTITCH_NOT_EMPTY', `the state in ${folder} ${why}: choose another --out`);
}

/** Returns the number of cookies. */
export async function snapshot(
  deployment: Deployment,
  folder: string,
  onProgress: (cookies: number) => void = () => {},
): Promise<number> {
  const { kafka, settings } = deployment;
  const topics = topicsOf(settings);
  await requireTopic(kafka, topics.profiles);
  const found = await findSecret(kafka, settings);
  if (typeof found === 'string') {
    const message = `this release's ingest has not run on the deployment ${settings.prefix}: start it first`;
    throw new TripstitchError('TRIPSTITCH_NOT_READY', message);
  }
  const secretRecord = { salt: found.salt, fingerprint: found.fingerprint, secret: found.secret };
  const { model, isPinned } = await modelInUse(deployment);
  const kept = await readKept(kafka, settings);

  return withLock(folder, 'create', async () => {
    const earlier = await earlierIndex(folder);
    if (earlier && earlier.secretRecord.salt !== found.salt)
      refuseToOverwrite(folder, 'is not of this deployment');
    const standings = await readStandings(kafka, topics.travellers);
    const offsets = await latestOffsets(kafka, topics.profiles);
    // The control topic comes last, so that it has every erasure of which the others show a trace.
    const control = new ControlState();
    for await (const { records } of readToEnd(kafka, [topics.control]))
      for (const record of records) control.read(record);
    const { inheritance } = control;
    if (inheritance.status === 'begun')
      throw new TripstitchError('TRIPSTITCH_NOT_READY', `a restore into ${settings.prefix} is unfinished`);

    const salt = inheritance.salt ?? earlier?.salt ?? randomBytes(16).toString('hex');
    const keyOf = (cookieId: string): string => keyedHash(cookieId, salt);
    const barred = new Set([...inheritance.barred, ...Array.from(control.erased, keyOf)]);
    if (earlier?.barred.some((key) => !barred.has(key)))
      refuseToOverwrite(folder, 'has erasures that the deployment lacks');
    const retired = retiredBy([...control.erased]);
    const consents = new Map<string, ConsentEntry>(inheritance.consents);
    const totals = { cookies: 0, labelled: 0, hasRawLogins: false, decidedAt: Date.now() };

    async function* cookies(): AsyncGenerator<StoredCookie> {
      for await (const bytes of profilesAt(kafka, topics.profiles, offsets)) {
        const stored = unlessCorrupt(() => decodeStoredProfile(bytes));
        if (stored === undefined || control.erased.has(stored.profile.cookieId)) continue;
        const { consent, profile, arrivedAt } = stored;
        const { cookieId } = profile;
        if (consent) {
          const key = keyOf(cookieId);
          consents.set(key, [key, consent.refusedAt, consent.grantedAt, arrivedAt]);
        }
        if (isRefused(consent)) continue;
        const standing = profile.events > 0 ? standings.get(cookieId) : undefined;
        const rest = standing === undefined ? {} : withoutRetired(JSON.parse(standing) as Standing, retired);
        totals.decidedAt = Math.max(totals.decidedAt, rest.history?.at(-1)?.[1] ?? 0);
        totals.hasRawLogins ||= ![...(profile.bags.login?.keys() ?? [])].every(isHashedUserId);
        if (loginOf(profile) !== undefined) totals.labelled++;
        if (++totals.cookies % 10_000 === 0) onProgress(totals.cookies);
        const portable = encodeStoredProfile({ ...stored, offsets: new Map(), consent: undefined });
        yield { cookieId, profile: portable, hasEvents: profile.events > 0, ...rest };
      }
    }

    async function write(draft: string): Promise<void> {
      await writeUnscored(join(draft, COOKIES), cookies());
      await writeModel(draft, model);
      const training = trainingOf(loadSettings({ ...linkingSettings, ...trainingSettings }, { flags: kept }));
      await writeIndex(draft, {
        salt,
        secretRecord,
        settings: kept,
        runs: [{ id: '', at: totals.decidedAt }],
        fit: { cookies: totals.cookies, labelled: totals.labelled, added: 0, training },
        hasRawLogins: totals.hasRawLogins,
        isPinned,
        cookiesSha256: await fingerprint(join(draft, COOKIES)),
        modelVersion: model.version,
        rulings: control.rulings.list(),
        audit: control.audit(),
        files: [],
        barred: [...barred],
        consents: [...consents.values()].filter(([key]) => !barred.has(key)),
      });
    }
    await writeFolder(folder, write, { isPrivate: true });
    return totals.cookies;
  });
}
