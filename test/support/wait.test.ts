import { expect, test } from 'vitest';
import { waitFor } from './wait.js';

test('a wait whose probe never answers still ends, and says what it was for', async () => {
  await expect(waitFor('a frozen process', () => new Promise(() => {}), 20)).rejects.toThrow(
    'gave up waiting for a frozen process',
  );
});
