import { type ErrorCode, messageOf, TripstitchError } from '../../support/errors.js';

interface KafkajsError extends Error {
  /** The protocol's name for the error. */
  type?: string;
  errors?: unknown[];
}

/** kafkajs wraps an error once for each layer that retried it. */
function innermost(error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  const inner = (error as KafkajsError).errors?.[0] ?? error.cause;
  return inner instanceof Error && error.name.startsWith('KafkaJS') ? innermost(inner) : error;
}

export function protocolErrorOf(error: unknown): string | undefined {
  const inner = innermost(error instanceof TripstitchError ? error.cause : error);
  return inner instanceof Error ? (inner as KafkajsError).type : undefined;
}

export function isRefusal(error: unknown): error is TripstitchError {
  return error instanceof TripstitchError && error.code === 'TRIPSTITCH_KAFKA_REFUSED';
}

/** Failures that no retry mends, by the text that gives them away. */
const LASTING: [RegExp, ErrorCode, string][] = [
  [
    /OAUTHBEARER auth/,
    'TRIPSTITCH_KAFKA_LOGIN',
    "check the token's issuer, audience and scope, or the IAM policy",
  ],
  [/SASL/i, 'TRIPSTITCH_KAFKA_LOGIN', 'check --kafka-username, --kafka-password and --kafka-sasl-mechanism'],
  [/certificate/i, 'TRIPSTITCH_KAFKA_TLS', 'check --kafka-ca-file, --kafka-cert-file and --kafka-key-file'],
  [
    /INVALID_SESSION_TIMEOUT/,
    'TRIPSTITCH_SETTINGS',
    "set --kafka-session-timeout-ms within the broker's range",
  ],
  [/INVALID_REPLICATION_FACTOR/, 'TRIPSTITCH_SETTINGS', 'lower --replication-factor'],
  [/_TOO_LARGE/, 'TRIPSTITCH_KAFKA_REFUSED', "raise the topic's max.message.bytes to 1 MB or more"],
  [
    /POLICY_VIOLATION|INVALID_(REQUEST|TOPIC|CONFIG|PARTITIONS|RECORD)|UNSUPPORTED_VERSION/,
    'TRIPSTITCH_KAFKA_REFUSED',
    'see docs/topics.md for the topics that tripstitch needs, which you may also create yourself',
  ],
];

/** For failures that may pass, by their type. */
const HINTS: Record<string, string | undefined> = {
  '': '; check that Kafka is running, and --kafka-brokers, --kafka-tls and --kafka-username',
  INCONSISTENT_GROUP_PROTOCOL:
    '; all matchers need the same --pool, so stop the others before changing it or upgrading a shared one',
  LEADER_NOT_AVAILABLE: '; if this lasts, a partition is offline: bring back a broker that holds it',
};

/** The right that a refusal stands for. That of a topic depends on the verb with which `doing` opens. */
function rightOf(type: string, doing: string): string {
  if (type.startsWith('GROUP')) return 'Read on that group';
  if (type.startsWith('TRANSACTIONAL_ID')) return 'Write on that transactional id';
  if (!type.startsWith('TOPIC')) return 'the rights listed in docs/connections.md';
  if (doing.startsWith('create')) return 'Create on that topic, or create it as in docs/topics.md';
  return doing.startsWith('write') ? 'Write on its topics' : 'Read on its topics';
}

/** Turns what kafkajs throws into one line. `doing` completes "cannot ...". */
export function kafkaError(cause: unknown, doing: string): TripstitchError {
  const inner = innermost(cause);
  if (inner instanceof TripstitchError) return inner;
  const type = protocolErrorOf(cause) ?? '';
  const reason = messageOf(inner).replace(/\s+/g, ' ').trim();
  const said = `cannot ${doing}: ${reason}`;
  if (type.endsWith('AUTHORIZATION_FAILED')) {
    return new TripstitchError('TRIPSTITCH_KAFKA_DENIED', `${said}; grant ${rightOf(type, doing)}`, {
      cause,
    });
  }
  const isCutOff =
    /closed connection|timed out|timeout|ECONN|EPIPE|not connected/i.test(reason) && type === '';
  // A connection may log in again only as the same principal, and EKS renames a pod's role with each new key.
  const needsNewConnection = /Cannot change principals/.test(reason);
  // A broker's own words may quote anything, so where there is a type, only that counts.
  const lasting =
    isCutOff || needsNewConnection ? undefined : LASTING.find(([sign]) => sign.test(type || reason));
  if (lasting) return new TripstitchError(lasting[1], `${said}; ${lasting[2]}`, { cause });
  if (type === 'INVALID_PRODUCER_EPOCH') {
    return new TripstitchError('TRIPSTITCH_KAFKA_FENCED', said, { cause, retryable: true });
  }
  const hint = HINTS[type] ?? '';
  return new TripstitchError('TRIPSTITCH_KAFKA_UNAVAILABLE', said + hint, { cause, retryable: true });
}
