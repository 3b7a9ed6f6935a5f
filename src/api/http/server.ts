import { fastify, type FastifyError, type FastifyInstance } from 'fastify';
import { validatorCompiler } from 'fastify-type-provider-zod';
import type { Logger } from 'pino';
import { Counter, type Registry } from 'prom-client';
import { z } from 'zod';
import { NO_SUCH_ROUTE } from '../answers.js';
import type { Awaitable, Directory } from '../../engine/directory.js';
import { type ErrorCode, messageOf, TripstitchError } from '../../support/errors.js';
import type { HttpSettings } from '../../settings/groups/http.js';
import { type ResolveSettings, resolveSettings } from '../../settings/groups/resolve.js';
import { loadSettings } from '../../settings/load.js';
import { createIdentifier, isLoopback, tokensOf } from './access.js';
import { Admission } from './admission.js';
import { measureResolve } from './resolve-metrics.js';
import { addOpenApi } from './openapi.js';
import { addPeerRoute, passOnToLinker, type Peering } from './peers.js';
import { addApi, addReviewPage, responseOf, serializerOf } from './routes.js';

/** The answer to a health check. It is served as JSON to anybody, so it holds no secret and no id. */
export interface Health {
  ok: boolean;
  [detail: string]: unknown;
}

export interface HttpDependencies {
  settings: HttpSettings & Partial<ResolveSettings>;
  registry: Registry;
  logger: Logger;
  live: () => Awaitable<Health>;
  ready: () => Awaitable<Health>;
  /** Without one, only health and metrics are served. */
  directory?: Directory;
  /** For a matcher of a shared pool. */
  peering?: Peering;
  /** Whether its data is simulated. */
  synthetic?: boolean;
}

export interface HttpServer {
  /** Returns the server's URL. */
  listen(): Promise<string>;
  close(): Promise<void>;
}

const BODY_LIMIT_BYTES = 64 * 1024;
const RETRY_AFTER_SECONDS = 1;
/** Past this many, a new connection is dropped, and tried again only after a second. The kernel may allow fewer. */
const CONNECTION_BACKLOG = 8192;

const WRONG_TOKEN =
  'the token is missing or wrong. Reload the page, give any name, and give your token as the password';

const STATUS: Partial<Record<ErrorCode, number>> = {
  TRIPSTITCH_BAD_REQUEST: 400,
  TRIPSTITCH_UNAUTHORIZED: 401,
  TRIPSTITCH_FORBIDDEN: 403,
  TRIPSTITCH_NOT_FOUND: 404,
  TRIPSTITCH_LINK_REFUSED: 409,
  TRIPSTITCH_RULING_CONFLICT: 409,
};

const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy':
    "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

function answerErrors(app: FastifyInstance, { logger, directory, settings }: HttpDependencies): void {
  app.setErrorHandler((error: FastifyError | TripstitchError, request, reply) => {
    if (error instanceof TripstitchError) {
      const status = STATUS[error.code] ?? (error.retryable ? 503 : 500);
      if (status === 401)
        reply.header('www-authenticate', 'Basic realm="tripstitch", Bearer realm="tripstitch"');
      if (status === 503) reply.header('retry-after', RETRY_AFTER_SECONDS);
      if (request.routeOptions.url === '/' && request.headers.accept?.includes('text/html')) {
        const why = status === 401 && tokensOf(settings).length > 0 ? WRONG_TOKEN : error.message;
        return reply
          .code(status)
          .type('text/plain; charset=utf-8')
          .send(`The review page is closed: ${why}.\n`);
      }
      return reply.code(status).send({ code: error.code, message: error.message });
    }
    if (error.statusCode !== undefined && error.statusCode < 500) {
      return reply.code(error.statusCode).send({ code: 'TRIPSTITCH_BAD_REQUEST', message: error.message });
    }
    // The stack alone: a Redis error's own fields quote the command, with its cookie id.
    logger.error({ route: request.routeOptions.url, stack: error.stack }, 'a request failed');
    return reply
      .code(500)
      .send({ code: 'TRIPSTITCH_INTERNAL', message: "the request failed: see the server's log" });
  });
  app.setNotFoundHandler(() => {
    const hint = directory
      ? 'see /openapi.json'
      : 'this role serves only health and metrics, so ask a matcher';
    throw new TripstitchError('TRIPSTITCH_NOT_FOUND', `${NO_SUCH_ROUTE}: ${hint}`);
  });
  app.setSchemaErrorFormatter((issues) => {
    const problems = issues.map(({ instancePath, message }) =>
      [instancePath.slice(1), message].filter(Boolean).join(': '),
    );
    return new TripstitchError('TRIPSTITCH_BAD_REQUEST', problems.join('; '));
  });
}

function addProbes(app: FastifyInstance, { registry, live, ready }: HttpDependencies): void {
  const health = z.looseObject({ ok: z.boolean() });
  const response = { 200: responseOf('Yes', health), 503: responseOf('No', health) };
  for (const [path, operationId, check] of [
    ['/healthz', 'live', live],
    ['/readyz', 'ready', ready],
  ] as const) {
    const schema = {
      operationId,
      summary: `Whether the process is ${operationId}`,
      tags: ['open'],
      response,
    };
    app.get(path, { schema }, async (_request, reply) => {
      const answer = await check();
      return reply.code(answer.ok ? 200 : 503).send(answer);
    });
  }
  const text = { 200: responseOf('Success', z.string(), 'text/plain') };
  const schema = { operationId: 'metrics', summary: 'Prometheus metrics', tags: ['open'], response: text };
  app.get('/metrics', { schema }, async (_request, reply) =>
    reply.type(registry.contentType).send(await registry.metrics()),
  );
}

/** Health and metrics for every role and, given a directory, the API and the review page. */
export function createHttpServer(dependencies: HttpDependencies): HttpServer {
  const { settings, registry, logger, directory, peering, synthetic } = dependencies;
  // Fastify's own log stays off, because URLs hold cookie ids. Its start has no time limit, because the
  // roles may keep a busy processor to themselves for longer than any.
  const app = fastify({ bodyLimit: BODY_LIMIT_BYTES, requestTimeout: 30_000, pluginTimeout: 0 });
  const requests = new Counter({
    name: 'tripstitch_http_requests_total',
    help: 'HTTP requests answered, by route and status.',
    labelNames: ['route', 'status'],
    registers: [registry],
  });

  app.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerOf);
  app.decorateRequest('caller');
  app.removeContentTypeParser('text/plain');
  const identify = createIdentifier(settings);
  app.addHook('onRequest', (request, reply, done) => {
    reply.headers(HEADERS);
    if (!request.routeOptions.schema?.tags?.includes('open'))
      request.setDecorator('caller', identify(request.headers));
    done();
  });
  app.addHook('onResponse', (request, reply, done) => {
    requests.inc({ route: request.routeOptions.url ?? 'unknown', status: reply.statusCode });
    done();
  });
  answerErrors(app, dependencies);

  if (directory) {
    addOpenApi(app);
    const admission = new Admission(registry);
    app.server.on('connection', () => admission.noteConnection());
    const serving = { ...loadSettings(resolveSettings, { flags: settings }), synthetic };
    measureResolve(app, registry);
    app.register(async (scope) => {
      if (peering) passOnToLinker(scope, peering);
      addApi(scope, directory, admission, serving);
    });
    if (peering) app.register(async (scope) => addPeerRoute(scope, peering));
    app.register(addReviewPage);
  }
  app.register(async (scope) => addProbes(scope, dependencies));

  return {
    async listen() {
      const { httpHost: host, httpPort: port } = settings;
      if (directory && tokensOf(settings).length === 0 && !isLoopback(host)) {
        logger.warn('the API and review page are closed: off loopback they need TRIPSTITCH_HTTP_TOKEN');
      }
      await app.ready();
      return app.listen({ host, port, backlog: CONNECTION_BACKLOG }).catch((cause: unknown) => {
        const message = `cannot serve HTTP (${messageOf(cause)}): choose another --http-port or --http-host`;
        throw new TripstitchError('TRIPSTITCH_HTTP_LISTEN', message, { cause });
      });
    },
    close: () => app.close(),
  };
}
