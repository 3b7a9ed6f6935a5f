import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { inputSettings } from '../../src/settings/groups/input.js';
import { loadSettings } from '../../src/settings/load.js';

const folder = mkdtempSync(join(tmpdir(), 'tripstitch-settings-'));
afterAll(() => rmSync(folder, { recursive: true }));

function load(text) {
  const path = join(folder, 'settings.yaml');
  writeFileSync(path, text);
  return loadSettings(inputSettings, { file: { path, known: inputSettings } });
}

test.each(['\n', '\r\n', '\r'])('lines may end in %j', (end) => {
  const lines = ['\uFEFF# A comment', 'timeZone: Europe/Paris', 'placeholderIds:', '  - café', ''];
  expect(load(lines.join(end))).toMatchObject({ timeZone: 'Europe/Paris', placeholderIds: ['café'] });
});

test('a setting left empty takes its default', () => {
  expect(load('encoding:\n').encoding).toBe('utf-8');
});

test('a syntax error names its line, and does not quote it', () => {
  const broken = 'timeZone: UTC\nuserKeySecret: `hunter2\n';
  expect(() => load(broken)).toThrow(/settings\.yaml, line 2: /);
  expect(() => load(broken)).not.toThrow(/hunter2/);
});
