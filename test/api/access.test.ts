import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { TripstitchError } from '../../src/support/errors.js';
import { isLoopback } from '../../src/api/http/access.js';
import { OPERATIONS } from '../../src/api/http/operations.js';
import { httpSettings } from '../../src/settings/groups/http.js';
import { loadSettings } from '../../src/settings/load.js';
import { createWorld, overriding, serve } from '../support/world.js';

const { directory, truth } = await createWorld();
const [cookieId] = truth.keys();
const API = Object.entries(OPERATIONS).map(([name, { method, path = name }]) => [method, `/v1/${path}`]);
const GUARDED = [...API, ['GET', '/'], ['GET', '/main.js'], ['GET', '/openapi.json'], ['GET', '/unknown']];

/** Unlike fetch, it can set Host and Sec-Fetch-Site. */
function send(url, path, headers = {}, method = 'GET', body = JSON.stringify({ cookieId })) {
  return new Promise<{ status?: number; body: string; headers: any }>((resolve, reject) => {
    const options = { method, headers: { 'content-type': 'application/json', ...headers }, agent: false };
    request(url + path, options, (response) => {
      text(response).then(
        (body) => resolve({ status: response.statusCode, body, headers: response.headers }),
        reject,
      );
    })
      .on('error', reject)
      .end(method === 'POST' ? body : undefined);
  });
}

async function statuses(url, routes, headers = {}) {
  const all = new Set();
  for (const [method, path] of routes) all.add((await send(url, path, headers, method)).status);
  return [...all];
}

const OPEN = ['/healthz', '/readyz', '/metrics'].map((path) => ['GET', path]);

it.each([
  ['127.0.0.1', true],
  ['127.8.0.1', true],
  ['LocalHost', true],
  ['::1', true],
  ['[::1]', true],
  ['0.0.0.0', false],
  ['::', false],
  ['127.0.0.1.example', false],
  ['localhost.example', false],
])('whether %s is loopback: %s', (host, expected) => {
  expect(isLoopback(host)).toBe(expected);
});

describe('on loopback without a token', async () => {
  const { url } = await serve({ directory });

  it('answers programs and its own page', async () => {
    for (const headers of [
      {},
      { host: 'localhost:9' },
      { origin: url },
      { 'sec-fetch-site': 'same-origin' },
    ]) {
      expect((await send(url, '/v1/status', headers)).status).toBe(200);
    }
  });

  it('refuses a foreign host name, except for health and metrics', async () => {
    const rebound = {
      host: 'rebound.example',
      origin: 'http://rebound.example',
      'sec-fetch-site': 'same-origin',
    };
    expect(await statuses(url, GUARDED, rebound)).toEqual([403]);
    expect(await statuses(url, OPEN, rebound)).toEqual([200]);
  });

  it.each([
    { origin: 'https://other.example' },
    { origin: 'http://127.0.0.1:9' },
    { origin: 'null' },
    { 'sec-fetch-site': 'cross-site' },
    { 'sec-fetch-site': 'same-site' },
  ])('refuses a page of another origin: %j', async (headers) => {
    expect(await statuses(url, API, headers)).toEqual([403]);
    expect(await directory.profiles([cookieId])).toHaveLength(1);
  });

  it.each(['text/plain', 'application/x-www-form-urlencoded', 'multipart/form-data'])(
    'refuses %s, which a form could send',
    async (type) => {
      expect((await send(url, '/v1/forget', { 'content-type': type }, 'POST')).status).toBe(415);
    },
  );

  it('may not be framed or cached', async () => {
    const { headers } = await send(url, '/');
    expect(headers['content-security-policy']).toContain("frame-ancestors 'none'");
    expect(headers['cache-control']).toBe('no-store');
  });
});

describe('off loopback', () => {
  it('serves only health and metrics without a token, and says so', async () => {
    const { url, logged } = await serve({ directory }, { httpHost: '0.0.0.0' });
    expect(await statuses(url, GUARDED, { authorization: 'Bearer undefined' })).toEqual([401]);
    expect(await statuses(url, OPEN)).toEqual([200]);
    expect(logged.join()).toContain('TRIPSTITCH_HTTP_TOKEN');
  });

  it('takes the token as a bearer token or a password, under any host name', async () => {
    const { url } = await serve({ directory }, { httpHost: '0.0.0.0', httpToken: 'open:sesame' });
    for (const authorization of [
      '',
      'Bearer',
      'Bearer open',
      'open:sesame',
      `Basic ${btoa('open:sesame')}`,
    ]) {
      expect(await statuses(url, GUARDED, { authorization })).toEqual([401]);
    }
    for (const authorization of ['Bearer open:sesame', `Basic ${btoa('anyone:open:sesame')}`]) {
      expect((await send(url, '/v1/status', { authorization, host: 'review.example' })).status).toBe(200);
      expect(await statuses(url, API, { authorization, origin: 'https://other.example' })).toEqual([403]);
    }
    expect(await statuses(url, OPEN)).toEqual([200]);
  });
});

describe('named tokens', async () => {
  const load = (text) => loadSettings(httpSettings, { env: { TRIPSTITCH_HTTP_TOKENS: text } }).httpTokens;
  const httpTokens = load('board:read:r1, ana:review:v:2\r\ndpo:privacy:p3\nlee@ops:privacy+review:b4\n');
  const { url } = await serve({ directory }, { httpTokens, httpToken: 'all' });
  const as = (secret) => ({ authorization: `Bearer ${secret}` });
  const REVIEW = ['POST /v1/link', 'POST /v1/unlink', 'POST /v1/undo'];
  const PRIVACY = [
    'POST /v1/lookup',
    'GET /v1/export',
    'POST /v1/export',
    'POST /v1/forget',
    'GET /v1/audit',
  ];

  it.each([
    ['r1', 'board', [...REVIEW, ...PRIVACY]],
    ['v:2', 'ana', PRIVACY],
    ['p3', 'dpo', REVIEW],
    ['b4', 'lee@ops', []],
    ['all', '(shared token)', []],
  ])('%s is %s, and is refused just what it has no scope for', async (secret, name, expected) => {
    const refused: string[] = [];
    for (const [method, path] of API) {
      const { status } = await send(url, path, as(secret), method, '{}');
      if (status === 403) refused.push(`${method} ${path}`);
      expect([200, 400, 403]).toContain(status);
    }
    expect(refused).toEqual(expected);
    expect(JSON.parse((await send(url, '/v1/caller', as(secret))).body).name).toBe(name);
  });

  it('close the API on loopback too, without the shared token', async () => {
    const only = await serve({ directory }, { httpTokens });
    for (const headers of [{}, as('board'), as('board:read:r1'), as('undefined')])
      expect(await statuses(only.url, GUARDED, headers)).toEqual([401]);
  });

  it('put their names on the record', async () => {
    const body = JSON.stringify({ cookieId, otherCookieId: [...truth.keys()][1] });
    await send(url, '/v1/unlink', as('v:2'), 'POST', body);
    await send(url, '/v1/undo', as('all'), 'POST', body);
    await send(url, '/v1/export', as('p3'), 'POST');
    const listed = async (query) =>
      JSON.parse((await send(url, `/v1/audit${query}`, as('p3'))).body).entries.map(
        ({ action, by }) => `${action} ${by}`,
      );
    expect(await listed('')).toEqual(['export dpo', 'undo (shared token)', 'unlink ana']);
    expect([await listed('?by=ana'), await listed('?action=export')]).toEqual([
      ['unlink ana'],
      ['export dpo'],
    ]);
  });

  it.each([
    'hunter2',
    'a:write:hunter2',
    'a:read:',
    ':read:hunter2',
    'a:read:hunter2,b:review:hunter2',
    ' , ',
  ])('refuse %j without quoting it', (text) =>
    expect(() => load(text)).toThrow(/^--http-tokens(?!.*hunter2)/),
  );
});

describe('failures', () => {
  it('does not answer through a proxy without a token', async () => {
    const { url: local } = await serve({ directory });
    const ask = async (headers) => (await fetch(`${local}/v1/status`, { headers })).status;
    expect([await ask({}), await ask({ 'x-forwarded-for': '192.0.2.7' })]).toEqual([200, 403]);
  });

  it('reports readiness, and has no API, without a directory', async () => {
    const { url } = await serve({ ready: () => ({ ok: false, detail: 'starting' }) });
    expect(await send(url, '/readyz')).toMatchObject({
      status: 503,
      body: '{"ok":false,"detail":"starting"}',
    });
    expect(await send(url, '/v1/status')).toMatchObject({
      status: 404,
      body: expect.stringContaining('ask a matcher'),
    });
  });

  it('names the cause when the port is taken', async () => {
    const { url } = await serve();
    await expect(serve({}, { httpPort: Number(new URL(url).port) })).rejects.toThrow(
      /EADDRINUSE.*--http-port/,
    );
  });

  it('gives 503 for a passing fault and 500 for a bug, and keeps ids out of logs and metrics', async () => {
    const faults = [
      new TripstitchError('TRIPSTITCH_REDIS', 'Redis is away', { retryable: true }),
      Object.assign(new Error('a bug'), { command: { args: [cookieId] } }),
    ];
    const { url, logged } = await serve({
      directory: overriding(directory, {
        profiles() {
          throw faults.shift();
        },
      }),
    });
    expect((await send(url, `/v1/cookie?cookieId=${cookieId}`)).status).toBe(503);
    expect((await send(url, `/v1/cookie?cookieId=${cookieId}`)).status).toBe(500);
    await send(url, `/v1/cookie/${cookieId}`);
    const metrics = (await send(url, '/metrics')).body;
    expect(metrics).toContain('tripstitch_http_requests_total{route="/v1/cookie",status="500"} 1');
    expect(logged.join()).toContain('a bug');
    expect(logged.join() + metrics).not.toContain(cookieId);
  });
});
