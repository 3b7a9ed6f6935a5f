import { readdir, readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { errorAnswer } from '../answers.js';
import type { Directory } from '../../engine/directory.js';
import { type Caller, checkOrigin, checkScope } from './access.js';
import type { Admission } from './admission.js';
import { type Operation, OPERATIONS, type Serving } from './operations.js';

/** Enough to hide the round trips to a thread or to Redis, and few enough that their answers hold nothing up. */
const USUAL_PLACES = 32;

const FAILURES = {
  400: 'The input is malformed',
  401: 'The token is missing or wrong',
  403: 'The token lacks the scope, or the request came from a page of another origin or under a foreign host name',
  404: 'The cookie, traveller, login or ruling is unknown',
  409: 'A guard forbids the link, or the ruling would override another or part a login (TRIPSTITCH_RULING_CONFLICT)',
  503: 'The service is overloaded (TRIPSTITCH_OVERLOADED), or cannot answer for now: try again',
};

/** A parameter that was ignored could turn a dry run into an erasure. */
const NO_QUERY = z.strictObject(
  {},
  { error: 'a POST takes its parameters in its JSON body, and none in the URL' },
);

const MEDIA_TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
};

/** One response of a route. Whatever its schema does not name is dropped from the answer. */
export function responseOf(description: string, schema: z.ZodType, mediaType = 'application/json'): object {
  return { description, content: { [mediaType]: { schema } } };
}

/** Checks an answer against its schema, which is compiled when it is first needed. */
export function serializerOf({ schema }: { schema: z.ZodType }): (answer: unknown) => string {
  let compiled: z.ZodType | undefined;
  return (answer) => JSON.stringify((compiled ??= z.compile(schema)).parse(answer));
}

export function addApi(
  app: FastifyInstance,
  directory: Directory,
  admission: Admission,
  serving: Serving,
): void {
  for (const [name, operation] of Object.entries<Operation>(OPERATIONS)) {
    const { method, path = name, scope = 'read', summary, input, output } = operation;
    const failures = ([400, 401, 403, ...operation.failures, 503] as const).map((status) => [
      status,
      responseOf(FAILURES[status], errorAnswer),
    ]);
    const url = `/v1/${path}`;
    const admit = admission.lane(url, operation.places ?? USUAL_PLACES);
    app.route({
      method,
      url,
      bodyLimit: operation.bodyLimit,
      schema: {
        operationId: name,
        summary,
        tags: [scope],
        // On loopback, no token need be set.
        security: [{ token: [scope] }, {}],
        ...(method === 'GET' ? { querystring: input } : { querystring: NO_QUERY, body: input }),
        response: { 200: responseOf('Success', output), ...Object.fromEntries(failures) },
      },
      onRequest(request, _reply, done) {
        checkOrigin(request.headers);
        checkScope(request.getDecorator<Caller>('caller'), scope);
        done();
      },
      handler(request) {
        const given = (method === 'GET' ? request.query : request.body) as Record<string, unknown>;
        const context = { ...request.getDecorator<Caller>('caller'), ...serving };
        return admit(() => operation.answer(directory, given, context));
      },
    });
  }
}

export async function addReviewPage(app: FastifyInstance): Promise<void> {
  const folder = new URL('../../../web/', import.meta.url);
  for (const file of (await readdir(folder)).filter((name) => extname(name) in MEDIA_TYPES)) {
    const content = await readFile(new URL(file, folder));
    app.get(file === 'index.html' ? '/' : `/${file}`, async (_request, reply) =>
      reply.type(`${MEDIA_TYPES[extname(file)]}; charset=utf-8`).send(content),
    );
  }
}
