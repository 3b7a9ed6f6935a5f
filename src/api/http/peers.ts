// HTTP between the matchers of a shared pool: their calls to each other, and API requests passed on to the linker's.
import type { FastifyInstance } from 'fastify';
import { SCOPES } from '../../settings/tokens.js';
import { messageOf, TripstitchError } from '../../support/errors.js';
import { errorAnswer } from '../answers.js';
import { type Caller, checkOrigin, checkScope } from './access.js';

export interface Peering {
  answer(body: Buffer): Promise<Buffer>;
  /** The URL of the matcher that answers the API, if that is another. */
  linkerUrl(): string | undefined;
}

/** Its number rises when matchers of two releases could not understand each other. */
const PEER_PATH = '/peer/1';
const BYTES = 'application/octet-stream';
const MOST_BYTES = 64 * 2 ** 20;
const PASSED_ON = 'x-tripstitch-passed-on';
const API_TIMEOUT_MS = 55_000;

async function send(
  url: URL,
  init: RequestInit,
  timeoutMs: number,
): Promise<{ response: Response; body: Buffer }> {
  try {
    const response = await fetch(url, { ...init, redirect: 'error', signal: AbortSignal.timeout(timeoutMs) });
    return { response, body: Buffer.from(await response.arrayBuffer()) };
  } catch (cause) {
    const reason = messageOf((cause as Error).cause ?? cause);
    const message = `the matcher at ${url.origin} does not answer (${reason})`;
    throw new TripstitchError('TRIPSTITCH_NOT_READY', message, { cause, retryable: true });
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
  if (response.ok) return body;
  const { data } = errorAnswer.safeParse(await new Response(body).json().catch(() => undefined));
  const message =
    response.status === 503 && data
      ? data.message
      : `the matcher at ${url} refuses calls (HTTP ${response.status}). All matchers need the same release, --pool and TRIPSTITCH_HTTP_TOKEN`;
  throw new TripstitchError('TRIPSTITCH_NOT_READY', message, { retryable: true });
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
    handler: async ({ body }, reply) => reply.type(BYTES).send(await peering.answer(body)),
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
      if (response.headers.has(name)) reply.header(name, response.headers.get(name));
    return reply.code(response.status).send(body);
  });
}
