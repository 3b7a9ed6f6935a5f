// The clients of bench/api.mjs: wrk for load, and single requests for the probes and for `resolve`.
import { writeFile } from 'node:fs/promises';
import { get } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { output } from './stream-support.mjs';

const PROBE_EVERY_MS = 200;

/** Each request names a cookie at random, after a URL that ends in ? or &. */
const WRK_SCRIPT = `
local requests = {}
function init(args)
  for id in io.lines(args[1]) do requests[#requests + 1] = wrk.format(nil, wrk.path .. "cookieId=" .. id) end
end
function request() return requests[math.random(#requests)] end
function done(summary, latency)
  local errors = summary.errors
  local lost = errors.connect + errors.read + errors.write + errors.timeout
  print(string.format("[%d,%d,%d,%d,%d]", summary.requests, errors.status, lost, summary.duration, latency:percentile(99)))
end`;

/** Returns a function that has so many clients ask a route for these cookies, each as soon as it has its last answer. */
export async function createLoad(folder, cookieIds) {
  const [script, ids] = [join(folder, 'load.lua'), join(folder, 'ids.txt')];
  await writeFile(script, WRK_SCRIPT);
  await writeFile(ids, cookieIds.map(encodeURIComponent).join('\n'));
  return async (url, clients, seconds) => {
    const flags = ['-t1', `-c${clients}`, `-d${seconds}s`, '--timeout=30s', '-s', script];
    const printed = await output('wrk', [...flags, url, '--', ids]);
    const [requests, refused, lost, micros, p99] = JSON.parse(printed.trim().split('\n').at(-1));
    if (lost > 0) throw new Error(`${lost} requests to ${url} got no answer`);
    return { perSecond: (1e6 * (requests - refused)) / micros, requests, refused, p99Ms: p99 / 1000 };
  };
}

/** On a new connection, as Kubernetes and Prometheus do. */
function timeProbe(url) {
  const began = performance.now();
  return new Promise((resolve, reject) => {
    get(url, { agent: false }, (response) => {
      if (response.statusCode !== 200) reject(new Error(`${url} answered ${response.statusCode}`));
      response.resume().on('end', () => resolve(performance.now() - began));
    }).on('error', reject);
  });
}

/** The slowest answer of the probes and the metrics until `work` is done, in milliseconds. */
export async function slowestProbe(url, work) {
  let [slowest, isDone] = [0, false];
  void Promise.allSettled([work]).then(() => (isDone = true));
  for (let turn = 0; !isDone; turn++) {
    slowest = Math.max(slowest, await timeProbe(url + ['/healthz', '/readyz', '/metrics'][turn % 3]));
    await sleep(PROBE_EVERY_MS);
  }
  return slowest;
}

/** Resolves each list of events in turn. */
export async function timeResolve(url, visits) {
  const times = [];
  for (const events of visits) {
    const request = { method: 'POST', headers: { 'content-type': 'application/json' } };
    const began = performance.now();
    const response = await fetch(`${url}/v1/resolve`, { ...request, body: JSON.stringify({ events }) });
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.message);
    times.push(performance.now() - began);
  }
  times.sort((a, b) => a - b);
  const at = (share) => Number(times[Math.floor(share * times.length)].toFixed(1));
  return { calls: times.length, 'p50 ms': at(0.5), 'p99 ms': at(0.99) };
}
