import { TripstitchError } from '../../support/errors.js';
import { type Assignment, type KafkaRecord, partitionKey, type Position, readToEnd } from '../kafka/kafka.js';
import { reachOf } from '../kafka/records/profile.js';
import { isCorrupt, refuseNewer } from '../kafka/records/versioned.js';
import { decodeProfile, decodeStoredProfile, supersedes } from '../../profiles/codec.js';
import { whileHolding } from '../redis/holds.js';
import { type Held, LAYOUT_VERSION } from '../redis/profile-shard.js';
import { eraseAhead } from './batch.js';
import type { IngestContext } from './context.js';
import type { ProfileWriter } from './writer.js';

function restored(held: Held, record: KafkaRecord): Held {
  const { value, timestamp } = record;
  if (held === 'erased') return held;
  if (held === 'absent') return value ?? held;
  const current = decodeStoredProfile(held);
  if (value === null) return current.arrivedAt <= (reachOf(record) ?? timestamp - 1) ? 'absent' : held;
  return supersedes(decodeStoredProfile(value), current) ? value : held;
}

/** A stray record from some other producer must not stand in the way of every rebuild. */
function isSound(context: IngestContext, { key, value }: KafkaRecord): boolean {
  try {
    return value === null || decodeProfile(value).cookieId === String(key);
  } catch (error) {
    if (!isCorrupt(error)) throw error;
    context.warnOnce('stray_profile', `skipped a record of ${context.topics.profiles}: ${error.message}`);
    return false;
  }
}

/** Erasures first, then every profile that Redis lacks or has an older copy of. Others may write meanwhile. */
async function restore(context: IngestContext, assignment: Assignment, writer: ProfileWriter): Promise<void> {
  const { kafka, topics } = context;
  const { signal, positions } = assignment;
  // A mark of the restore's own, which rises as it goes, shows up a second loss in the middle of it.
  let progress = BigInt(Date.now()) * 1000n;
  const step = (): void => writer.raise(`restore:${partitionKey(positions[0])}`, ++progress);
  writer.raise('layout', BigInt(LAYOUT_VERSION));
  step();
  await writer.mark();
  step();
  await eraseAhead(context, writer, { signal });
  for await (const { records } of readToEnd(kafka, [topics.profiles], { signal })) {
    const copies = new Map<string, KafkaRecord[]>();
    for (const record of records.filter((one) => isSound(context, one))) {
      const cookieId = String(record.key);
      const earlier = copies.get(cookieId);
      if (earlier) earlier.push(record);
      else copies.set(cookieId, [record]);
    }
    step();
    await writer.store(
      copies.keys(),
      (cookieId, held) => copies.get(cookieId)?.reduce(restored, held) ?? held,
    );
    await writer.unlist(records.filter(({ value }) => value === null).map(({ key }) => String(key)));
  }
}

function refuseForeignState(prefix: string, marks: Map<string, bigint>[], ends: readonly Position[]): void {
  for (const shard of marks) refuseNewer('the state in Redis', shard.get('layout'), LAYOUT_VERSION);
  const passed = ends.find((end) => marks.some((shard) => (shard.get(partitionKey(end)) ?? 0n) > end.offset));
  if (passed === undefined) return;
  throw new TripstitchError(
    'TRIPSTITCH_TOPIC_REPLACED',
    `Redis has counted more of ${partitionKey(passed)} than Kafka holds, so the topic was deleted or replaced ` +
      `and new events would be taken for repeats: name a new topic in --input-topics, or start afresh with a ` +
      `--prefix other than ${prefix}`,
  );
}

/**
 * Makes sure that Redis holds all that the committed offsets cover, and returns where to read on.
 * If it does not, the profiles topic restores it. The input is then read again from what Redis did
 * have, since another ingester may have built on a stale profile before the loss was noticed.
 */
export async function recover(
  context: IngestContext,
  assignment: Assignment,
  writer: ProfileWriter,
): Promise<Position[]> {
  const { kafka, store, topics, meter, logger } = context;
  const { positions } = assignment;
  const marks = await Promise.all(store.shards.map((shard) => shard.marks()));
  refuseForeignState(context.prefix, marks, await kafka.offsets([...topics.inputs, topics.control], 'end'));
  const isBehind = (position: Position): boolean =>
    marks.some((shard) => (shard.get(partitionKey(position)) ?? -1n) < position.offset);
  if (!positions.some(isBehind)) {
    writer.resume(positions);
    return positions;
  }

  // With nothing read yet this is a first start, or a new group, and there is most likely nothing to restore.
  const isLoss = positions.some((position) => position.offset > 0n && isBehind(position));
  if (isLoss) {
    logger.warn('Redis is behind the committed offsets: rebuilding it from Kafka');
    meter('ingest_rebuilds_total', 1);
  }
  meter('ingest_rebuilding', Number(isLoss));
  try {
    await whileHolding(context.redis, context.prefix, () => restore(context, assignment, writer));
  } finally {
    meter('ingest_rebuilding', 0);
  }
  if (isLoss) logger.info('rebuilt Redis from Kafka');
  const rewound = positions.map((position) => {
    const offsets = marks.map((shard) => shard.get(partitionKey(position)) ?? position.offset);
    return { ...position, offset: offsets.reduce((a, b) => (a < b ? a : b), position.offset) };
  });
  // Before any mark is raised, so that the rewind survives a crash.
  await assignment.commit(rewound);
  writer.reach(rewound);
  await writer.mark();
  return rewound;
}
