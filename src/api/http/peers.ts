// HTTP between the matchers of a shared pool: their calls to each other, and API requests passed on to the linker's.
import { Agent, type IncomingMessage, type OutgoingHttpHeaders, request as httpRequest } from 'node:http';
import type { FastifyInstance } from 'fastify';
import { SCOPES } from '../../settings/tokens.js';
import { messageOf } from '../../support/errors.js';
import { errorAnswer } from '../answers.js';
import { type Caller, checkOrigin, checkScope } from './access.js';
import { NotWhole } from './not-whole.js';

export interface Peering {
  answer(body: Buffer): Promise<Buffer>;
  /** The URL of the matcher that answers the API, if that is another. */
  linkerUrl(): string | undefined;
}

/** Its number rises when matchers of two releases could not understand each other. */
const PEER_PATH = '/peer/2';
const BYTES = 'application/octet-stream';
const MOST_BYTES = 64 * 2 ** 20;
const PASSED_ON = 'x-tripstitch-passed-on';
/** It marks an answer whose body is the reason of a `NotWhole`. */
const GIVES_REASON = 'x-tripstitch-not-whole';
const API_TIMEOUT_MS = 55_000;

/** A connection is given up long before the server would close it, so that no call meets one that is closing. */
const agent = new Agent({ keepAlive: true, timeout: 30_000 });

interface Sent {
  method: string;
  headers: OutgoingHttpHeaders;
  body: Buffer | string | undefined;
}

/** With `fetch`, a call takes several times the processor time. */
async function send(
  url: URL,
  { method, headers, body }: Sent,
  timeoutMs: number,
): Promise<{ response: IncomingMessage; body: Buffer }> {
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise((resolve, reject) => {
      const request = httpRequest(url, { method, headers, agent }, (response) => {
        const chunks: Buffer[] = [];
        response
          .on('data', (chunk: Buffer) => chunks.push(chunk))
          .on('end', () => resolve({ response, body: Buffer.concat(chunks) }))
          .on('error', reject);
      });
      timer = setTimeout(() => request.destroy(new Error(`no answer in ${timeoutMs} ms`)), timeoutMs);
      request.on('error', reject).end(body);
    });
  } catch (cause) {
    throw new NotWhole(`the matcher at ${url.origin} does not answer (${messageOf(cause)})`, cause);
  } finally {
    clearTimeout(timer);
  }
}

/** Every failure is retryable, since another matcher may be anywhere between its start and its end. */
export async function postToPeer(
  url: string,
  token: string | undefined,
  request: Buffer,
  timeoutMs: number,
): Promise<Buffer> {
  const headers = { 'content-type': BYTES, ...(token !== undefined && { authorization: `Bearer ${token}` }) };
  const { response, body } = await send(
    new URL(PEER_PATH, url),
    { method: 'POST', headers, body: request },
    timeoutMs,
  );
  if (response.statusCode === 200) return body;
  if (response.headers[GIVES_REASON] !== undefined) throw new NotWhole(body.toString());
  const { data } = errorAnswer.safeParse(await new Response(body).json().catch(() => undefined));
  throw new NotWhole(
    response.statusCode === 503 && data
      ? `the matcher at ${url} says "${data.message}"`
      : `the matcher at ${url} refuses calls (HTTP ${response.statusCode}). All matchers need the same release, --pool and TRIPSTITCH_HTTP_TOKEN`,
  );
}

/** A call can read any profile, so it takes a token with every scope. */
export function addPeerRoute(app: FastifyInstance, peering: Peering): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser(BYTES, { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  app.route<{ Body: Buffer }>({
    method: 'POST',
    url: PEER_PATH,
    bodyLimit: MOST_BYTES,
    schema: { hide: true },
    onRequest(request, _reply, done) {
      checkOrigin(request.headers);
      for (const scope of SCOPES) checkScope(request.getDecorator<Caller>('caller'), scope);
      done();
    },
    async handler({ body }, reply) {
      try {
        return reply.type(BYTES).send(await peering.answer(body));
      } catch (error) {
        if (!(error instanceof NotWhole)) throw error;
        return reply.code(503).header(GIVES_REASON, 'true').send(error.reason);
      }
    },
  });
}

/** A request goes on with its own token, so the audit record names its caller. It is passed on only once. */
export function passOnToLinker(app: FastifyInstance, peering: Peering): void {
  app.addHook('preValidation', async (request, reply) => {
    const linker = request.headers[PASSED_ON] === undefined ? peering.linkerUrl() : undefined;
    if (linker === undefined) return undefined;
    const {
      method,
      body: given,
      headers: { authorization },
    } = request;
    const url = new URL(request.routeOptions.url ?? '', linker);
    url.search = new URL(request.url, linker).search;
    const headers = {
      [PASSED_ON]: 'true',
      ...(authorization !== undefined && { authorization }),
      ...(given !== undefined && { 'content-type': 'application/json' }),
    };
    const { response, body } = await send(
      url,
      { method, headers, body: JSON.stringify(given) },
      API_TIMEOUT_MS,
    );
    for (const name of ['content-type', 'retry-after'])
      if (name in response.headers) reply.header(name, response.headers[name]);
    return reply.code(response.statusCode ?? 502).send(body);
  });
}
