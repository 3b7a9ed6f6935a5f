import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type Reporter, type TestSpecification } from 'vitest/node';
import { NODE_FLAGS } from './test/support/node-flags.js';

const BUILT = fileURLToPath(new URL('dist/', import.meta.url));
const integration = 'test/**/*.int.test.ts';

/** These start first, in this order, so that none of them is left to run alone at the end. */
const LONGEST = [
  'faults/faults',
  'ops/package',
  'evaluation/evaluate',
  'ops/stack',
  'training/default-method',
  'training/real-site',
  'stream/models',
  'stream/shared',
  'batch/threads',
  'stream/service',
  'stream/go-live',
  'stream/settings',
  'kafka/secured',
  'cli/match',
  'training/identifiers',
  'cli/daily',
  'simulation/commands',
  'stream/travellers',
  'training/siamese-view',
  'ingest/redis',
  'ingest/commands',
  'api/commands',
  'warehouse/dbt',
  'ops/alerts',
  'ops/kubernetes',
];

class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const bySize = await super.sort(files);
    const first = LONGEST.flatMap((name) =>
      bySize.filter(({ moduleId }) => moduleId.includes(`/test/${name}.`)),
    );
    return [...new Set([...first, ...bySize])];
  }
}

/** Ends the output with one plain line of counts, for CI systems to read. */
const tally: Reporter = {
  onTestRunEnd(modules, errors) {
    const states = modules.flatMap((module) =>
      [...module.children.allTests()].map((test) => test.result().state),
    );
    const count = (state: string) => states.filter((other) => other === state).length;
    const broken = errors.length + modules.filter((module) => module.errors().length > 0).length;
    console.log(`${count('passed')} passed, ${count('failed') + broken} failed, ${count('skipped')} skipped`);
  },
};

// Time limits only catch a hang. They are long so that a loaded machine fails nothing.
export default defineConfig({
  // Tests run the built code, which Node loads itself. Vite's own loader makes every call across files slower.
  resolve: { alias: [{ find: /^(\.\.\/)+src\//, replacement: BUILT }] },
  test: {
    server: { deps: { external: [new RegExp(`^${BUILT.replace(/\W/g, '\\$&')}`)] } },
    // Integration tests mostly wait on the broker, so one more worker than cores keeps the cores busy.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // Most tests make garbage fast, and spend less time on it with room for it to die young.
    execArgv: ['--max-semi-space-size=64', ...NODE_FLAGS],
    testTimeout: 600_000,
    hookTimeout: 600_000,
    sequence: { sequencer: LongestFirst },
    reporters: ['default', tally],
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: [integration],
        },
      },
      {
        extends: true,
        test: { name: 'integration', include: [integration] },
      },
    ],
  },
});
