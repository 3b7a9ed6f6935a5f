import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const integration = 'test/**/*.int.test.ts';

// Time limits only catch a hang. They are long so that a loaded machine fails nothing.
export default defineConfig({
  test: {
    // Integration tests mostly wait on the broker, so one more worker than cores keeps the cores busy.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: [integration],
          testTimeout: 180_000,
          hookTimeout: 180_000,
        },
      },
      {
        extends: true,
        test: { name: 'integration', include: [integration], testTimeout: 300_000, hookTimeout: 300_000 },
      },
    ],
  },
});
