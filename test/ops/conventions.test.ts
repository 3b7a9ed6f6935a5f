import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, run, tempFolder } from '../support/cli.js';

const RESTRICTED = 'eslint(no-restricted-imports)';
const CYCLE = 'import(no-cycle)';
const from = (source: string) => `export { value } from '${source}';`;

/** Files under src, each with its text and the rule that it must break, if any. */
const FILES: Record<string, [string, string?]> = {
  'scoring/kafka-client.ts': [from('kafkajs'), RESTRICTED],
  'linking/redis-client.ts': [from('ioredis/built/index.js'), RESTRICTED],
  'profiles/kafka-folder.ts': [from('../stream/kafka/kafka.js'), RESTRICTED],
  'linking/deep/redis-folder.ts': [from('../../stream/redis/connect.js'), RESTRICTED],
  'training/redis-type.ts': ["export type { Redis } from 'ioredis';", RESTRICTED],
  'index/lazy.ts': ["export const value = import('../stream/kafka/kafka.js');", RESTRICTED],
  'stream/raw-client.ts': [from('kafkajs'), RESTRICTED],
  'input/upstream.ts': [from('../linking/linker.js'), RESTRICTED],
  'stream/upstream.ts': [from('../cli/main.js'), RESTRICTED],
  'support/upstream.ts': [from('../input/events/event.js'), RESTRICTED],
  'scoring/hen.ts': ["import { egg } from './egg.js';\nexport const hen = [egg];", CYCLE],
  'scoring/egg.ts': ["import { hen } from './hen.js';\nexport const egg = [hen];", CYCLE],
  'scoring/key.ts': ["import type { Lock } from './lock.js';\nexport type Key = Lock[];", CYCLE],
  'scoring/lock.ts': ["import type { Key } from './key.js';\nexport type Lock = Key[];", CYCLE],
  'stream/kafka/inside.ts': [from('kafkajs/src/protocol/encoder.js'), RESTRICTED],
  'stream/kafka/required.ts': [from('node:module'), RESTRICTED],
  'stream/kafka/patches.ts': [from('kafkajs/src/protocol/encoder.js')],
  'stream/kafka/client.ts': [from('kafkajs')],
  'stream/redis/client.ts': [from('ioredis')],
  'linking/downstream.ts': [from('../scoring/scorer.js')],
  'stream/downstream.ts': [from('./kafka/kafka.js')],
  'index.ts': [from('./linking/linker.js')],
};

test('lint refuses cycles, imports from later layers, and Kafka or Redis in the core', async () => {
  const cwd = tempFolder();
  for (const config of ['.oxlintrc.json', '.oxlintrc.layers.json'])
    copyFileSync(join(ROOT, config), join(cwd, config));
  for (const [name, [text]] of Object.entries(FILES)) {
    mkdirSync(dirname(join(cwd, 'src', name)), { recursive: true });
    writeFileSync(join(cwd, 'src', name), text);
  }
  const { code, stdout } = await run(join(ROOT, 'node_modules/.bin/oxlint'), ['--format', 'json'], { cwd });
  const found = JSON.parse(stdout).diagnostics.map((problem) => `${problem.filename} ${problem.code}`);
  const expected = Object.entries(FILES).flatMap(([name, [, rule]]) => (rule ? `src/${name} ${rule}` : []));
  expect(new Set(found)).toEqual(new Set(expected));
  expect(code).toBe(1);
});

test('the settings page, and the other generated files, are up to date', async () => {
  const result = await run(process.execPath, [join(ROOT, 'scripts/generate.mjs'), '--check']);
  expect(result).toMatchObject({ code: 0, stderr: '' });
});
