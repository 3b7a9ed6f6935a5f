import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect } from 'vitest';

export const openApi = JSON.parse(
  readFileSync(new URL('../../schemas/openapi.json', import.meta.url), 'utf8'),
);

/** Calls routes as an OpenAPI document says to, and checks each answer against it. */
export function caller(url: string, document = openApi, preferred = 'get') {
  const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(document, 'api');
  return async (name, input = {}, status = 200) => {
    const methods = document.paths[`/v1/${name}`];
    const method = preferred in methods ? preferred : Object.keys(methods)[0];
    const response = await (method === 'get'
      ? fetch(`${url}/v1/${name}?${new URLSearchParams(input)}`)
      : fetch(`${url}/v1/${name}`, {
          method,
          headers: { 'content-type': 'application/json' },
          body: JSON.stringify(input),
        }));
    const body: any = await response.json();
    expect({ status: response.status, body }).toMatchObject({ status });
    const place =
      methods[method].responses[status].$ref ?? `#/paths/~1v1~1${name}/${method}/responses/${status}`;
    ajv.validate({ $ref: `api${place}/content/application~1json/schema` }, body);
    expect(ajv.errors).toBeNull();
    return body;
  };
}
