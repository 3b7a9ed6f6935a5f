import { readdir, readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import type { FastifyInstance } from 'fastify';
import type { Directory } from '../directory.js';
import { TripstitchError } from '../../errors.js';
import { checkOrigin } from './access.js';
import { openApiDocument } from './openapi.js';
import { type Operation, OPERATIONS } from './operations.js';

const MEDIA_TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
};

export function addApi(app: FastifyInstance, directory: Directory): void {
  for (const [name, operation] of Object.entries<Operation>(OPERATIONS)) {
    app.route({
      method: operation.method,
      url: `/v1/${name}`,
      onRequest: async (request) => checkOrigin(request.headers),
      async handler(request) {
        const input = operation.input.safeParse(operation.method === 'GET' ? request.query : request.body);
        if (!input.success) {
          const problems = input.error.issues.map(({ path, message }) => [...path, message].join(': '));
          throw new TripstitchError('TRIPSTITCH_BAD_REQUEST', problems.join('; '));
        }
        // Parsing drops whatever the OpenAPI file does not promise.
        return operation.output.parse(await operation.answer(directory, input.data));
      },
    });
  }
  app.get('/openapi.json', async () => openApiDocument());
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
