import { delimiter, join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { output, ROOT } from '../support/cli.js';

export const CHART = join(ROOT, 'helm/tripstitch');

/** `npm test` installs helm and docker-compose here. Those on PATH serve too. */
export const withTools = {
  cwd: ROOT,
  env: { PATH: [join(ROOT, '.tools/ops/bin'), process.env.PATH].join(delimiter) },
};

export const templateArgs = (release = 'shop') => ['template', release, CHART, '-n', 'travel', '-f', '-'];

/** The objects that the chart renders for some values. */
export async function renderChart(values: object = {}, release?: string) {
  const text = await output('helm', templateArgs(release), { ...withTools, input: JSON.stringify(values) });
  return parseAllDocuments(text).map((document) => document.toJS());
}

export async function composeServices() {
  const args = ['--profile', 'demo', 'config', '--format', 'json'];
  return JSON.parse(await output('docker-compose', args, withTools)).services;
}

export const AUTOSCALED = {
  autoscaling: { prometheusUrl: 'http://prometheus.monitoring:9090' },
  roles: { ingest: { autoscaling: { enabled: true } }, matcher: { autoscaling: { enabled: true } } },
};
