import { once } from 'node:events';
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { connectKafka } from '../../src/stream/kafka/connect.js';
import { saslOptions } from '../../src/stream/kafka/sasl.js';
import { topicsOf, topicSpecs } from '../../src/stream/kafka/topics.js';
import { envName } from '../../src/settings/load.js';
import { click, deployment } from '../ingest/harness.js';
import { runCli, tempFolder } from '../support/cli.js';
import { connectionSettings, readTopic } from '../support/kafka.js';
import { freePort, HOST, selfSignedCertificate, startKafka } from '../support/services.js';
import { waitFor, within } from '../support/wait.js';

let broker: Awaited<ReturnType<typeof startKafka>>;
let dataFolder: string;
let secured: Record<string, string>;
let mutual: Record<string, string>;
/** Its partition 0 or 1 is offline throughout. */
const THEIRS = 'theirs.events';

// The plain listener is the administrator's. Users of the others have only the rights that a test grants.
beforeAll(async () => {
  const { certFile, keyFile } = await selfSignedCertificate();
  const keystore = join(tempFolder(), 'keystore.pem');
  writeFileSync(keystore, readFileSync(keyFile, 'utf8') + readFileSync(certFile, 'utf8'));
  const [port, controllerPort, saslPort, sslPort] = await Promise.all([1, 2, 3, 4].map(() => freePort()));
  const listeners = { PLAINTEXT: port, CONTROLLER: controllerPort, SASL_SSL: saslPort, SSL: sslPort };
  const jaas = (mechanism: string) => `listener.name.sasl_ssl.${mechanism}.sasl.jaas.config`;
  const scram = 'org.apache.kafka.common.security.scram.ScramLoginModule required;';
  const [folder, spare] = [tempFolder(), join(tempFolder(), 'disk')];
  dataFolder = join(folder, 'data');
  broker = await startKafka({
    folder,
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
      'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER',
      // Kafka's own validator of unsigned tokens, which checks their subject, times and scope.
      [jaas('oauthbearer')]:
        'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required ' +
        'unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka";',
      // kafkajs logs in again when ten seconds of a session are left.
      'listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms': 12_000,
      [jaas('plain')]: 'org.apache.kafka.common.security.plain.PlainLoginModule required user_app="secret";',
      [jaas('scram-sha-256')]: scram,
      [jaas('scram-sha-512')]: scram,
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS;User:CN=tripstitch-test',
      'log.cleaner.backoff.ms': 100,
      'log.dirs': `${dataFolder},${spare}`,
      'replica.high.watermark.checkpoint.interval.ms': 200,
    },
  });
  const owner = await connectKafka(connectionSettings({ kafkaBrokers: broker.brokers }));
  await owner.ensureTopics([{ topic: THEIRS, partitions: 2, config: {} }]);
  await owner.close();
  renameSync(spare, `${spare}-failed`);
  await asAdmin((admin) =>
    waitFor('the partition to go offline', () =>
      admin.fetchTopicMetadata({ topics: [THEIRS] }).then(
        () => false,
        (error) => /no leader/.test(error.message),
      ),
    ),
  );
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

async function asAdmin(work: (admin: kafkajs.Admin) => Promise<unknown>) {
  const options = { brokers: [broker.brokers], logLevel: kafkajs.logLevel.NOTHING, retry: { retries: 0 } };
  const admin = new kafkajs.Kafka(options).admin();
  await admin.connect();
  await work(admin).finally(() => admin.disconnect());
}

const { AclResourceTypes: Resource, AclOperationTypes: Operation } = kafkajs;
const TOPIC_RIGHTS = [
  [Resource.TOPIC, Operation.READ],
  [Resource.TOPIC, Operation.WRITE],
];

function grant(prefix: string, rights = [...TOPIC_RIGHTS, [Resource.GROUP, Operation.READ]]) {
  const acl = rights.map(([resourceType, operation]) => ({
    ...{ resourceType, operation, resourceName: prefix, principal: 'User:app', host: '*' },
    resourcePatternType: kafkajs.ResourcePatternTypes.PREFIXED,
    permissionType: kafkajs.AclPermissionTypes.ALLOW,
  }));
  return asAdmin((admin) => admin.createAcls({ acl }));
}

const cli = (args: string[], flags: object) =>
  runCli(args, {
    env: Object.fromEntries(
      Object.entries({ native: false, ...flags }).map(([key, value]) => [envName(key), String(value)]),
    ),
  });
const failures = ({ stdout }: { stdout: string }) =>
  stdout.split('\n').filter((line) => line.startsWith('fail'));

/** An unsigned token. */
function jwt(scope: string, seconds: number, sub = 'app') {
  const iat = Math.floor(Date.now() / 1000) - 1;
  const parts = [{ alg: 'none' }, { sub, scope, iat, exp: iat + seconds }];
  return `${parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.`;
}

async function startTokenEndpoint() {
  const state = { issued: 0, isDown: false };
  const server = createServer(async (request, response) => {
    const answer = (status: number, body: object) => response.writeHead(status).end(JSON.stringify(body));
    const form = new URLSearchParams(await text(request));
    if (state.isDown) return answer(503, {});
    if (request.headers.authorization !== `Basic ${btoa('app:s%3Acret')}`)
      return answer(401, { error: 'invalid_client' });
    if (form.get('grant_type') !== 'client_credentials')
      return answer(400, { error: 'unsupported_grant_type' });
    state.issued++;
    answer(200, { access_token: jwt(form.get('scope')!, 3600), token_type: 'Bearer', expires_in: 3600 });
  });
  const port = await freePort();
  await once(server.listen(port, HOST), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { state, url: `http://${HOST}:${port}/token` };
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

test('readers reach the end of a compacted topic whose last offsets are never served, as on Redpanda', async () => {
  const settings = connectionSettings({ kafkaBrokers: broker.brokers, partitions: 1 });
  const topic = topicsOf(settings).control;
  // The broker adopts these two empty segments, and so has offsets 0 to 4 without a batch.
  const partition = join(dataFolder, `${topic}-0`);
  mkdirSync(partition);
  for (const offset of ['0', '5']) writeFileSync(join(partition, `${offset.padStart(20, '0')}.log`), '');
  const kafka = await connectKafka(settings);
  await kafka.ensureTopics(topicSpecs(settings).filter((spec) => spec.topic === topic));
  const edges = [...(await kafka.offsets([topic], 'start')), ...(await kafka.offsets([topic], 'end'))];
  expect(edges.map(({ offset }) => offset)).toEqual([0n, 5n]);

  const seen: bigint[] = [];
  const follower = kafka.follow({
    topics: [topic],
    onBatch: ({ records }) => void seen.push(...records.map(({ offset }) => offset)),
  });
  const [records] = await within('the end', Promise.all([readTopic(kafka, topic), follower.sync()]));
  expect([records, follower.lag(topic)]).toEqual([[], 0]);
  await kafka.send([{ topic, key: 'later', value: null }]);
  await follower.sync();
  expect(seen).toEqual([5n]);
  await follower.stop();
  await kafka.close();
});

test("another's offline partition is no fault, unless its topic is an input", async () => {
  const flags = { kafkaBrokers: broker.brokers, prefix: connectionSettings().prefix };
  const [beside, reading] = await Promise.all([
    cli(['doctor'], flags),
    cli(['doctor'], { ...flags, inputTopics: THEIRS }),
  ]);
  expect(beside).toMatchObject({ code: 0, stdout: expect.stringMatching(/^ok +Kafka/) });
  expect(failures(reading)[0]).toMatch(/^fail +theirs.events: .*a partition is offline/);
});

test('each missing right is named, by run before it is ready, and by doctor', async () => {
  const settings = connectionSettings(secured);
  const { prefix } = settings;
  const flags = { ...secured, prefix, httpPort: 0 };
  const [user, owner] = [await connectKafka(settings), await connectKafka(connectionSettings(mutual))];
  onTestFinished(() => Promise.all([user.close(), owner.close()]).then(() => undefined));
  await owner.ensureTopics(topicSpecs(settings));
  const { events, matches } = topicsOf(settings);
  const granted = (right) =>
    waitFor('the grant', async () => (await user.missingRights([right])).length === 0);
  await grant(prefix, [[Resource.TOPIC, Operation.READ]]);
  await granted({ operation: 'Read', resource: 'topic', name: events });

  const denied = (message: RegExp) => ({
    code: 'TRIPSTITCH_KAFKA_DENIED',
    message: expect.stringMatching(message),
  });
  const member = user.joinGroup({ groupId: `${prefix}.ingest`, topics: [events], work: async () => {} });
  await expect(member.done).rejects.toMatchObject(denied(/group .*\.ingest: .*grant Read on that group/));
  await expect(user.fencedProducer(`${prefix}.linker`)).rejects.toMatchObject(
    denied(/\.linker: .*grant Write on that transactional id/),
  );
  await expect(user.send([{ topic: matches, key: 'k', value: null }])).rejects.toMatchObject(
    denied(/grant Write/),
  );

  // Describe is enough to find a coordinator and to read offsets, but not to work.
  await grant(
    prefix,
    [Resource.GROUP, Resource.TRANSACTIONAL_ID].map((type) => [type, Operation.DESCRIBE]),
  );
  await waitFor('the grant', () => user.committed(`${prefix}.ingest`, [events]));
  const [run, doctor] = await Promise.all([cli(['run', '--role', 'matcher'], flags), cli(['doctor'], flags)]);
  const [group, id] = [
    `Read on the group ${prefix}.matcher`,
    `Write on the transactional id ${prefix}.linker`,
  ];
  expect(run).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining(`grant ${group}, and ${id}`),
  });
  expect(failures(doctor)).toHaveLength(9);
  expect(failures(doctor)).toEqual(
    expect.arrayContaining(
      [group, id, `Write on the topic ${matches}`].map((right) => `fail  Rights: grant ${right}`),
    ),
  );

  await grant(prefix, [
    [Resource.TOPIC, Operation.WRITE],
    [Resource.GROUP, Operation.READ],
    [Resource.TRANSACTIONAL_ID, Operation.WRITE],
  ]);
  await granted({ operation: 'Write', resource: 'transactional id', name: `${prefix}.linker` });
  const linker = await user.fencedProducer(`${prefix}.linker`);
  expect(await cli(['doctor'], flags)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^ok +Rights/m),
  });
  // It wrote nothing, and fenced nobody.
  const ends = await owner.offsets(
    topicSpecs(settings).map(({ topic }) => topic),
    'end',
  );
  expect(ends.filter(({ offset }) => offset > 0n)).toEqual([]);
  await linker.send([{ topic: matches, key: 'k', value: null }]);
  await linker.close();
});

test('doctor fails a missing topic that run could not create', async () => {
  const doctor = await cli(['doctor'], {
    kafkaBrokers: broker.brokers,
    prefix: 'unmade',
    replicationFactor: 3,
  });
  expect(failures(doctor)[0]).toMatch(/unmade.events: cannot create.*3.*lower --replication-factor/);
  expect(doctor.code).toBe(1);
});

test('OAUTHBEARER ingests with one token from an endpoint, and each failure gets its own advice', async () => {
  const { state, url } = await startTokenEndpoint();
  const flags = {
    ...secured,
    kafkaSaslMechanism: 'oauthbearer',
    kafkaOauthTokenUrl: url,
    kafkaPassword: 's:cret',
    kafkaOauthScope: 'kafka',
    kafkaOauthExtensions: 'logicalCluster=lkc-1,identityPoolId=a=b',
    prefix: connectionSettings().prefix,
  };
  await grant(flags.prefix, [
    ...TOPIC_RIGHTS,
    [Resource.TOPIC, Operation.CREATE],
    [Resource.GROUP, Operation.READ],
  ]);
  const { send, start, expectOnly } = await deployment(flags);
  start();
  await send([click('a')]);
  await expectOnly([click('a')]);
  expect(state.issued).toBe(1);

  const connect = (more: object) => connectKafka(connectionSettings({ ...flags, ...more }));
  const refused = (message: RegExp) => ({
    code: 'TRIPSTITCH_KAFKA_LOGIN',
    message: expect.stringMatching(message),
  });
  await expect(connect({ kafkaOauthScope: 'other' })).rejects.toMatchObject(refused(/insufficient_scope/));
  await expect(connect({ kafkaPassword: 'wrong' })).rejects.toMatchObject(refused(/401 invalid_client/));
  await expect(connect({ kafkaOauthTokenUrl: undefined })).rejects.toThrow(/^oauthbearer needs either/);
  await expect(connect({ kafkaSaslMechanism: 'plain' })).rejects.toThrow(
    /--kafka-sasl-mechanism oauthbearer/,
  );
  state.isDown = true;
  await expect(connect({})).rejects.toMatchObject({
    retryable: true,
    message: expect.stringContaining('503'),
  });
});

test('a token file is read anew for each login, and an expired token is refused', async () => {
  const kafkaOauthTokenFile = join(tempFolder(), 'token');
  const flags = { kafkaBrokers: secured.kafkaBrokers, kafkaCaFile: secured.kafkaCaFile, kafkaOauthTokenFile };
  const settings = connectionSettings({ ...flags, kafkaSaslMechanism: 'oauthbearer' });
  await expect(connectKafka(settings)).rejects.toThrow(/ENOENT.*--kafka-oauth-token-file/);
  writeFileSync(kafkaOauthTokenFile, `\ufeff${jwt('kafka', 3600)}\r\n`);
  const kafka = await connectKafka(settings);
  writeFileSync(kafkaOauthTokenFile, jwt('kafka', 0));
  await expect(kafka.topicConfig('any')).rejects.toMatchObject({
    code: 'TRIPSTITCH_KAFKA_LOGIN',
    message: expect.stringContaining('invalid_token'),
  });
  await kafka.close();
});

test('ingest carries on when a new token names another principal, as under EKS Pod Identity', async () => {
  const kafkaOauthTokenFile = join(tempFolder(), 'token');
  const become = (principal: string) => {
    writeFileSync(`${kafkaOauthTokenFile}.new`, jwt('kafka', 3600, principal));
    renameSync(`${kafkaOauthTokenFile}.new`, kafkaOauthTokenFile);
  };
  become('ANONYMOUS');
  const { settings, send, start, expectOnly } = await deployment({ kafkaBrokers: broker.brokers });
  const { kafkaBrokers, kafkaCaFile } = secured;
  const login = { kafkaBrokers, kafkaCaFile, kafkaOauthTokenFile, kafkaSaslMechanism: 'oauthbearer' };
  const kafka = await connectKafka(
    connectionSettings({ ...login, prefix: settings.prefix, kafkaSessionTimeoutMs: 2000 }),
  );
  const ingest = start({}, kafka);
  await send([click('a')]);
  await expectOnly([click('a')]);
  become('CN=tripstitch-test');
  await Promise.race([
    ingest.done,
    waitFor('a refused login', () => ingest.metric('ingest_interruptions_total', 'kafka')),
  ]);
  await send([click('b')]);
  await Promise.race([ingest.done, expectOnly([click('a'), click('b')])]);
  await ingest.stop();
  await kafka.close();
});

// With an access key given, nothing is looked up and nothing is sent to AWS.
test("MSK's IAM login sends a request signed for the brokers' region, over TLS", async () => {
  const flags = { kafkaSaslMechanism: 'aws-msk-iam', kafkaUsername: 'AKIDMADEUP', kafkaPassword: 'made-up' };
  const kafkaBrokers = 'b-1.demo.abc123.c2.kafka.eu-west-1.amazonaws.com:9098';
  let sent = '';
  const saslAuthenticate = async ({ request }) => void (sent = String(await request.encode()));
  const { authenticationProvider } = saslOptions(
    connectionSettings({ ...flags, kafkaBrokers }),
  ) as kafkajs.Mechanism;
  await authenticationProvider({ saslAuthenticate, logger: { debug() {} } } as never).authenticate();
  const signed = new URL(Buffer.from(/Bearer ([\w-]+)/.exec(sent)![1], 'base64url').toString());
  expect(Object.fromEntries(signed.searchParams)).toMatchObject({
    Action: 'kafka-cluster:Connect',
    'X-Amz-Credential': expect.stringMatching(/^AKIDMADEUP\/\d{8}\/eu-west-1\/kafka-cluster\/aws4_request$/),
    'X-Amz-Signature': expect.stringMatching(/^[\da-f]{64}$/),
  });

  // This broker is not MSK, so the token gets as far as being refused.
  const here = { ...flags, kafkaBrokers: secured.kafkaBrokers };
  await expect(connectKafka(connectionSettings(here))).rejects.toThrow(/--kafka-aws-region/);
  const connect = (more: object) =>
    connectKafka(connectionSettings({ ...here, kafkaAwsRegion: 'eu-west-1', ...more }));
  await expect(connect({})).rejects.toMatchObject({ code: 'TRIPSTITCH_KAFKA_TLS' });
  await expect(connect({ kafkaCaFile: secured.kafkaCaFile })).rejects.toThrow(/invalid_token.*IAM policy/);
});
