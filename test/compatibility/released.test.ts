import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { allSettings } from '../../dist/settings/catalogue.js';
import { avroType, decodeMatch, decodeTraveller, parseModel } from '../../src/index.js';
import { ROOT, runCli, tempFolder } from '../support/cli.js';
import { fixture } from './fixture.js';
import { scorePairs, surfaceOf, useLibrary } from './program.mjs';

const released = fixture('interface');
const missing = (wanted, offered) => wanted.filter((name) => !offered.includes(name));

describe('what the first release offered is still there, but for what CHANGELOG.md lists as removed', async () => {
  const today = await surfaceOf(ROOT);

  test('exports and types', () => {
    expect(missing(released.exports, today.exports)).toEqual([]);
    expect(missing(released.declarations, today.declarations)).toEqual(['Correction']);
  });

  test('a program on the library gives what it gave', async () => {
    // Optional fields may be added at the end of the event schema.
    const avro = expect.stringMatching(new RegExp(`^${released.library.avro}(00)*$`));
    expect(await useLibrary(ROOT, fixture('model-default').text)).toMatchObject({
      ...released.library,
      avro,
      // The model's own threshold is 0.33, and links now start at 0.5.
      model: [released.library.model[0], 0.5],
    });
  });

  test.each(released.commands)('$name takes its arguments and flags, and needs no more', (old: any) => {
    const command = today.commands.find(({ name }) => name === old.name);
    const removed = ['--traveller', '--rescore-per-second VALUE'];
    expect(missing(old.flags, [...command.flags, ...removed])).toEqual([]);
    expect(missing(command.mandatory, old.mandatory)).toEqual([]);
    expect(command.leastArguments).toBeLessThanOrEqual(old.leastArguments);
    expect(command.mostArguments).toBeGreaterThanOrEqual(old.mostArguments);
  });

  test('settings, each of which takes its old default', async () => {
    const settings = await allSettings();
    const refused = Object.entries(released.defaults).filter(
      ([key, value]) => !settings[key]?.safeParse(value ?? undefined).success,
    );
    expect(refused.map(([key]) => key)).toEqual(['rescorePerSecond']);
    expect(Object.keys(settings).filter((key) => !settings[key].safeParse(undefined).success)).toEqual([]);
  });

  test('routes, with their inputs', () => {
    const inputs = ({ paths }) =>
      Object.entries<object>(paths).flatMap(([path, methods]) =>
        Object.entries<any>(methods).flatMap(([method, { parameters = [], requestBody }]) => {
          const body = requestBody?.content['application/json'].schema.properties ?? {};
          const names = ['', ...parameters.map(({ name }) => name), ...Object.keys(body)];
          return names.map((name) => `${method} ${path} ${name}`);
        }),
      );
    const document = JSON.parse(readFileSync(join(ROOT, 'schemas/openapi.json'), 'utf8'));
    expect(missing(inputs(released.openApi), inputs(document))).toEqual([]);
  });

  test.each(['event', 'match', 'traveller'] as const)('the fields of the %s schema, in order', (name) => {
    const old = released.avro[name].fields.map((field) => field.name);
    const { fields } = avroType(name).schema() as any;
    expect(fields.slice(0, old.length).map((field) => field.name)).toEqual(old);
  });

  test('match takes its model, and writes the old columns first', async () => {
    const cwd = tempFolder();
    const { text, events } = fixture('model-default');
    writeFileSync(join(cwd, 'model.json'), text);
    writeFileSync(join(cwd, 'events.jsonl'), events.map((event) => JSON.stringify(event)).join('\n'));
    const { code } = await runCli(['match', 'events.jsonl', '--model', '.', '--out', 'out'], { cwd });
    expect(code).toBe(0);
    for (const [file, header] of Object.entries<string>(released.headers))
      expect(readFileSync(join(cwd, 'out', file), 'utf8')).toMatch(new RegExp(`^${header}[,\\n].`));
  });
});

describe('what the first release stored opens whole', () => {
  test.each(['default', 'siamese', 'paper'])('a %s model scores pairs as it did', async (name) => {
    const { text, events, scores } = fixture(`model-${name}`);
    const stored = JSON.parse(text);
    expect([stored.method === 'paper', 'dense' in (stored.pairs ?? {})]).toEqual([
      name === 'paper',
      name === 'siamese',
    ]);
    expect(parseModel(text)).toMatchObject({ version: stored.version, threshold: stored.threshold });
    expect(new Set(scores.map(([, , score]) => score.toFixed(6))).size).toBeGreaterThan(10);
    const today = await scorePairs(ROOT, text, events, scores);
    const moved = today.filter(([, , score], at) => !(Math.abs(score - scores[at][2]) < 1e-6));
    expect(moved).toEqual([]);
  });

  test('match and traveller records decode as they did', () => {
    const { topics, decoded } = fixture('deployment');
    const records = (name) =>
      topics[name].map(({ value }) => ({ value: value && Buffer.from(value, 'latin1') }));
    expect(records('matches').map(decodeMatch)).toMatchObject(decoded.matches);
    expect(records('travellers').map(decodeTraveller)).toMatchObject(decoded.travellers);
  });
});
