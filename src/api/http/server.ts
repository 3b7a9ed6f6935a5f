import { fastify, type FastifyError, type FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { Counter, type Registry } from 'prom-client';
import type { Awaitable, Directory } from '../directory.js';
import { type ErrorCode, messageOf, TripstitchError } from '../../errors.js';
import type { HttpSettings } from '../../settings/groups/http.js';
import { checkCaller, isLoopback } from './access.js';
import { addApi, addReviewPage } from './routes.js';

/** The answer to a health check. It is served as JSON to anybody, so it holds no secret and no id. */
export interface Health {
  ok: boolean;
  [detail: string]: unknown;
}

export interface HttpDependencies {
  settings: HttpSettings;
  registry: Registry;
  logger: Logger;
  live: () => Awaitable<Health>;
  ready: () => Awaitable<Health>;
  /** Without one, only health and metrics are served. */
  directory?: Directory;
}

export interface HttpServer {
  /** Returns the server's URL. */
  listen(): Promise<string>;
  close(): Promise<void>;
}

const BODY_LIMIT_BYTES = 64 * 1024;

const STATUS: Partial<Record<ErrorCode, number>> = {
  TRIPSTITCH_BAD_REQUEST: 400,
  TRIPSTITCH_UNAUTHORIZED: 401,
  TRIPSTITCH_FORBIDDEN: 403,
  TRIPSTITCH_NOT_FOUND: 404,
  TRIPSTITCH_LINK_REFUSED: 409,
};

const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy':
    "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

function answerErrors(app: FastifyInstance, { logger, directory }: HttpDependencies): void {
  app.setErrorHandler((error: FastifyError | TripstitchError, request, reply) => {
    if (error instanceof TripstitchError) {
      const status = STATUS[error.code] ?? (error.retryable ? 503 : 500);
      if (status === 401)
        reply.header('www-authenticate', 'Basic realm="tripstitch", Bearer realm="tripstitch"');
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
    throw new TripstitchError('TRIPSTITCH_NOT_FOUND', `no such route: ${hint}`);
  });
}

/** Health and metrics for every role and, given a directory, the API and the review page. */
export function createHttpServer(dependencies: HttpDependencies): HttpServer {
  const { settings, registry, logger, live, ready, directory } = dependencies;
  // Fastify's own log stays off, because URLs hold cookie ids.
  const app = fastify({ bodyLimit: BODY_LIMIT_BYTES, requestTimeout: 30_000 });
  const requests = new Counter({
    name: 'tripstitch_http_requests_total',
    help: 'HTTP requests answered, by route and status.',
    labelNames: ['route', 'status'],
    registers: [registry],
  });
  const open = new Set(['/healthz', '/readyz', '/metrics']);

  app.removeContentTypeParser('text/plain');
  app.addHook('onRequest', async (request, reply) => {
    reply.headers(HEADERS);
    if (!open.has(request.routeOptions.url ?? '')) checkCaller(request.headers, settings);
  });
  app.addHook('onResponse', async (request, reply) => {
    requests.inc({ route: request.routeOptions.url ?? 'unknown', status: reply.statusCode });
  });
  answerErrors(app, dependencies);

  for (const [path, check] of Object.entries({ '/healthz': live, '/readyz': ready })) {
    app.get(path, async (_request, reply) => {
      const health = await check();
      return reply.code(health.ok ? 200 : 503).send(health);
    });
  }
  app.get('/metrics', async (_request, reply) =>
    reply.type(registry.contentType).send(await registry.metrics()),
  );
  if (directory) {
    addApi(app, directory);
    app.register(addReviewPage);
  }

  return {
    async listen() {
      const { httpHost: host, httpPort: port, httpToken } = settings;
      if (directory && httpToken === undefined && !isLoopback(host)) {
        logger.warn('the API and review page are closed: off loopback they need TRIPSTITCH_HTTP_TOKEN');
      }
      await app.ready();
      return app.listen({ host, port }).catch((cause: unknown) => {
        const message = `cannot serve HTTP (${messageOf(cause)}): choose another --http-port or --http-host`;
        throw new TripstitchError('TRIPSTITCH_HTTP_LISTEN', message, { cause });
      });
    },
    close: () => app.close(),
  };
}
