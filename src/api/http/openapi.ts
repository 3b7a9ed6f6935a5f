import swagger, { type SwaggerTransform } from '@fastify/swagger';
import type { FastifyInstance } from 'fastify';
import { createJsonSchemaTransform, createJsonSchemaTransformObject } from 'fastify-type-provider-zod';

type Options = Parameters<typeof createJsonSchemaTransform>[0];

const options: Options = {
  zodToJsonConfig: {
    // Answers gain fields from release to release, so a generated client must not refuse unknown ones.
    override({ zodSchema, jsonSchema }) {
      const { def } = zodSchema._zod;
      if (def.type === 'object' && def.catchall === undefined) delete jsonSchema.additionalProperties;
    },
  },
};

const RETRY_HEADERS = {
  'Retry-After': { type: 'integer', description: 'Seconds to wait before trying again' },
};

/** The transform from zod keeps no headers of a response. */
function withRetryAfter(transform: SwaggerTransform): SwaggerTransform {
  return (route) => {
    const described = transform(route);
    const busy = (described.schema?.response as Record<number, object> | undefined)?.[503];
    if (busy && route.url.startsWith('/v1/')) Object.assign(busy, { headers: RETRY_HEADERS });
    return described;
  };
}

/** Describes the routes of the plugins that are registered after this call, from their schemas. */
export function addOpenApi(app: FastifyInstance): void {
  app.register(swagger, {
    hideUntagged: true,
    openapi: {
      openapi: '3.1.0',
      info: { title: 'tripstitch', version: '1', license: { name: 'Apache-2.0', identifier: 'Apache-2.0' } },
      servers: [{ url: '/' }],
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    },
    transform: withRetryAfter(createJsonSchemaTransform(options)),
    transformObject: createJsonSchemaTransformObject(options),
  });
  app.get('/openapi.json', async () => app.swagger());
}
