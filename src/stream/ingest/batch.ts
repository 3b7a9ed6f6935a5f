import type { ClickEvent } from '../../input/events/event.js';
import { type Batch, type Position, readToEnd } from '../kafka/kafka.js';
import { controlRecord } from '../kafka/records/control.js';
import type { Held } from '../redis/profile-shard.js';
import { NO_MARKS } from '../redis/profile-store.js';
import type { IngestContext } from './context.js';
import { Counts, reportViews } from './counts.js';
import { decide } from './decide.js';
import type { ForgottenLogins } from './forgotten-logins.js';
import { SortedBatch } from './sort.js';
import type { ProfileWriter } from './writer.js';

/** A refusal of consent goes on the control topic before it takes effect, so that it outlives Redis. */
async function recordRefusals({ store, kafka, topics }: IngestContext, sorted: SortedBatch): Promise<void> {
  const refusers = [...sorted.erasures]
    .filter(([, reason]) => reason === 'consent')
    .map(([cookieId]) => cookieId);
  const reads = [...store.byShard(refusers)].map(async ([shard, cookieIds]) => {
    const held = await shard.read(cookieIds, NO_MARKS);
    return cookieIds.filter((_, at) => held[at] !== 'erased');
  });
  const forget = { kind: 'forget', reason: 'consent', at: Date.now() } as const;
  const fresh = (await Promise.all(reads)).flat();
  await kafka.send(fresh.map((cookieId) => controlRecord(topics.control, { ...forget, cookieId })));
}

/** Returns the new states of the cookies that are not erased by the batch. */
async function apply(
  context: IngestContext,
  writer: ProfileWriter,
  sorted: SortedBatch,
): Promise<Map<string, Held>> {
  const { entries, erasures } = sorted;
  const clock = { now: Date.now(), expiryMs: context.expiryMs };
  const { inheritance } = context;
  const { userKeySecret: secret } = context.reader.settings;
  const capped = new Set<string>();
  const emptied = new Set<string>();
  const states = new Map<string, Held>();
  const removed = new Set<string>();
  const cookieIds = [...entries.keys(), ...[...erasures.keys()].filter((cookieId) => !entries.has(cookieId))];
  await writer.update(cookieIds, (cookieId, held) => {
    if (erasures.has(cookieId) || (held === 'absent' && inheritance?.isErased(cookieId))) {
      if (typeof held !== 'string') removed.add(cookieId);
      return 'erased';
    }
    const consent =
      held === 'absent' ? inheritance?.consentOf(cookieId, clock.now - clock.expiryMs) : undefined;
    const { next, isCapped, isEmptied } = decide(cookieId, held, entries.get(cookieId) ?? [], {
      ...clock,
      secret,
      consent,
    });
    if (isCapped) capped.add(cookieId);
    if (isEmptied) emptied.add(cookieId);
    states.set(cookieId, next);
    return next;
  });
  const reasons = new Counts('profiles_removed_total');
  for (const [cookieId, reason] of erasures) if (removed.has(cookieId)) reasons.add(reason);
  if (emptied.size > 0) reasons.add('consent', emptied.size);
  reasons.report(context.meter);
  context.meter('ingest_capped_profiles_total', capped.size);
  return states;
}

function report(context: IngestContext, { entries, counts }: SortedBatch): void {
  const events: ClickEvent[] = [];
  for (const list of entries.values()) {
    for (const { fate, content } of list) {
      if (fate === 'event' && typeof content !== 'string') events.push(content);
      else counts.records.add(fate);
    }
  }
  counts.records.add('event', events.length);
  reportViews(events, context.meter);
  for (const part of Object.values(counts)) part.report(context.meter);
}

/** Takes one fetch as far as the profiles topic. Its offsets may be committed afterwards. */
export async function ingestBatches(
  context: IngestContext,
  writer: ProfileWriter,
  forgotten: ForgottenLogins,
  batches: Batch[],
): Promise<void> {
  writer.reach(batches);
  if (batches.every(({ records }) => records.length === 0)) return;
  const startedAt = performance.now();
  const sorted = new SortedBatch(context);
  for (const batch of batches) await sorted.add(batch);
  await recordRefusals(context, sorted);
  await forgotten.screen(batches, sorted);
  const states = await apply(context, writer, sorted);
  await context.enricher?.write(sorted.entries, states);
  await context.kafka.send(sorted.letters);
  report(context, sorted);
  context.meter('ingest_batch_seconds', (performance.now() - startedAt) / 1000);
}

/** Applies the control topic's erasures ahead of its owner, so that no event is profiled before them. */
export async function eraseAhead(
  context: IngestContext,
  writer: ProfileWriter,
  options: { from?: Position[]; signal: AbortSignal },
): Promise<void> {
  for await (const batch of readToEnd(context.kafka, [context.topics.control], options)) {
    const sorted = new SortedBatch(context);
    await sorted.add(batch);
    await apply(context, writer, sorted);
  }
}
