import type { Fetched, FetchedMessage } from './cluster.js';
import type { Batch, KafkaRecord } from './kafka.js';

function headersOf({ headers }: FetchedMessage): KafkaRecord['headers'] {
  let found: KafkaRecord['headers'];
  for (const name in headers) {
    const value = headers[name];
    // As in Java's client, the last of a repeated header counts.
    (found ??= new Map()).set(name, (Array.isArray(value) ? value.at(-1) : value) ?? Buffer.alloc(0));
  }
  return found;
}

/** What was fetched from offset `from` on, less aborted transactions and the markers that end transactions. */
export function committedBatch(fetched: Fetched, from: bigint): Batch {
  const { topic, partition, messages, abortedTransactions } = fetched;
  const upcoming = (abortedTransactions ?? [])
    .map(({ producerId, firstOffset }) => ({ producerId, firstOffset: BigInt(firstOffset) }))
    .sort((a, b) => Number(b.firstOffset - a.firstOffset));
  const aborting = new Set<string | undefined>();
  const records: KafkaRecord[] = [];
  let next = from;
  for (const message of messages) {
    const { key, value, batchContext: batch } = message;
    const offset = BigInt(message.offset);
    for (let aborted; (aborted = upcoming.at(-1)) && aborted.firstOffset <= offset; upcoming.pop()) {
      aborting.add(aborted.producerId);
    }
    // Only a marker has a key. What stands in for an emptied batch ends no transaction.
    if (message.isControlRecord && key) aborting.delete(batch?.producerId);
    if (message.isControlRecord || offset < from) continue;
    if (batch?.inTransaction && aborting.has(batch.producerId)) continue;
    records.push({ offset, key, value, timestamp: Number(message.timestamp), headers: headersOf(message) });
  }
  const last = messages.at(-1);
  if (last) {
    // Compaction may have removed the last records of a batch, so its own bounds say where to go on.
    const { firstOffset, lastOffsetDelta } = last.batchContext ?? {
      firstOffset: last.offset,
      lastOffsetDelta: 0,
    };
    next = BigInt(firstOffset) + BigInt(lastOffsetDelta + 1);
  }
  return { topic, partition, offset: next > from ? next : from, end: BigInt(fetched.highWatermark), records };
}
