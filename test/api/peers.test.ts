import { once } from 'node:events';
import { createServer } from 'node:http';
import { fastify } from 'fastify';
import { expect, onTestFinished, test } from 'vitest';
import { NotWhole } from '../../src/api/http/not-whole.js';
import { addPeerRoute, postToPeer } from '../../src/api/http/peers.js';
import { SCOPES } from '../../src/settings/tokens.js';

test("a peer's answer arrives whole, and so does its reason for giving none", async () => {
  const app = fastify().decorateRequest('caller');
  onTestFinished(() => app.close());
  app.addHook('onRequest', async (request) =>
    request.setDecorator('caller', { name: 'peer', scopes: SCOPES }),
  );
  addPeerRoute(app, {
    answer: async (body) =>
      body.length > 1 ? body : Promise.reject(new NotWhole('it is loading: try again')),
    linkerUrl: () => undefined,
  });
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  const large = Buffer.alloc(2 ** 20, 'abc');
  expect((await postToPeer(url, undefined, large, 30_000)).equals(large)).toBe(true);
  await expect(postToPeer(url, undefined, Buffer.of(0), 30_000)).rejects.toMatchObject({
    code: 'TRIPSTITCH_NOT_READY',
    retryable: true,
    reason: 'it is loading: try again',
  });
});

test.each(['stalls', 'breaks off'])('an answer that %s is a retryable failure', async (fault) => {
  const server = createServer((_request, response) => {
    response
      .writeHead(200, { 'content-length': 10 })
      .write('half', () => fault === 'stalls' || response.destroy());
  });
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
  await expect(postToPeer(url, undefined, Buffer.of(0), 200)).rejects.toMatchObject({
    retryable: true,
    reason: expect.stringContaining('does not answer'),
  });
});
