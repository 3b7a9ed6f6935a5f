import { readFile } from 'node:fs/promises';
import type { KafkaConfig, SASLOptions } from 'kafkajs';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { messageOf, TripstitchError } from '../../support/errors.js';
import type { KafkaSettings } from '../../settings/groups/kafka.js';
import { oauthBearer } from './patches.js';

const TIMEOUT_MS = 10_000;
const MSK_HOST = /\.([a-z]{2}(?:-[a-z]+)+-\d+)\.amazonaws\.com(?:\.cn)?:\d+$/;

const tokenAnswer = z.object({ access_token: z.string().min(1), expires_in: z.coerce.number().default(0) });
const errorAnswer = z.object({ error: z.string() });

interface Token {
  value: string;
  /** Zero if it is not known. */
  lifetimeMs: number;
}
type TokenSource = () => Promise<Token>;

const mistake = (message: string): TripstitchError => new TripstitchError('TRIPSTITCH_SETTINGS', message);

function noToken(from: string, reason: string, flags: string, retryable: boolean): TripstitchError {
  const code = retryable ? 'TRIPSTITCH_KAFKA_UNAVAILABLE' : 'TRIPSTITCH_KAFKA_LOGIN';
  return new TripstitchError(code, `cannot get a Kafka token from ${from}: ${reason}; check ${flags}`, {
    retryable,
  });
}

/** It is read at each login, since whoever wrote it keeps it fresh. */
function fromFile(path: string): TokenSource {
  return async () => {
    const refuse = (reason: string): never => {
      throw noToken(path, reason, '--kafka-oauth-token-file', false);
    };
    const text = await readFile(path, 'utf8').catch((error: unknown) => refuse(messageOf(error)));
    return { value: text.trim() || refuse('the file is empty'), lifetimeMs: 0 };
  };
}

/** OAuth's client credentials grant (RFC 6749, sections 2.3.1 and 4.4). */
function fromEndpoint(url: string, id: string, secret: string, scope?: string): TokenSource {
  const { origin } = new URL(url);
  const request = {
    method: 'POST',
    headers: { authorization: `Basic ${btoa([id, secret].map(encodeURIComponent).join(':'))}` },
    body: new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) }),
  };
  return async () => {
    const response = await fetch(url, { ...request, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(
      (error: Error) =>
        Promise.reject(noToken(origin, messageOf(error.cause ?? error), '--kafka-oauth-token-url', true)),
    );
    const json: unknown = await response.json().catch(() => undefined);
    const token = tokenAnswer.safeParse(json).data;
    if (response.ok && token) return { value: token.access_token, lifetimeMs: 1000 * token.expires_in };
    const reason = `HTTP ${response.status} ${errorAnswer.safeParse(json).data?.error ?? 'without a token'}`;
    const flags = '--kafka-oauth-token-url, --kafka-username, --kafka-password and --kafka-oauth-scope';
    throw noToken(origin, reason, flags, response.status >= 500 || [408, 429].includes(response.status));
  };
}

/** MSK takes a signed request as an OAuth token. Without an access key, the AWS SDK looks for credentials. */
function fromAws(settings: KafkaSettings): TokenSource {
  const { kafkaUsername: accessKeyId, kafkaPassword: secretAccessKey } = settings;
  const region = settings.kafkaAwsRegion ?? MSK_HOST.exec(settings.kafkaBrokers[0])?.[1];
  if (region === undefined) throw mistake("give --kafka-aws-region, which the brokers' names do not tell");
  return async () => {
    const signer = await import('aws-msk-iam-sasl-signer-js');
    const signing =
      accessKeyId !== undefined && secretAccessKey !== undefined
        ? signer.generateAuthTokenFromCredentialsProvider({
            region,
            awsCredentialsProvider: () => Promise.resolve({ accessKeyId, secretAccessKey }),
          })
        : signer.generateAuthToken({ region });
    const { token, expiryTime } = await signing.catch((error: unknown) =>
      Promise.reject(noToken('AWS', messageOf(error), "this process's IAM role or access key", true)),
    );
    return { value: token, lifetimeMs: expiryTime - Date.now() };
  };
}

function oauthSource(settings: KafkaSettings): TokenSource {
  const {
    kafkaOauthTokenFile: file,
    kafkaOauthTokenUrl: url,
    kafkaUsername: id,
    kafkaPassword: secret,
  } = settings;
  if (file !== undefined && url === undefined) return fromFile(file);
  if (file === undefined && url !== undefined && id !== undefined && secret !== undefined) {
    return fromEndpoint(url, id, secret, settings.kafkaOauthScope);
  }
  throw mistake(
    'oauthbearer needs either --kafka-oauth-token-file, or --kafka-oauth-token-url with --kafka-username and --kafka-password',
  );
}

/** A process has many connections, which share a token for the first half of its life. */
function shared(source: TokenSource): () => Promise<string> {
  const cache = new LRUCache<'token', string>({
    max: 1,
    async fetchMethod(_key, _stale, { options }) {
      const { value, lifetimeMs } = await source();
      options.ttl = Math.max(1, Math.floor(lifetimeMs / 2));
      return value;
    },
  });
  return () => cache.forceFetch('token');
}

export function saslOptions(settings: KafkaSettings): KafkaConfig['sasl'] {
  const { kafkaUsername: username, kafkaPassword: password, kafkaSaslMechanism: mechanism } = settings;
  if ((username === undefined) !== (password === undefined)) {
    throw mistake('give both --kafka-username and --kafka-password, or neither');
  }
  if (
    mechanism !== 'oauthbearer' &&
    (settings.kafkaOauthTokenUrl ?? settings.kafkaOauthTokenFile) !== undefined
  ) {
    throw mistake('an OAuth token needs --kafka-sasl-mechanism oauthbearer');
  }
  if (mechanism !== 'oauthbearer' && mechanism !== 'aws-msk-iam') {
    return username === undefined ? undefined : ({ mechanism, username, password } as SASLOptions);
  }
  const token = shared(mechanism === 'oauthbearer' ? oauthSource(settings) : fromAws(settings));
  const pairs = (settings.kafkaOauthExtensions ?? []).map((pair) => pair.split(/=(.*)/, 2));
  const extensions = Object.fromEntries(pairs) as Record<string, string>;
  return oauthBearer(async () => ({ value: await token(), extensions }));
}
