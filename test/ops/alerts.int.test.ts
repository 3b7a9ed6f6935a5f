import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { ROOT, run, tempFolder } from '../support/cli.js';
import { type Case, CASES } from './alert-cases.js';

const RULES = join(ROOT, 'helm/tripstitch/files/alerts.yml');
const alerts = parse(readFileSync(RULES, 'utf8'))
  .groups.flatMap((group) => group.rules)
  .filter((rule) => rule.alert);

function seriesOf(values: Record<string, string>) {
  return Object.entries(values).map(([series, samples]) => {
    const [name, labels = '}'] = series.split('{');
    const metric = name === 'up' ? name : `tripstitch_${name}`;
    return { series: `${metric}{job="tripstitch",instance="a",${labels}`, values: samples };
  });
}

function scenario(alert: string, { at }: Case, values: Record<string, string>, firing: boolean) {
  const expr = `count(ALERTS{alertname="${alert}",alertstate="firing"})`;
  return {
    name: `${alert} ${firing ? 'fires' : 'stays quiet'} on ${JSON.stringify(values)}`,
    interval: '1m',
    input_series: seriesOf(values),
    promql_expr_test: [{ expr, eval_time: at, exp_samples: firing ? [{ labels: '{}', value: 1 }] : [] }],
  };
}

test('every alert fires on its fault, and stays quiet on what only looks like it', async () => {
  expect(Object.keys(CASES)).toEqual(alerts.map((rule) => rule.alert));
  const tests = Object.entries(CASES).flatMap(([alert, example]) => [
    scenario(alert, example, example.fault, true),
    ...example.harmless.map((change) => scenario(alert, example, { ...example.fault, ...change }, false)),
  ]);
  const file = join(tempFolder(), 'alerts.test.yml');
  writeFileSync(file, stringify({ rule_files: [RULES], evaluation_interval: '1m', tests }));
  const result = await run('promtool', ['test', 'rules', file]);
  expect(result.stdout + result.stderr).toContain('SUCCESS');
  expect(result.code).toBe(0);
});

test('the runbook has an entry for each alert, and each alert points to its own', () => {
  const manual = readFileSync(join(ROOT, 'docs/operations.md'), 'utf8');
  const entries = [...manual.matchAll(/^### (Tripstitch\w+)$/gm)].map((match) => match[1]);
  expect(entries).toEqual(alerts.map((rule) => rule.alert));
  for (const { alert, annotations } of alerts) {
    expect(annotations.runbook_url).toBe(`docs/operations.md#${alert.toLowerCase()}`);
  }
});
