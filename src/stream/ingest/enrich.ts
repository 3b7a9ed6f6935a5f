import type { ClickEvent } from '../../input/events/event.js';
import { decodeStoredProfile } from '../../profiles/codec.js';
import { admit } from '../../profiles/consent.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import { unlessCorrupt } from '../control-state.js';
import type { Batch, Follower, Kafka, OutgoingRecord } from '../kafka/kafka.js';
import { createEncoder, decodeTraveller } from '../kafka/records/output.js';
import { topicsOf } from '../kafka/topics.js';
import type { Held } from '../redis/profile-shard.js';
import type { Arrival } from './decide.js';

/** Brokers refuse a megabyte by default. Only its attributes can make an event this long. */
const MAX_RECORD_BYTES = 900_000;

/** An event that has been counted before may not have been written, if a crash came in between. */
function wasAccepted({ fate }: Arrival, event: ClickEvent, held: Held | undefined): boolean {
  if (fate !== 'redelivered' || typeof held !== 'object') return fate === 'event';
  const { consent, profile } = decodeStoredProfile(held);
  return consent === undefined || (event.timestamp >= profile.firstSeen && admit(consent, event) === 'admit');
}

/** Writes accepted events to the enriched topic, with the traveller ids that have been published so far. */
export class Enricher {
  readonly follower: Follower;
  private readonly travellerIds = new Map<string, string>();
  private encode: ((key: string, value: object) => OutgoingRecord) | undefined;

  constructor(
    private readonly kafka: Kafka,
    private readonly settings: KafkaSettings,
  ) {
    const topics = [topicsOf(settings).travellers];
    this.follower = kafka.follow({ topics, onBatch: (batch) => this.onTravellers(batch) });
  }

  /** Call it once the profiles are stored, and before the offsets are committed. */
  async write(arrivals: ReadonlyMap<string, Arrival[]>, states: ReadonlyMap<string, Held>): Promise<void> {
    const { outputFormat: format, schemaRegistryUrl } = this.settings;
    const topic = topicsOf(this.settings).enriched;
    const encode = (this.encode ??= await createEncoder('enriched', { topic, format, schemaRegistryUrl }));
    const records: OutgoingRecord[] = [];
    for (const [cookieId, list] of arrivals) {
      const travellerId = this.travellerIds.get(cookieId) ?? null;
      for (const arrival of list) {
        const { content, source, offset, turn } = arrival;
        if (typeof content === 'string' || !wasAccepted(arrival, content, states.get(cookieId))) continue;
        const event = { ...content, travellerId, recordId: `${source}-${offset}${turn ? `-${turn}` : ''}` };
        const record = encode(cookieId, event);
        const fits = (record.value?.length ?? 0) <= MAX_RECORD_BYTES;
        records.push(fits ? record : encode(cookieId, { ...event, attributes: undefined }));
      }
    }
    await this.kafka.send(records);
  }

  private onTravellers({ records }: Batch): void {
    for (const record of records) {
      const event = unlessCorrupt(() => decodeTraveller(record));
      if (event) this.travellerIds.set(event.cookieId, event.travellerId);
      else if (event === null) this.travellerIds.delete(String(record.key));
    }
  }
}
