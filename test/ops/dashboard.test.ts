import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, run, tempFolder } from '../support/cli.js';

const dashboard = JSON.parse(readFileSync(join(ROOT, 'helm/tripstitch/files/dashboard.json'), 'utf8'));

/** Grafana publishes its schema as TypeScript types, so the compiler can check the JSON against it. */
function checkSchema(candidate) {
  const panels = candidate.panels.filter((panel) => panel.type !== 'row');
  const typed = (value: unknown, type: string) => `(${JSON.stringify(value)}) satisfies Json<${type}>;`;
  const source = [
    ...['dashboard', 'prometheus', 'timeseries', 'stat', 'bargauge'].map(
      (name) => `import type * as ${name} from '@grafana/grafana-foundation-sdk/${name}';`,
    ),
    // In JSON, a member of an enum is its plain value.
    'type Json<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;',
    typed(
      { ...candidate, panels: candidate.panels.map((panel) => ({ ...panel, targets: undefined })) },
      'dashboard.Dashboard',
    ),
    ...panels.map((panel) => typed(panel.options, `${panel.type}.Options`)),
    ...panels.map((panel) =>
      typed(panel.targets, "Omit<prometheus.Dataquery, '_implementsDataqueryVariant'>[]"),
    ),
  ];
  const folder = tempFolder();
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  writeFileSync(join(folder, 'check.mts'), source.join('\n'));
  const options = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', 'check.mts'];
  return run(join(ROOT, 'node_modules/.bin/tsc'), options, { cwd: folder });
}

test("the dashboard, its panels' options and its queries follow Grafana's schema", async () => {
  expect(await checkSchema(dashboard)).toMatchObject({ code: 0, stdout: '' });
});

test('that check notices unknown fields and wrong values', async () => {
  const broken = structuredClone(dashboard);
  const chart = broken.panels.find((panel) => panel.type === 'timeseries');
  chart.gridPos.width = 8;
  chart.options.tooltip.mode = 'several';
  chart.targets[0].format = 'graph';
  const { stdout } = await checkSchema(broken);
  for (const mistake of ['width', 'several', 'graph']) expect(stdout).toContain(mistake);
});

test('no panel overlaps another or leaves the grid', () => {
  const cells = dashboard.panels.flatMap(({ gridPos: { x, y, w, h } }) => {
    expect(x + w).toBeLessThanOrEqual(24);
    return Array.from({ length: w * h }, (_, cell) => `${x + (cell % w)},${y + Math.floor(cell / w)}`);
  });
  expect(new Set(cells).size).toBe(cells.length);
});
