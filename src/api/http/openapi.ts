import { z } from 'zod';
import { errorAnswer } from '../answers.js';
import { type Operation, OPERATIONS } from './operations.js';

type Schema = z.core.JSONSchema.BaseSchema;

const FAILURES: Record<number, string> = {
  400: 'The input is malformed',
  401: 'The token is missing or wrong',
  403: 'The request came from a page of another origin, or under a foreign host name',
  404: 'The cookie or traveller is unknown',
  409: 'A guard forbids the link',
  503: 'The service cannot answer for now: try again',
};

function json(schema: Schema): object {
  return { 'application/json': { schema } };
}

function probe(operationId: string, summary: string): object {
  const content = json({ type: 'object', properties: { ok: { type: 'boolean' } }, required: ['ok'] });
  const responses = { 200: { description: 'Yes', content }, 503: { description: 'No', content } };
  return { get: { operationId, summary, security: [], responses } };
}

/** The content of `schemas/openapi.json`, from the same table as the routes. */
export function openApiDocument(): object {
  const schemas: Record<string, unknown> = {};

  /** Named schemas move to the document's components. */
  function convert(type: z.ZodType): Schema {
    const { $schema: _, $defs, ...schema } = z.toJSONSchema(type, { io: 'input' });
    Object.assign(schemas, $defs);
    return schema;
  }

  function describe(operationId: string, { method, summary, input, output, failures }: Operation): object {
    const { properties = {}, required = [] } = convert(input);
    const parameters = Object.entries(properties).map(([name, schema]) => ({
      name,
      in: 'query',
      required: required.includes(name),
      schema,
    }));
    const refused = [400, 401, 403, ...failures, 503].map((status) => [
      status,
      { $ref: `#/components/responses/${status}` },
    ]);
    return {
      operationId,
      summary,
      ...(method === 'GET'
        ? { parameters }
        : { requestBody: { required: true, content: json(convert(input)) } }),
      responses: {
        200: { description: 'Success', content: json(convert(output)) },
        ...Object.fromEntries(refused),
      },
    };
  }

  const paths = Object.entries<Operation>(OPERATIONS).map(([name, operation]) => [
    `/v1/${name}`,
    { [operation.method.toLowerCase()]: describe(name, operation) },
  ]);
  const responses = Object.entries(FAILURES).map(([status, description]) => [
    status,
    { description, content: json(convert(errorAnswer)) },
  ]);
  const metrics = {
    200: { description: 'Success', content: { 'text/plain': { schema: { type: 'string' } } } },
  };
  const document = {
    openapi: '3.1.0',
    info: {
      title: 'tripstitch',
      version: '1',
      description:
        'Look up, explain, correct and erase links between cookies. On loopback the token is optional.',
      license: { name: 'Apache-2.0', identifier: 'Apache-2.0' },
    },
    servers: [{ url: '/' }],
    security: [{ token: [] }, {}],
    paths: {
      ...Object.fromEntries(paths),
      '/healthz': probe('live', 'Whether the process is alive'),
      '/readyz': probe('ready', 'Whether the process is ready for work'),
      '/metrics': {
        get: { operationId: 'metrics', summary: 'Prometheus metrics', security: [], responses: metrics },
      },
    },
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: Object.fromEntries(responses),
      schemas,
    },
  };
  return JSON.parse(JSON.stringify(document).replaceAll('#/$defs/', '#/components/schemas/')) as object;
}
