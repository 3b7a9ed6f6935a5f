import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { connectKafka } from '../../src/drivers/stream/kafka/connect.js';
import { topicsOf, topicSpecs } from '../../src/drivers/stream/kafka/topics.js';
import { click, deployment } from '../ingest/harness.js';
import { tempFolder } from '../support/cli.js';
import { connectionSettings, readTopic } from '../support/kafka.js';
import { freePort, HOST, selfSignedCertificate, startKafka } from '../support/services.js';
import { waitFor } from '../support/wait.js';

let broker: Awaited<ReturnType<typeof startKafka>>;
let secured: Record<string, string>;
let mutual: Record<string, string>;

// The plain listener is the administrator's. Users of the others have only the rights that a test grants.
beforeAll(async () => {
  const { certFile, keyFile } = await selfSignedCertificate();
  const keystore = join(tempFolder(), 'keystore.pem');
  writeFileSync(keystore, readFileSync(keyFile, 'utf8') + readFileSync(certFile, 'utf8'));
  const [port, controllerPort, saslPort, sslPort] = await Promise.all([1, 2, 3, 4].map(() => freePort()));
  const listeners = { PLAINTEXT: port, CONTROLLER: controllerPort, SASL_SSL: saslPort, SSL: sslPort };
  const jaas = (mechanism: string) => `listener.name.sasl_ssl.${mechanism}.sasl.jaas.config`;
  const scram = 'org.apache.kafka.common.security.scram.ScramLoginModule required;';
  broker = await startKafka({
    port,
    controllerPort,
    formatArgs: ['256', '512'].map((bits) => `--add-scram=SCRAM-SHA-${bits}=[name=app,password=secret]`),
    properties: {
      listeners: Object.entries(listeners)
        .map(([name, at]) => `${name}://${HOST}:${at}`)
        .join(),
      'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL',
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': keystore,
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': certFile,
      'listener.name.ssl.ssl.client.auth': 'required',
      'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
      [jaas('plain')]: 'org.apache.kafka.common.security.plain.PlainLoginModule required user_app="secret";',
      [jaas('scram-sha-256')]: scram,
      [jaas('scram-sha-512')]: scram,
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS;User:CN=tripstitch-test',
      'log.cleaner.backoff.ms': 100,
    },
  });
  secured = {
    kafkaBrokers: `${HOST}:${saslPort}`,
    kafkaCaFile: certFile,
    kafkaUsername: 'app',
    kafkaPassword: 'secret',
  };
  mutual = {
    kafkaBrokers: `${HOST}:${sslPort}`,
    kafkaCaFile: certFile,
    kafkaCertFile: certFile,
    kafkaKeyFile: keyFile,
  };
});
afterAll(() => broker.stop());

async function grant(prefix: string) {
  const { AclResourceTypes: Resource, AclOperationTypes: Operation } = kafkajs;
  const rights = [
    [Resource.TOPIC, Operation.READ],
    [Resource.TOPIC, Operation.WRITE],
    [Resource.GROUP, Operation.READ],
  ];
  const admin = new kafkajs.Kafka({ brokers: [broker.brokers], logLevel: kafkajs.logLevel.NOTHING }).admin();
  await admin.connect();
  await admin.createAcls({
    acl: rights.map(([resourceType, operation]) => ({
      ...{ resourceType, operation, resourceName: prefix, principal: 'User:app', host: '*' },
      resourcePatternType: kafkajs.ResourcePatternTypes.PREFIXED,
      permissionType: kafkajs.AclPermissionTypes.ALLOW,
    })),
  });
  await admin.disconnect();
}

test.each(['PLAIN', 'scram-sha-256', 'scram-sha-512'])(
  'logs in with %s over TLS',
  async (kafkaSaslMechanism) => {
    await (await connectKafka(connectionSettings({ ...secured, kafkaSaslMechanism }))).close();
    const wrong = connectionSettings({ ...secured, kafkaSaslMechanism, kafkaPassword: 'wrong' });
    await expect(connectKafka(wrong)).rejects.toMatchObject({
      code: 'TRIPSTITCH_KAFKA_LOGIN',
      retryable: false,
    });
  },
);

test('a broker whose certificate is not trusted is refused', async () => {
  const untrusting = connectionSettings({ ...secured, kafkaCaFile: undefined, kafkaTls: true });
  await expect(connectKafka(untrusting)).rejects.toThrow(/certificate.*--kafka-ca-file/);
});

test('topics made by someone else work with no right to create any', async () => {
  const settings = connectionSettings({ ...secured, kafkaSaslMechanism: 'scram-sha-512' });
  await grant(settings.prefix);
  const [user, owner] = [await connectKafka(settings), await connectKafka(connectionSettings(mutual))];
  await waitFor(
    'the grant',
    async () => (await user.partitionCount(`${settings.prefix}.events`)) === undefined,
  );
  await expect(user.ensureTopics(topicSpecs(settings))).rejects.toThrow(
    /^cannot create the topic .*events: .*grant/,
  );
  await owner.ensureTopics(topicSpecs(settings));
  await Promise.all([user.close(), owner.close()]);

  const { send, start, expectOnly } = await deployment({ ...settings });
  start();
  await send([click('a')]);
  await expectOnly([click('a')]);
});

test("with the topics' times shortened, compaction removes an erased profile, and readers still reach the end", async () => {
  const settings = connectionSettings({ kafkaBrokers: broker.brokers, partitions: 1 });
  const topic = topicsOf(settings).profiles;
  const spec = topicSpecs(settings).find((candidate) => candidate.topic === topic)!;
  const config = Object.entries(spec.config).map(([name, value]) => [
    name,
    name.endsWith('.ms') ? '50' : value,
  ]);
  const kafka = await connectKafka(settings);
  await kafka.ensureTopics([{ ...spec, config: Object.fromEntries(config) }]);
  const producer = await kafka.fencedProducer(topic);
  await producer.send([{ topic, key: 'erased', value: Buffer.from('trips') }]);
  await producer.send([{ topic, key: 'erased', value: null }]);
  await waitFor('compaction', async () => {
    await kafka.send([{ topic, key: 'other', value: Buffer.from('traffic') }]);
    return (await readTopic(kafka, topic)).every(({ key }) => String(key) === 'other');
  });
  expect(await readTopic(kafka, topic)).not.toEqual([]);
  await Promise.all([producer.close(), kafka.close()]);
});
