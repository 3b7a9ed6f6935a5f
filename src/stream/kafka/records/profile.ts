// The records of the profiles topic. A value is a stored profile, and a tombstone says in a header how far it reaches.
import type { KafkaRecord, OutgoingRecord } from '../kafka.js';

const REACH_HEADER = 'tripstitch-arrived-by';

/** It ends a profile whose last event arrived by `reach`, and none that came later. An erasure's is infinite. */
export function profileTombstone(topic: string, cookieId: string, reach: number): OutgoingRecord {
  return { topic, key: cookieId, value: null, headers: { [REACH_HEADER]: String(reach) } };
}

/** Undefined for a tombstone that does not say. */
export function reachOf({ headers }: KafkaRecord): number | undefined {
  const reach = Number(headers?.get(REACH_HEADER)?.toString());
  return Number.isNaN(reach) ? undefined : reach;
}
