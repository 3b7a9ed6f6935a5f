// A deployment keeps the record of its secret on the control topic. Each process that finds none proposes one under
// a key of its own, so that compaction keeps them all, and the first on the topic's one partition is in force.
import { fits, type SecretRecord, settleSecret } from '../profiles/secret.js';
import type { InputSettings } from '../settings/groups/input.js';
import type { KafkaSettings } from '../settings/groups/kafka.js';
import { TripstitchError } from '../support/errors.js';
import { type Follower, type Kafka, type KafkaRecord, readToEnd } from './kafka/kafka.js';
import { decodeSecret, SECRET_KEY, secretRecord } from './kafka/records/control.js';
import { ownKind } from './kafka/records/own-event.js';
import { topicsOf } from './kafka/topics.js';

type Settings = KafkaSettings & Pick<Partial<InputSettings>, 'userKeySecret'>;
type Recorded = Parameters<typeof settleSecret>[0];

export const PUBLIC_KEY_IN_USE =
  'logins, identifiers and addresses are hashed with a public key, so whoever holds the hashes can test ' +
  'guesses against them: see "The secret" in docs/privacy.md';

function isAboutSecret({ key }: KafkaRecord): boolean {
  return key?.toString('latin1', 0, SECRET_KEY.length) === SECRET_KEY;
}

async function existing(kafka: Kafka, topics: string[]): Promise<string[]> {
  const counts = await Promise.all(topics.map((topic) => kafka.partitionCount(topic)));
  return topics.filter((_, at) => counts[at] !== undefined);
}

/** In the order of the topic. */
async function readProposals(kafka: Kafka, control: string): Promise<SecretRecord[]> {
  const proposals = new Map<string, SecretRecord>();
  for await (const { records } of readToEnd(kafka, [control])) {
    for (const { key, value } of records.filter(isAboutSecret)) {
      const record = value && decodeSecret(value);
      if (record) proposals.set(String(key), record);
      else proposals.delete(String(key));
    }
  }
  return [...proposals.values()];
}

async function readRecord(kafka: Kafka, control: string): Promise<SecretRecord | undefined> {
  return (await readProposals(kafka, control))[0];
}

/** Whether ingest has run, or `produce` has. Other producers' events hold no hash of ours. */
async function holdsHashes(kafka: Kafka, settings: Settings): Promise<boolean> {
  // An input topic of another name may be another deployment's.
  const { profiles, deadLetters, events } = topicsOf({ prefix: settings.prefix });
  const topics = await existing(kafka, [profiles, deadLetters, events]);
  const written = topics.length === 0 ? [] : await kafka.offsets(topics, 'end');
  const used = new Set(written.filter(({ offset }) => offset > 0n).map(({ topic }) => topic));
  if (used.has(profiles) || used.has(deadLetters)) return true;
  if (!used.has(events)) return false;
  for await (const { records } of readToEnd(kafka, [events]))
    if (records.length > 0) return records.some((record) => ownKind(record) !== undefined);
  return false;
}

/** What the deployment has recorded. It changes nothing. */
export async function findSecret(kafka: Kafka, settings: Settings): Promise<Recorded> {
  const { control } = topicsOf(settings);
  const read = async (): Promise<SecretRecord | undefined> =>
    (await kafka.partitionCount(control)) === undefined ? undefined : readRecord(kafka, control);
  const record = await read();
  if (record) return record;
  // The hashes may be those of a process that has recorded its secret meanwhile.
  return (await holdsHashes(kafka, settings)) ? ((await read()) ?? 'unrecorded') : 'new';
}

/** The secret to use, where undefined is the public key. Throws if the settings give another. */
export function secretUnder(recorded: Recorded, { prefix, userKeySecret }: Settings): string | undefined {
  if (typeof recorded === 'string') return userKeySecret;
  return settleSecret(recorded, userKeySecret, `the deployment ${prefix}`).secret;
}

/** Proposes a record, and returns the one that is in force. The control topic must exist. */
export async function recordSecret(
  kafka: Kafka,
  settings: Settings,
  age: 'new' | 'unrecorded',
): Promise<SecretRecord> {
  const { control } = topicsOf(settings);
  const { record } = settleSecret(age, settings.userKeySecret, 'the deployment');
  const proposal = secretRecord(control, record);
  await kafka.send([proposal]);
  const first = await readRecord(kafka, control);
  if (first === undefined) {
    const message = `the record of the secret cannot be read back from ${control} yet`;
    throw new TripstitchError('TRIPSTITCH_NOT_READY', message, { retryable: true });
  }
  if (first.salt !== record.salt) await kafka.send([{ ...proposal, value: null }]);
  return first;
}

/** A deployment may go over to the secret of a state, unless the user gave it another or it holds hashes under another. */
export async function refuseToReplace(
  kafka: Kafka,
  settings: Settings,
  secret: string | undefined,
): Promise<void> {
  const recorded = await findSecret(kafka, settings);
  if (recorded === 'new') return;
  if (recorded !== 'unrecorded') {
    if (fits(recorded, secret)) return;
    if (recorded.secret !== undefined && !(await holdsHashes(kafka, settings))) return;
  }
  const message = `the deployment ${settings.prefix} has another secret than the state: restore under a new --prefix`;
  throw new TripstitchError('TRIPSTITCH_SETTINGS', message);
}

export async function replaceSecret(kafka: Kafka, settings: Settings, record: SecretRecord): Promise<void> {
  const { control } = topicsOf(settings);
  await kafka.send([secretRecord(control, record)]);
  const others = (await readProposals(kafka, control)).filter(({ salt }) => salt !== record.salt);
  await kafka.send(others.map((other) => ({ ...secretRecord(control, other), value: null })));
}

/** For a process that has started before there was a record. It fails if the one that comes is of another secret. */
export function watchSecret(kafka: Kafka, settings: Settings): Follower {
  const { control } = topicsOf(settings);
  return kafka.follow({
    topics: [control],
    async onBatch({ records }) {
      const record = records.some(isAboutSecret) ? await readRecord(kafka, control) : undefined;
      if (record === undefined || secretUnder(record, settings) === settings.userKeySecret) return;
      const message = 'the deployment has made its secret since this process started: start it again';
      throw new TripstitchError('TRIPSTITCH_SETTINGS', message);
    },
  });
}
