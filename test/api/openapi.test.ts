import { format, resolveConfig } from 'prettier';
import { expect, it } from 'vitest';
import { serve } from '../support/world.js';

it('schemas/openapi.json is up to date (rewrite it with: npx vitest run test/api/openapi -u)', async () => {
  const filepath = new URL('../../schemas/openapi.json', import.meta.url).pathname;
  const { url } = await serve({ directory: {} as never });
  const text = await format(await (await fetch(`${url}/openapi.json`)).text(), {
    ...(await resolveConfig(filepath)),
    filepath,
  });
  await expect(text).toMatchFileSnapshot(filepath);
});
