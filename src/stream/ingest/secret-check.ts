// Release 0.1 kept no record of its secret. Its latest events are still in Kafka, though, with their user ids, and
// the profiles that it made of them hold the hashes.
import { pino } from 'pino';
import { isHashedUserId } from '../../input/events/user-key.js';
import { loginIn } from '../../profiles/apply.js';
import { BAGS } from '../../profiles/bags.js';
import { hashLogins } from '../../profiles/logins.js';
import { TripstitchError } from '../../support/errors.js';
import { type Kafka, partitionKey, readToEnd } from '../kafka/kafka.js';
import { ownKind } from '../kafka/records/own-event.js';
import { ingestGroup } from '../kafka/topics.js';
import type { RedisClient } from '../redis/connect.js';
import { createContext, type MemberSettings } from './member.js';
import { SortedBatch } from './sort.js';

const RECORDS_A_PARTITION = 2000n;

/** Throws if most logins of the latest ingested events, under the settings' secret, are not in their profiles. */
export async function refuseOtherSecret(
  kafka: Kafka,
  redis: RedisClient,
  settings: Omit<MemberSettings, 'profileExpiryDays' | 'ingestThreads' | 'enrich'>,
): Promise<void> {
  const context = createContext({
    settings: { ...settings, profileExpiryDays: Infinity, ingestThreads: 1, enrich: false },
    kafka,
    redis,
    meter: () => {},
    logger: pino({ enabled: false }),
  });
  const { inputs } = context.topics;
  for (const topic of inputs) if ((await kafka.partitionCount(topic)) === undefined) return;
  const committed = await kafka.committed(ingestGroup(settings.prefix), inputs);
  const ends = new Map(committed.map((position) => [partitionKey(position), position.offset]));
  const from = (await kafka.offsets(inputs, 'start')).flatMap((start) => {
    const end = ends.get(partitionKey(start)) ?? start.offset;
    const offset = end - start.offset > RECORDS_A_PARTITION ? end - RECORDS_A_PARTITION : start.offset;
    return offset < end ? { ...start, offset } : [];
  });

  const sorted = new SortedBatch(context);
  const open = new Set(from.map(partitionKey));
  for await (const batch of readToEnd(kafka, inputs, { from })) {
    const end = ends.get(partitionKey(batch)) ?? 0n;
    // What `produce` sent is hashed already, and so fits under any secret.
    const records = batch.records.filter((record) => record.offset < end && ownKind(record) === undefined);
    await sorted.add({ ...batch, records });
    if (batch.offset >= end) open.delete(partitionKey(batch));
    if (open.size === 0) break;
  }

  let [fitting, missing] = [0, 0];
  for (const [cookieId, { profile }] of await context.store.load(sorted.entries.keys())) {
    const held = [...(profile.bags.login?.keys() ?? [])];
    const logins = (sorted.entries.get(cookieId) ?? []).flatMap(({ content }) => loginIn(content) ?? []);
    if (logins.length === 0 || !held.some(isHashedUserId) || held.length >= BAGS.login.cap) continue;
    hashLogins(profile, settings.userKeySecret);
    if (logins.some((login) => profile.bags.login?.has(login))) fitting++;
    else missing++;
  }
  if (missing <= fitting) return;
  throw new TripstitchError(
    'TRIPSTITCH_SETTINGS',
    `the deployment ${settings.prefix} holds other hashes than these settings make of its latest logins: ` +
      'give the same TRIPSTITCH_USER_KEY_SECRET as the last release had, or none if it had none',
  );
}
