import { Counter, Gauge, Histogram, type Registry } from 'prom-client';

type Labels = Record<string, string>;

export const SCORE_BUCKETS = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99];

/** Every value of the label starts at zero, so that a rate exists before the first increase. */
export function counter(
  registry: Registry,
  name: string,
  help: string,
  labels: Record<string, readonly string[]> = {},
): Counter {
  const metric = new Counter({
    name: `tripstitch_${name}`,
    help,
    labelNames: Object.keys(labels),
    registers: [registry],
  });
  for (const [label, values] of Object.entries(labels)) {
    for (const value of values) metric.inc({ [label]: value }, 0);
  }
  return metric;
}

export function histogram(registry: Registry, name: string, help: string, buckets: number[]): Histogram {
  return new Histogram({ name: `tripstitch_${name}`, help, buckets, registers: [registry] });
}

/** A gauge that is read at each scrape. */
export function gauge(registry: Registry, name: string, help: string, read: () => number | boolean): void {
  gauges(registry, name, help, [], () => [[{}, Number(read())]]);
}

export function gauges(
  registry: Registry,
  name: string,
  help: string,
  labelNames: string[],
  read: () => [Labels, number][],
): void {
  const metric: Gauge = new Gauge({
    name: `tripstitch_${name}`,
    help,
    labelNames,
    registers: [],
    collect() {
      metric.reset();
      for (const [labels, value] of read()) metric.set(labels, value);
    },
  });
  registry.registerMetric(metric);
}

/** A gauge with one label, read at each scrape as a record from the label's values. */
export function gaugeBy(
  registry: Registry,
  name: string,
  help: string,
  label: string,
  read: () => Record<string, number | boolean>,
): void {
  gauges(registry, name, help, [label], () =>
    Object.entries(read()).map(([key, value]) => [{ [label]: key }, Number(value)]),
  );
}
