import { z } from 'zod';
import { integer, list, toggle } from '../fields.js';
import type { SettingsOf } from '../load.js';

const topicName = z.string().regex(/^[\w.-]{1,200}$/, 'expected letters, digits, ".", "_" and "-" only');
const broker = z.string().refine((address) => {
  const port = Number(/^[\w.-]+:(\d+)$/.exec(address)?.[1]);
  return port > 0 && port < 65_536;
}, 'expected host:port');

export const kafkaSettings = {
  prefix: topicName.default('tripstitch').describe('Starts every topic, consumer group and Redis key'),
  kafkaBrokers: list
    .pipe(z.array(broker).min(1))
    .default(['127.0.0.1:9092'])
    .describe('Kafka brokers, as host:port, separated by commas'),
  kafkaTls: toggle.default(false).describe('Connect to Kafka over TLS. Any of the TLS files implies it'),
  kafkaCaFile: z
    .string()
    .optional()
    .describe("PEM file of the authority that signed the brokers' certificates"),
  kafkaCertFile: z.string().optional().describe('PEM file of the client certificate, for mutual TLS'),
  kafkaKeyFile: z.string().optional().describe("PEM file of the client certificate's key"),
  kafkaSaslMechanism: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['plain', 'scram-sha-256', 'scram-sha-512', 'oauthbearer', 'aws-msk-iam']))
    .default('plain')
    .describe(
      'plain, scram-sha-256 or scram-sha-512, which are used when a username is given; oauthbearer; or aws-msk-iam',
    ),
  kafkaUsername: z.string().optional().describe('SASL username, OAuth client id or AWS access key id'),
  kafkaPassword: z
    .string()
    .optional()
    .describe('SASL password, OAuth client secret or AWS secret access key'),
  kafkaOauthTokenUrl: z
    .url({ protocol: /^https?$/ })
    .regex(/^\w+:\/\/[^/@]*(\/|$)/, 'expected no password in it: use --kafka-username and --kafka-password')
    .optional()
    .describe('For oauthbearer: the endpoint that gives tokens for the client id and secret'),
  kafkaOauthScope: z.string().optional().describe('The scope to ask that endpoint for'),
  kafkaOauthTokenFile: z
    .string()
    .optional()
    .describe('For oauthbearer: a file that holds the token, read at each login'),
  kafkaOauthExtensions: list
    .pipe(z.array(z.string().regex(/^[a-zA-Z]+=[ -~]+$/, 'expected name=value')))
    .optional()
    .describe('SASL extensions to send with the token, as name=value, separated by commas'),
  kafkaAwsRegion: z
    .string()
    .regex(/^[a-z]+(-[a-z]+)+-\d+$/, 'expected a region, such as eu-west-1')
    .optional()
    .describe("For aws-msk-iam: the cluster's region. By default, the one in the first broker's name"),
  kafkaSessionTimeoutMs: integer(500)
    .default(15_000)
    .describe("How long after a process dies its partitions pass to another. The broker's minimum applies"),
  partitions: integer(1, 10_000).default(6).describe('Partitions of the topics that tripstitch creates'),
  replicationFactor: integer(1, 32)
    .optional()
    .describe(
      'Replicas of the topics that tripstitch creates. By default 3, or with fewer brokers their own default',
    ),
  inputTopics: list
    .pipe(z.array(topicName).min(1))
    .optional()
    .describe('Topics to read events from, separated by commas. By default, <prefix>.events'),
  eventRetentionDays: integer(1)
    .default(7)
    .describe('How long the events and dead-letters topics keep records, if tripstitch creates them'),
  outputFormat: z
    .enum(['avro', 'json'])
    .default('avro')
    .describe('Format of matches and travellers: avro or json'),
  schemaRegistryUrl: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe('A Confluent Schema Registry, as http(s)://[user:password@]host:port. Avro is then framed'),
};

export type KafkaSettings = SettingsOf<typeof kafkaSettings>;
