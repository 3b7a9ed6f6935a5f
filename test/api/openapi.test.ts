import { format, resolveConfig } from 'prettier';
import { expect, it } from 'vitest';
import { openApiDocument } from '../../src/api/http/openapi.js';

it('schemas/openapi.json is up to date (rewrite it with: npx vitest run test/api/openapi -u)', async () => {
  const filepath = new URL('../../schemas/openapi.json', import.meta.url).pathname;
  const text = await format(JSON.stringify(openApiDocument()), {
    ...(await resolveConfig(filepath)),
    filepath,
  });
  await expect(text).toMatchFileSnapshot(filepath);
});
