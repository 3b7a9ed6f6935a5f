import type { FastifyInstance } from 'fastify';
import type { Registry } from 'prom-client';
import type { ResolveAnswer } from '../../engine/resolve.js';
import { counter, histogram } from '../../support/metrics.js';

const ROUTE = '/v1/resolve';
const SECONDS = [0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5];

/** Counts and times the requests to resolve that are answered. Add it before the routes. */
export function measureResolve(app: FastifyInstance, registry: Registry): void {
  const answers = counter(registry, 'resolves_total', 'Answers of resolve, by whether they had a match.', {
    outcome: ['hit', 'miss'],
  });
  const seconds = histogram(
    registry,
    'resolve_seconds',
    'Time to answer resolve, waiting included.',
    SECONDS,
  );
  app.addHook('preSerialization', (request, reply, answer, done) => {
    if (request.routeOptions.url === ROUTE && reply.statusCode === 200) {
      answers.inc({ outcome: (answer as ResolveAnswer).matches.length > 0 ? 'hit' : 'miss' });
      seconds.observe(reply.elapsedTime / 1000);
    }
    done(null, answer);
  });
}
