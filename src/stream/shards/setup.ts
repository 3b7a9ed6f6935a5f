import { hostname } from 'node:os';
import { isLoopback } from '../../api/http/access.js';
import { serverUrl } from '../../api/http/server-url.js';
import type { HttpSettings } from '../../settings/groups/http.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import type { MatcherSettings } from '../../settings/groups/matcher.js';
import { TripstitchError } from '../../support/errors.js';
import type { Kafka } from '../kafka/kafka.js';
import { topicsOf } from '../kafka/topics.js';

/** A shadow joins no group, so it holds the whole pool. */
export function isShared({ pool, shadow }: Pick<MatcherSettings, 'pool' | 'shadow'>): boolean {
  return pool === 'shared' && !shadow;
}

/** Where the other matchers reach this one. */
export function peerUrl({ peerHost, httpHost }: MatcherSettings & HttpSettings, port: number): string {
  return serverUrl(peerHost ?? httpHost, port, hostname());
}

/** Throws if this matcher could never be one shard among others. */
export async function requireSharing(kafka: Kafka, settings: KafkaSettings & HttpSettings): Promise<void> {
  const { httpToken, httpTokens = [], httpHost } = settings;
  if (httpToken === undefined && (httpTokens.length > 0 || !isLoopback(httpHost))) {
    const message =
      'with --pool shared the matchers call each other: give them all the same TRIPSTITCH_HTTP_TOKEN';
    throw new TripstitchError('TRIPSTITCH_SETTINGS', message);
  }
  const { profiles, shortlists } = topicsOf(settings);
  if ((await kafka.partitionCount(profiles)) !== (await kafka.partitionCount(shortlists))) {
    const message = `--pool shared needs as many partitions in ${shortlists} as in ${profiles}: stop the matchers and delete ${shortlists}, which they fill again, or use --pool memory`;
    throw new TripstitchError('TRIPSTITCH_SETTINGS', message);
  }
}
