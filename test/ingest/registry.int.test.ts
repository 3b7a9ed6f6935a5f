import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import avro from 'avsc';
import { expect, onTestFinished, test } from 'vitest';
import { frame, schemaText } from '../../src/stream/kafka/records/avro.js';
import { EventDecoder } from '../../src/stream/kafka/records/event.js';
import { createOutputEncoder, decodeTraveller } from '../../src/stream/kafka/records/output.js';
import { runCli } from '../support/cli.js';
import { connectionSettings } from '../support/kafka.js';
import { freePort, HOST } from '../support/services.js';
import { waitFor } from '../support/wait.js';
import { click, deployment, TIME } from './harness.js';

/** The calls of Confluent's API that tripstitch makes, behind a password. */
async function startRegistry() {
  const schemas: {
    schema: string;
    subject?: string;
    guid?: string;
    schemaType?: string;
    references?: object[];
  }[] = [];
  const state = { isDown: false };
  const server = createServer(async (request, response) => {
    const answer = (status: number, body: unknown) => response.writeHead(status).end(JSON.stringify(body));
    const found = (body: unknown) => (body ? answer(200, body) : answer(404, { error_code: 40403 }));
    if (request.headers.authorization !== `Basic ${btoa('user:p@ss')}`)
      return answer(401, { error_code: 401 });
    if (state.isDown) return answer(503, 'down');
    const [, kind, name, last] = request.url!.split('/');
    if (name === 'guids') return found(schemas.find(({ guid }) => guid === last));
    if (kind === 'schemas') return found(schemas[Number(last) - 1]);
    if (request.method === 'GET') return found(schemas.find(({ subject }) => subject === name));
    const { schema } = (await json(request)) as { schema: string };
    if (last === 'versions') return found({ id: schemas.push({ schema, subject: name }) });
    const id = schemas.findIndex((known) => known.subject === name && known.schema === schema) + 1;
    return found(id > 0 && { id });
  });
  const port = await freePort();
  await once(server.listen(port, HOST), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { schemas, state, url: `http://user:p%40ss@${HOST}:${port}` };
}

const record = (name: string, fields: Record<string, unknown>) => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([field, type]) => ({ name: field, type })),
});
const encode = (schema: object, value: object) => avro.Type.forSchema(schema as avro.Schema).toBuffer(value);

test('framed records of evolving schemas are read, and a registry that is down is waited for', async () => {
  const registry = await startRegistry();
  const older = record('Click', { timestamp: 'long', cookieId: 'string' });
  const page = record('Page', { title: 'string' });
  const newer = (pageType: unknown) =>
    record('Click', {
      cookieId: 'long',
      page: pageType,
      timestamp: { type: 'long', logicalType: 'timestamp-micros' },
      departureDate: ['null', { type: 'int', logicalType: 'date' }],
    });
  registry.schemas.push(
    { schema: JSON.stringify(older) },
    { schema: JSON.stringify(newer('Page')), references: [{ subject: 'page', version: 1 }] },
    { schema: '{}', schemaType: 'JSON' },
    { schema: 'message Click {}', schemaType: 'PROTOBUF' },
    { schema: JSON.stringify(page), subject: 'page' },
  );
  const { send, start, letters, expectOnly, env } = await deployment({ schemaRegistryUrl: registry.url });
  const newBody = encode(newer(page), {
    cookieId: 0,
    page: { title: 'x' },
    timestamp: TIME * 1000,
    departureDate: 20200,
  });
  const twoToThe62 = Buffer.from('80808080808080808001', 'hex');
  const plain = (cookieId: string) => ({ cookieId, timestamp: TIME });
  registry.state.isDown = true;
  await send([
    frame(1, encode(older, plain('a'))),
    frame(2, Buffer.concat([twoToThe62, newBody.subarray(1)])),
    frame(3, Buffer.from(JSON.stringify(click('c')))),
    frame(4, Buffer.from('x')),
    frame(6, encode(older, plain('late'))),
  ]);
  const ingest = start();
  await waitFor('the pause', () => /Schema Registry.*503/.test(ingest.status().detail));
  expect(ingest.status().detail).not.toContain('p%40ss');
  registry.state.isDown = false;
  const read = [plain('a'), { ...plain(String(2n ** 62n)), departureDate: '2025-04-22' }, click('c')];
  await expectOnly(read);
  expect((await letters()).map(({ reason }) => reason).sort()).toEqual([
    'unknown_schema',
    'unsupported_schema',
  ]);

  registry.schemas.push({ schema: JSON.stringify(older) });
  await ingest.stop();
  start();
  expect((await runCli(['dead-letters', 'replay', '--reason', 'unknown_schema'], { env })).stdout).toBe(
    'Replayed 1.\n',
  );
  await expectOnly([...read, plain('late')]);
  const left = await runCli(['dead-letters', 'list'], { env });
  expect(JSON.parse(left.stdout)).toMatchObject({ reason: 'unsupported_schema', offset: '1' });
});

test('output is framed with ids that are registered once', async () => {
  const registry = await startRegistry();
  const settings = connectionSettings({ schemaRegistryUrl: registry.url });
  await createOutputEncoder(settings);
  const event = {
    cookieId: 'a',
    travellerId: 't',
    change: 'created',
    previousTravellerId: null,
    since: 1,
    eventTime: 2,
  } as const;
  const { value } = (await createOutputEncoder(settings)).traveller(event);
  expect(registry.schemas.map(({ subject }) => subject)).toEqual([
    `${settings.prefix}.matches-value`,
    `${settings.prefix}.travellers-value`,
  ]);
  expect(value).toEqual(
    Buffer.concat([Buffer.from([0, 0, 0, 0, 2]), encode(JSON.parse(schemaText('traveller')), event)]),
  );
  expect(decodeTraveller({ value })).toEqual(event);
});

test('a schema id in a header is read, and survives a dead letter', async () => {
  const registry = await startRegistry();
  const schema = record('Click', { note: ['null', 'string'], cookieId: 'string', timestamp: 'long' });
  const guids = ['0123abcd-0000-4000-8000-00000000000a', '0123abcd-0000-4000-8000-00000000000b'];
  registry.schemas.push({ schema: JSON.stringify(schema), guid: guids[0] });
  const [known, late] = guids.map((guid) => Buffer.from(`01${guid.replaceAll('-', '')}`, 'hex'));
  const { kafka, topics, start, letters, expectOnly, env } = await deployment({
    schemaRegistryUrl: registry.url,
  });
  const plain = (cookieId: string) => ({ cookieId, timestamp: TIME });
  // Each body opens with a zero, as a frame does.
  const body = (cookieId: string) => encode(schema, { note: null, ...plain(cookieId) });
  const sent: [Buffer | Buffer[], Buffer][] = [
    [known, body('guid')],
    [frame(1, Buffer.alloc(0)), body('number')],
    [[late, known], body('repeated')],
    [Buffer.from('junk'), frame(1, body('framed'))],
    [late, Buffer.from(JSON.stringify(plain('json')))],
    [late, body('late')],
  ];
  await kafka.send(
    sent.map(([id, value]) => ({
      topic: topics.events,
      key: null,
      value,
      headers: { __value_schema_id: id } as never,
    })),
  );
  const ingest = start();
  const read = ['guid', 'number', 'repeated', 'framed', 'json'].map(plain);
  await expectOnly(read);
  expect(await letters()).toMatchObject([
    { reason: 'unknown_schema', message: expect.stringContaining(guids[1]) },
  ]);

  registry.schemas.push({ schema: JSON.stringify(schema), guid: guids[1] });
  await ingest.stop();
  start();
  await runCli(['dead-letters', 'replay'], { env });
  await expectOnly([...read, plain('late')]);
});

test('a union of kinds of event is read as whichever it holds', async () => {
  const registry = await startRegistry();
  const union = ['Search', 'Booking'].map((name) => record(name, { cookieId: 'string', timestamp: 'long' }));
  registry.schemas.push({ schema: JSON.stringify(union) });
  const event = { cookieId: 'a', timestamp: TIME };
  const decoded = await new EventDecoder(registry.url).decodeFetching(
    frame(1, encode(union, { Booking: event })),
  );
  expect(decoded).toEqual(event);
});
