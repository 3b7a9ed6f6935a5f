import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { simulate } from '../../src/evaluation/simulation/simulate.js';
import { CLI, output, ROOT, run, start } from '../support/cli.js';
import { TRAINING_MS, waitFor } from '../support/wait.js';
import { startStack } from './stack.js';
import { AUTOSCALED, CHART, composeServices, renderChart } from './tools.js';

const read = (...path: string[]) => readFileSync(join(...path), 'utf8');
const dashboard = JSON.parse(read(CHART, 'files/dashboard.json'));
const VARIABLES = { job: 'tripstitch', namespace: '.*', __rate_interval: '30m', __range: '1h' };

let stack: Awaited<ReturnType<typeof startStack>>;

/** The finite values that a query has now. */
async function values(query: string): Promise<number[]> {
  const { result } = await stack.prometheus('query', { query });
  return result.map(({ value }) => Number(value[1])).filter(Number.isFinite);
}

const until = (query: string) => waitFor(query, async () => (await values(query)).length > 0, TRAINING_MS);

function produce(events: object[]) {
  const input = events.map((event) => JSON.stringify(event)).join('\n');
  return output(process.execPath, [CLI, 'produce', '-'], { env: stack.env, input });
}

// The trainer learns from half of the logins. The others arrive later, and so test its decisions.
beforeAll(async () => {
  stack = await startStack();
  const { events } = simulate({ seed: 1, people: 400, loginShare: 0.6 });
  const late = events.filter(
    ({ userKey }) => userKey !== undefined && userKey.charCodeAt(userKey.length - 1) % 2,
  );
  const hidden = new Set(late);
  await until('count(up == 1) == 3');
  await produce(events.map((event) => (hidden.has(event) ? { ...event, userKey: undefined } : event)));
  await until('sum(tripstitch_matches_total{source="model"}) > 50');
  await produce(late.map(({ cookieId, timestamp, userKey }) => ({ cookieId, timestamp, userKey })));
  await until('sum(tripstitch_live_pairs_total{outcome="confirmed"}) > 0');
});

test("with the demo profile's traffic, every query of every panel returns data", async () => {
  const total = 'sum(tripstitch_ingest_records_total)';
  const [before] = await values(total);
  onTestFinished(stack.startTraffic());
  await until(`${total} > ${before + 200}`);

  const matcher = stack.roles.at(-1)!;
  // A rate needs two scrapes, so it is asked again until one shows.
  const resolve = () =>
    fetch(`http://127.0.0.1:${matcher.port}/v1/resolve`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ events: [{ cookieId: 'visitor', timestamp: Date.now() }] }),
    });
  await waitFor(
    'a resolve',
    async () =>
      (await resolve()).ok && (await values('sum(rate(tripstitch_resolves_total[30m])) > 0')).length > 0,
  );

  const queries = dashboard.panels
    .flatMap((panel) => panel.targets ?? [])
    .map(({ expr }) => expr.replace(/\$(\w+)/g, (_, name) => VARIABLES[name]));
  expect(queries.length).toBeGreaterThan(30);
  for (const query of queries) await until(query);
  for (const { query } of dashboard.templating.list.filter(({ type }) => type === 'query')) {
    const [, metric, label] = /^label_values\((\w+), (\w+)\)$/.exec(query)!;
    expect(await stack.prometheus(`label/${label}/values`, { 'match[]': metric })).toHaveLength(1);
  }
});

test('every series that an alert selects exists, and none is about to fire on a healthy pipeline', async () => {
  const rules = (await stack.prometheus('rules')).groups.flatMap((group) => group.rules);
  const selectors = new Set<string>(rules.flatMap((rule) => rule.query.match(/[\w:]+\{[^}]*\}/g)));
  expect(selectors.size).toBeGreaterThan(20);
  for (const selector of selectors) await until(selector);
  await until('absent(ALERTS{severity="critical"})');
});

test("the autoscalers' queries each return one number", async () => {
  const objects = await renderChart(AUTOSCALED, 'tripstitch');
  const scalers = objects.filter(({ kind }) => kind === 'ScaledObject');
  expect(scalers).toHaveLength(2);
  for (const { spec } of scalers) expect(await values(spec.triggers[0].metadata.query)).toHaveLength(1);
});

test("the metrics follow Prometheus's naming, and the manual lists exactly those exported", async () => {
  const exported = new Set<string>();
  for (const { port } of stack.roles) {
    const page = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
    const ours = page.split('\n').filter((line) => /^(# \w+ )?tripstitch_/.test(line));
    const input = `${ours.join('\n')}\n`;
    expect(await run('promtool', ['check', 'metrics'], { input })).toMatchObject({ code: 0, stderr: '' });
    for (const [, name] of page.matchAll(/^# TYPE tripstitch_(\w+)/gm)) exported.add(name);
  }
  const section = read(ROOT, 'docs/operations.md')
    .split(/^## /m)
    .find((text) => text.startsWith('Metrics'))!;
  const listed = [...section.matchAll(/^\| `(\w+)/gm)].map((match) => match[1]);
  expect(listed.sort()).toEqual([...exported].sort());
});

test('the subscriber example sees the link that the producer example causes', async () => {
  const options = { cwd: ROOT, env: stack.env };
  const subscriber = start(process.execPath, ['examples/subscriber.mjs'], options);
  expect(await output(process.execPath, ['examples/producer.mjs'], options)).toContain('Sent 4 events');
  await waitFor('the link', () => subscriber.stdout().includes('+ example-phone example-laptop 1.00 login'));
  expect((await subscriber.stop()).code).toBe(0);
});

test("Compose's health checks pass while a role runs, and fail once it has drained", async () => {
  for (const { service, port, running } of stack.roles) {
    const [, , ...args] = service.healthcheck.test.map((arg) => arg.replace(':8080', `:${port}`));
    expect((await run(process.execPath, args)).code).toBe(0);
    expect((await running.stop()).code).toBe(0);
    expect((await run(process.execPath, args)).code).toBe(1);
  }
});

test('Compose publishes ports on loopback only, and mounts files that exist', async () => {
  const services = Object.values<{ ports?; volumes? }>(await composeServices());
  const ports = services.flatMap((service) => service.ports ?? []);
  expect(new Set(ports.map((port) => port.host_ip))).toEqual(new Set(['127.0.0.1']));
  const mounts = services.flatMap((service) => service.volumes ?? []).filter(({ type }) => type === 'bind');
  expect(mounts.map(({ source }) => existsSync(source))).toEqual([true, true, true, true, true]);
});
