// Managed Redis: certificates name hosts and not addresses, and a proxy in front may route by the server name (SNI).
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { connectRedis } from '../../src/stream/redis/connect.js';
import { ProfileStore } from '../../src/stream/redis/profile-store.js';
import { runCli } from '../support/cli.js';
import { connectionSettings } from '../support/kafka.js';
import { freePort, HOST, selfSignedCertificate, startRedis, startRedisCluster } from '../support/services.js';
import { waitFor } from '../support/wait.js';
import { click, deployment } from './harness.js';

/** Ends TLS in front of a server, and drops a client that does not ask for `localhost`. */
async function startProxy(target: number, { certFile, keyFile }: { certFile: string; keyFile: string }) {
  const port = await freePort();
  const server = createServer({ cert: readFileSync(certFile), key: readFileSync(keyFile) }, (client) => {
    if (client.servername !== 'localhost') client.destroy();
    else pipeline(client, connect(target, HOST), client, () => {});
  });
  await once(server.listen(port, HOST), 'listening');
  onTestFinished(() => void server.close());
  return { server, port };
}

test('one server is asked for by name', async () => {
  const certificate = await selfSignedCertificate('DNS:localhost');
  const { port } = await startProxy((await startRedis()).port, certificate);
  const flags = { redisUrl: `rediss://localhost:${port}`, redisCaFile: certificate.certFile };
  const redis = await connectRedis(connectionSettings(flags));
  expect(await redis.ping()).toBe('PONG');
  redis.disconnect();
});

test('a Sentinel, and the master that it names by address, are asked for by name', async () => {
  const certificate = await selfSignedCertificate('DNS:localhost');
  const master = await startProxy((await startRedis()).port, certificate);
  const config = [`sentinel monitor mymaster ${HOST} ${master.port} 2`];
  const sentinel = await startProxy((await startRedis({ config, args: ['--sentinel'] })).port, certificate);
  // The first is down.
  const redisSentinels = [`${HOST}:${await freePort()}`, `localhost:${sentinel.port}`];
  const flags = { redisUrl: 'rediss://localhost', redisSentinels, redisCaFile: certificate.certFile };
  const redis = await connectRedis(connectionSettings(flags));
  expect(await redis.ping()).toBe('PONG');
  redis.disconnect();
});

test('a Cluster works whether its nodes announce names or addresses, and an untrusted node is named', async () => {
  const certificate = await selfSignedCertificate('DNS:localhost');
  const { nodes } = await startRedisCluster(['--cluster-announce-hostname', 'localhost']);
  const proxies = await Promise.all(nodes.map(({ port }) => startProxy(port, certificate)));
  await Promise.all(
    nodes.map((node, at) => node.call('CONFIG', 'SET', 'cluster-announce-port', proxies[at].port)),
  );
  await waitFor('the gossip', async () => {
    const slots = JSON.stringify(await Promise.all(nodes.map((node) => node.call('CLUSTER', 'SLOTS'))));
    return nodes.every(({ port }) => !slots.includes(`,${port},`)) && slots.split('localhost').length === 10;
  });
  const flags = {
    redisUrl: `rediss://localhost:${proxies[0].port}`,
    redisCluster: true,
    redisCaFile: certificate.certFile,
  };

  // By address, which is Redis's default.
  const { settings, send, start, expectOnly } = await deployment(flags);
  const events = Array.from({ length: 30 }, (_, index) => click(`cookie${index}`));
  start();
  await send(events);
  await expectOnly(events);

  await Promise.all(
    nodes.map((node) => node.call('CONFIG', 'SET', 'cluster-preferred-endpoint-type', 'hostname')),
  );
  const redis = await connectRedis(settings);
  expect(await new ProfileStore(redis, settings.prefix).count()).toBe(30);
  redis.disconnect();

  const doctor = () =>
    runCli(
      [
        'doctor',
        '--prefix',
        settings.prefix,
        '--redis-url',
        flags.redisUrl,
        '--redis-cluster',
        '--redis-ca-file',
        flags.redisCaFile,
      ],
      {
        env: { TRIPSTITCH_NATIVE: 'false' },
      },
    );
  expect(await doctor()).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^ok +Redis: 30 profiles/m),
  });
  const stranger = await selfSignedCertificate('DNS:localhost');
  proxies[2].server.setSecureContext({
    cert: readFileSync(stranger.certFile),
    key: readFileSync(stranger.keyFile),
  });
  // Whichever node the client happens to ask first.
  for (let attempt = 0; attempt < 12; attempt++)
    await expect(connectRedis(settings)).rejects.toMatchObject({ code: 'TRIPSTITCH_REDIS_TLS' });
  expect(await doctor()).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^fail +Redis: .*certificate.*--redis-ca-file/m),
  });
});
