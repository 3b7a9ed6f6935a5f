import { randomBytes } from 'node:crypto';
import pRetry from 'p-retry';
import { readEvents } from '../../input/files/events.js';
import { type Label, readLabels } from '../../input/files/labels.js';
import type { Kafka, OutgoingRecord } from '../kafka/kafka.js';
import { createEncoder } from '../kafka/records/output.js';
import { loginRecord } from '../kafka/records/own-event.js';
import { isRetryable } from '../kafka/retry.js';
import { topicsOf } from '../kafka/topics.js';
import type { InputSettings } from '../../settings/groups/input.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import type { Located } from '../../input/sources/outcome.js';
import { Tally } from '../../input/sources/tally.js';

export interface SendOptions {
  path: string;
  labelsPath?: string;
  format: 'json' | 'avro';
  /** Whether the id that an event without one is given follows from its place alone, so that a second run adds nothing. */
  deriveIds?: boolean;
  onProgress(sent: number): void;
}

export interface Sent {
  records: number;
  warnings: string[];
}

/** Names each record by its line and, where a line holds several, by its turn there. */
function placeCounter(): (outcome: Located) => string {
  let previous: Located | undefined;
  let turn = 0;
  return (outcome) => {
    turn = outcome.line === previous?.line && outcome.file === previous.file ? turn + 1 : 0;
    previous = outcome;
    return turn === 0 ? String(outcome.line) : `${outcome.line}.${turn}`;
  };
}

/** Puts each cookie's label on its events. Those that cannot go there are left over for the end. */
class Labeller {
  private readonly first: Map<string, Label> = new Map();
  private readonly unsent: Set<Label>;
  private readonly seen: Set<string> = new Set();

  constructor(labels: Label[]) {
    for (const label of labels.toReversed()) this.first.set(label.cookieId, label);
    this.unsent = new Set(labels);
  }

  /** The login for an event that has `own`, or none. */
  loginFor(cookieId: string, own: string | undefined): string | undefined {
    const label = this.first.get(cookieId);
    if (label === undefined) return own;
    this.seen.add(cookieId);
    if (own === undefined || own === label.userKey) this.unsent.delete(label);
    return own ?? label.userKey;
  }

  leftOver(): Label[] {
    return [...this.unsent].filter(({ cookieId }) => this.seen.has(cookieId));
  }
}

/** Sends a file to the events topic as canonical, scrubbed events, keyed by cookie. */
export async function sendFile(
  kafka: Kafka,
  settings: KafkaSettings & InputSettings,
  options: SendOptions,
): Promise<Sent> {
  const { schemaRegistryUrl } = settings;
  const topic = topicsOf(settings).events;
  const given = options.labelsPath === undefined ? undefined : await readLabels(options.labelsPath, settings);
  const encode = await createEncoder('event', { topic, format: options.format, schemaRegistryUrl });
  const tally = new Tally();
  const labeller = new Labeller(given?.labels ?? []);
  let sent = 0;
  const placeOf = placeCounter();
  const run = randomBytes(6).toString('hex');

  async function send(records: OutgoingRecord[]): Promise<void> {
    await pRetry(() => kafka.send(records), { retries: 5, shouldRetry: ({ error }) => isRetryable(error) });
    options.onProgress((sent += records.length));
  }

  for await (const batch of readEvents(options.path, settings)) {
    const records: OutgoingRecord[] = [];
    for (const outcome of batch) {
      tally.add(outcome);
      const place = placeOf(outcome);
      if (outcome.kind === 'identify') records.push(loginRecord(topic, outcome));
      if (outcome.kind !== 'event') continue;
      const { event } = outcome;
      if (event.consent !== false) event.userKey = labeller.loginFor(event.cookieId, event.userKey);
      // A batch is sent again if its answer is lost.
      event.eventId ??= `${place}@${options.deriveIds ? event.timestamp : run}`;
      records.push(encode(event.cookieId, event));
    }
    await send(records);
  }
  await send(labeller.leftOver().map((label) => loginRecord(topic, label)));
  return { records: sent, warnings: [...(given?.warnings ?? []), ...tally.warnings()] };
}
