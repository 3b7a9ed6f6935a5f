import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { allSettings } from '../../src/settings/catalogue.js';
import { loadSettings } from '../../src/settings/load.js';
import { output, ROOT, run, tempFolder } from '../support/cli.js';
import { AUTOSCALED, CHART, renderChart, templateArgs, withTools } from './tools.js';

const ROLES = ['ingest', 'matcher', 'trainer'];
const EVERYTHING = {
  ...AUTOSCALED,
  settings: {
    kafkaBrokers: ['a:9093', 'b:9093'],
    kafkaTls: true,
    kafkaUsername: '007',
    kafkaSaslMechanism: 'oauthbearer',
    kafkaOauthTokenUrl: 'https://login.example/token',
    kafkaOauthTokenFile: '/var/run/kafka/token',
    kafkaOauthScope: 'kafka',
    kafkaOauthExtensions: ['logicalCluster=lkc-1'],
    kafkaAwsRegion: 'eu-west-1',
    refitEveryMs: 21_600_000,
    shutdownTimeoutMs: 1_200_000,
    httpPort: 9000,
    shadow: true,
    precision: 0.95,
  },
  secrets: {
    kafkaPassword: { name: 'kafka', key: 'password' },
    redisUrl: { name: 'redis', key: 'url' },
    httpToken: { name: 'api', key: 'token' },
    httpTokens: { name: 'api', key: 'tokens' },
  },
  roles: {
    ...AUTOSCALED.roles,
    trainer: { settings: { shadow: false }, nodeSelector: { pool: 'batch' } },
  },
  monitoring: {
    serviceMonitor: { enabled: true, labels: { release: 'prometheus' } },
    prometheusRule: { enabled: true, runbookUrl: 'https://wiki.example/tripstitch' },
    dashboard: { enabled: true },
  },
};
const FIELDS = { 'status.podIP': '192.0.2.7' };
const SECRETS = {
  'kafka/password': 'hunter2',
  'redis/url': 'rediss://:pw@cache:6380',
  'api/token': 'abc',
  'api/tokens': 'ana:review:one\ndpo:privacy:two\n',
};

const ofKind = (objects, kind: string) => objects.filter((object) => object.kind === kind);
const workload = (objects, role: string) =>
  ofKind(objects, 'Deployment').find(({ metadata }) => metadata.name.endsWith(role));

/** Does what the kubelet would with a pod's ConfigMap and Secrets, and hands the result to the real parser. */
async function settingsOf(objects, role: string) {
  const pod = workload(objects, role).spec.template.spec;
  const [container] = pod.containers;
  const env = Object.fromEntries(
    container.env.map(({ name, value, valueFrom }) => [
      name,
      value ??
        FIELDS[valueFrom.fieldRef?.fieldPath] ??
        SECRETS[`${valueFrom.secretKeyRef.name}/${valueFrom.secretKeyRef.key}`],
    ]),
  );
  const mount = container.volumeMounts.find(({ mountPath }) => env.TRIPSTITCH_CONFIG.startsWith(mountPath));
  const source = pod.volumes.find(({ name }) => name === mount.name).configMap.name;
  const { data } = ofKind(objects, 'ConfigMap').find(({ metadata }) => metadata.name === source);
  const path = join(tempFolder(), 'settings');
  writeFileSync(path, data[env.TRIPSTITCH_CONFIG.slice(mount.mountPath.length + 1)]);
  const known = await allSettings();
  expect(container.args).toEqual(['run', '--role', role]);
  return loadSettings(known, { flags: { role }, env, file: { path, known } });
}

let plain;
let full;
beforeAll(async () => {
  [plain, full] = await Promise.all([renderChart(), renderChart(EVERYTHING)]);
});

test('the chart passes lint, and has the version of the package', async () => {
  expect(await output('helm', ['lint', '--strict', CHART], withTools)).toContain('0 chart(s) failed');
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(workload(plain, 'ingest').spec.template.spec.containers[0].image).toBe(`tripstitch:${version}`);
});

describe.each(ROLES)('the %s workload', (role) => {
  test('gets settings that the real parser takes', async () => {
    expect(await settingsOf(plain, role)).toMatchObject({
      httpHost: '0.0.0.0',
      kafkaBrokers: ['kafka:9092'],
    });
    expect(await settingsOf(full, role)).toMatchObject({
      ...EVERYTHING.settings,
      shadow: role !== 'trainer',
      kafkaPassword: 'hunter2',
      redisUrl: 'rediss://:pw@cache:6380',
      httpToken: 'abc',
      httpTokens: [
        { name: 'ana', scopes: ['read', 'review'], secret: 'one' },
        { name: 'dpo', scopes: ['read', 'privacy'], secret: 'two' },
      ],
    });
  });

  test('is probed on its port, and has time to drain', async () => {
    for (const objects of [plain, full]) {
      const { httpPort, shutdownTimeoutMs } = await settingsOf(objects, role);
      const pod = workload(objects, role).spec.template.spec;
      expect(pod.terminationGracePeriodSeconds * 1000).toBeGreaterThan(Number(shutdownTimeoutMs));
      expect(pod.containers[0]).toMatchObject({
        ports: [{ name: 'http', containerPort: httpPort }],
        livenessProbe: { httpGet: { path: '/healthz', port: 'http' } },
        readinessProbe: { httpGet: { path: '/readyz', port: 'http' } },
      });
    }
  });

  test('is bounded, not root, and read-only', () => {
    expect(workload(plain, role).spec.template.spec).toMatchObject({
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      securityContext: { runAsNonRoot: true },
      containers: [
        {
          resources: { requests: { cpu: expect.any(String) }, limits: { memory: expect.any(String) } },
          securityContext: { readOnlyRootFilesystem: true, allowPrivilegeEscalation: false },
        },
      ],
    });
  });
});

test("the matchers of a shared pool tell each other their pods' addresses", async () => {
  const objects = await renderChart({ ...EVERYTHING, settings: { ...EVERYTHING.settings, pool: 'shared' } });
  expect(await settingsOf(objects, 'matcher')).toMatchObject({ peerHost: '192.0.2.7', httpToken: 'abc' });
});

test("the manual's example of values renders", async () => {
  const [, example] = /```yaml\n([^`]+)```/.exec(readFileSync(join(ROOT, 'docs/deployment.md'), 'utf8'))!;
  expect(ofKind(await renderChart(parse(example)), 'ServiceMonitor')).toHaveLength(1);
});

test("the manual's values turn enrichment on", async () => {
  const [, example] = /```yaml\n([^`]+)```/.exec(readFileSync(join(ROOT, 'docs/enrich.md'), 'utf8'))!;
  expect(await settingsOf(await renderChart(parse(example)), 'ingest')).toMatchObject({ enrich: true });
});

test("the upgrade's first step leaves only matchers running", async () => {
  const [, example] = /```yaml\n([^`]+)```/.exec(readFileSync(join(ROOT, 'CHANGELOG.md'), 'utf8'))!;
  const objects = await renderChart(parse(example));
  expect(ROLES.filter((role) => workload(objects, role).spec.replicas !== 0)).toEqual(['matcher']);
});

test('each Service and disruption budget selects the pods of its own role only', () => {
  const selected = (selector) =>
    ofKind(plain, 'Deployment')
      .filter(({ spec }) =>
        Object.keys(selector).every((key) => spec.template.metadata.labels[key] === selector[key]),
      )
      .map(({ metadata }) => metadata.name);
  const selecting = [...ofKind(plain, 'Service'), ...ofKind(plain, 'PodDisruptionBudget')];
  expect(selecting).toHaveLength(5);
  for (const { metadata, spec } of selecting) {
    expect(selected(spec.selector.matchLabels ?? spec.selector)).toEqual([metadata.name]);
  }
});

test('by default it needs no operator', () => {
  expect(new Set(plain.map((object) => object.apiVersion))).toEqual(new Set(['v1', 'apps/v1', 'policy/v1']));
});

test('an autoscaled workload leaves its replicas to the autoscaler', () => {
  const targets = ofKind(full, 'ScaledObject').map(({ spec }) => spec.scaleTargetRef.name);
  expect(targets).toEqual(['shop-tripstitch-ingest', 'shop-tripstitch-matcher']);
  expect(ROLES.map((role) => workload(full, role).spec.replicas)).toEqual([undefined, undefined, 1]);
  expect(workload(full, 'trainer').spec.template.spec.nodeSelector).toEqual({ pool: 'batch' });
});

test('a change of settings restarts only the pods that it concerns', async () => {
  const changed = await renderChart({ roles: { matcher: { settings: { quietMs: 500 } } } });
  const checksum = (objects, role) =>
    workload(objects, role).spec.template.metadata.annotations['checksum/settings'];
  expect(ROLES.filter((role) => checksum(plain, role) !== checksum(changed, role))).toEqual(['matcher']);
});

test('the rules are valid, and watch only the series of their own release', async () => {
  const [{ spec }] = ofKind(full, 'PrometheusRule');
  const job = ofKind(full, 'ServiceMonitor')[0].spec.endpoints[0].relabelings[0].replacement;
  for (const { expr, alert, annotations } of spec.groups.flatMap((group) => group.rules)) {
    const selectors = expr.match(/tripstitch_[\w:]+(\{[^}]*\})?/g);
    for (const selector of selectors) expect(selector).toContain(`{job="${job}",namespace="travel"`);
    expect(annotations?.runbook_url).toBe(alert && `https://wiki.example/tripstitch#${alert.toLowerCase()}`);
  }
  const file = join(tempFolder(), 'rules.yml');
  writeFileSync(file, JSON.stringify(spec));
  expect(await output('promtool', ['check', 'rules', file])).toContain('SUCCESS');
});

test('the dashboard arrives whole', () => {
  const { data } = ofKind(full, 'ConfigMap').find(
    ({ metadata }) => metadata.labels.grafana_dashboard === '1',
  );
  const original = readFileSync(join(CHART, 'files/dashboard.json'), 'utf8');
  expect(JSON.parse(data['tripstitch.json'])).toEqual(JSON.parse(original));
});

test("the longest release name still gives names within Kubernetes's limit", async () => {
  const names = (await renderChart(EVERYTHING, 'r'.repeat(53))).map(({ metadata }) => metadata.name.length);
  expect(Math.max(...names)).toBeLessThanOrEqual(63);
});

test.each([
  ['a misspelt setting', { settings: { kafkaBroker: 'a:1' } }, 'kafkaBroker'],
  ['a password in plain values', { settings: { kafkaPassword: 'x' } }, 'kafkaPassword'],
  ['tokens in plain values', { settings: { httpTokens: 'a:read:x' } }, 'httpTokens'],
  ['a password in a URL', { settings: { redisUrl: 'redis://:x@redis:6379' } }, 'redisUrl'],
  ['a secret given by value', { secrets: { httpToken: 'x' } }, 'httpToken'],
  ['an unknown role', { roles: { linker: { replicas: 1 } } }, 'linker'],
  ['autoscaling with no Prometheus', { roles: AUTOSCALED.roles }, 'prometheusUrl'],
])('it refuses %s', async (_, values, named) => {
  const result = await run('helm', templateArgs(), { ...withTools, input: JSON.stringify(values) });
  expect(result.code).toBe(1);
  expect(result.stderr).toContain(named);
});
