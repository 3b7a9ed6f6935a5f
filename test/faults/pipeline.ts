// A deployment of real `tripstitch run` processes, under a prefix of its own.
import { onTestFinished } from 'vitest';
import type { ClickEvent } from '../../src/input/events/event.js';
import { connectKafka } from '../../src/stream/kafka/connect.js';
import { distance, type OutgoingRecord } from '../../src/stream/kafka/kafka.js';
import { type Control, controlRecord } from '../../src/stream/kafka/records/control.js';
import { loginRecord } from '../../src/stream/kafka/records/own-event.js';
import { persist } from '../../src/stream/kafka/retry.js';
import { topicSpecs, topicsOf } from '../../src/stream/kafka/topics.js';
import { envName } from '../../src/settings/load.js';
import { runCli, startCli } from '../support/cli.js';
import { connectionSettings, eventRecord } from '../support/kafka.js';
import { waitFor, within } from '../support/wait.js';

type Flags = Record<string, string | number | boolean | undefined>;

/** Runs are compared with each other and with a batch run, logins and all. */
export const SECRET = 'shared by all runs';

const QUICK = {
  outputFormat: 'json',
  httpPort: 0,
  ingestThreads: 1,
  quietMs: 200,
  kafkaSessionTimeoutMs: 3000,
  trainerLeaseMs: 3000,
  userKeySecret: SECRET,
};

const PAUSE_AT_SEND = new URL('pause-at-send.mjs', import.meta.url).href;

function environment(flags: Flags) {
  const given = Object.entries(flags).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([key, value]) => [envName(key), String(value)]));
}

/** One process. Anything that is asked of it waits for it to listen. */
function startNode(flags: Flags) {
  const program = startCli(['run'], {
    env: { ...environment(flags), NODE_OPTIONS: `--import ${PAUSE_AT_SEND}` },
  });
  const isRunning = () => program.child.exitCode === null && program.child.signalCode === null;
  async function url() {
    const find = () => /"url":"([^"]+)"/.exec(program.stdout())?.[1];
    await waitFor('a process to listen', () => find() ?? !isRunning());
    if (!isRunning()) throw new Error(`the process has ended:\n${program.stdout()}${program.stderr()}`);
    return find()!;
  }
  const request = async (path: string, init?: RequestInit) =>
    within(`an answer from ${path}`, fetch(`${await url()}${path}`, init));
  /** The sum of the series whose name and labels start so. */
  async function metric(start: string) {
    const lines = (await (await request('/metrics')).text()).split('\n');
    const pattern = start.includes('{') ? start : [`${start} `, `${start}{`];
    const series = lines.filter((line) =>
      [pattern].flat().some((text) => line.startsWith(`tripstitch_${text}`)),
    );
    return series.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  }
  async function ask(path: string, body?: object) {
    const post = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    };
    const response = await request(path, body && post);
    return { status: response.status, body: await response.json() };
  }
  async function until(
    name: string,
    test: (value: number) => boolean = (value) => value > 0,
    timeoutMs?: number,
  ) {
    await waitFor(
      `the metric ${name}`,
      async () => !isRunning() || test(await metric(name)),
      timeoutMs,
    ).catch((cause) => {
      throw new Error(`${cause.message}. The log ends:\n${program.stdout().slice(-3000)}`, { cause });
    });
    await url();
  }
  /**
   * Stops it with its next records all but sent. SIGCONT sends them. From the signal on it may freeze at any
   * moment, so nothing is asked of it. `work` is repeated, as a rebalance may give all of it to others.
   */
  async function pauseAtSend(work: () => Promise<unknown>) {
    const before = program.stderr().length;
    program.child.kill('SIGUSR2');
    const hasPaused = () => program.stderr().includes('paused before a send', before);
    await waitFor('the pause', () => work().then(() => waitFor('a send', hasPaused, 2000)));
  }
  return { ...program, flags, isRunning, url, metric, ask, until, pauseAtSend };
}

export type Node = ReturnType<typeof startNode>;
export type Pipeline = Awaited<ReturnType<typeof createPipeline>>;

/** Its processes are killed when the test ends, unless `keep` leaves that to `close`. */
export async function createPipeline(given: Flags = {}, { keep = false } = {}) {
  const settings = connectionSettings(given);
  const flags = { ...QUICK, prefix: settings.prefix, partitions: settings.partitions, ...given };
  const topics = topicsOf(settings);
  const kafka = await connectKafka(settings);
  await kafka.ensureTopics(topicSpecs(settings));
  const started: Node[] = [];
  const nodes = (role: string) =>
    started.filter((node) => node.isRunning() && [role, 'all'].includes(String(node.flags.role)));

  async function close() {
    await Promise.all(started.map((node) => node.stop('SIGKILL')));
    await kafka.close();
  }
  if (!keep) {
    onTestFinished(async ({ task }) => {
      const logs = started
        .filter((node) => node.child.signalCode === null)
        .map((node) => `${node.flags.role}:\n${node.stdout().slice(-1000)}${node.stderr().slice(-1000)}`);
      await close();
      if (task.result?.state === 'fail') throw new Error(`the logs end:\n${logs.join('\n')}`);
    });
  }

  const produce = (records: OutgoingRecord[]) =>
    within(
      'Kafka to take records',
      persist(() => kafka.send(records), {}),
    );

  async function lag(group: string, names: string[]) {
    return distance(
      await kafka.committed(`${settings.prefix}.${group}`, names),
      await kafka.offsets(names, 'end'),
    );
  }
  const ingested = () =>
    waitFor(
      'ingest to commit all input',
      async () => (await lag('ingest', [topics.events, topics.control])) === 0,
    );

  return {
    settings,
    topics,
    kafka,
    started,
    nodes,
    close,
    lag,
    ingested,
    start(role: string, more: Flags = {}) {
      started.push(startNode({ ...flags, role, ...more }));
      return started.at(-1)!;
    },
    cli: (...args: string[]) => runCli(args, { env: environment(flags) }),
    /** With `partitionOf`, as from a producer that does not key by cookie. */
    send: (events: readonly ClickEvent[], partitionOf?: () => number) =>
      produce(events.map((event) => eventRecord(topics.events, event, partitionOf?.()))),
    /** An identify call for each of these events that has a login. */
    identify: (events: readonly ClickEvent[]) =>
      produce(
        events.flatMap(({ cookieId, userKey }) =>
          userKey ? loginRecord(topics.events, { cookieId, userKey }) : [],
        ),
      ),
    /** A refusal of consent comes as an event, and it is for ingest to put it on the control topic. */
    rule: (controls: readonly Control[]) =>
      produce(
        controls.map((control) =>
          control.kind === 'forget' && control.reason === 'consent'
            ? eventRecord(topics.events, {
                cookieId: control.cookieId,
                timestamp: Date.now(),
                consent: false,
              })
            : controlRecord(topics.control, control),
        ),
      ),
    /** The linker, once there is exactly one. */
    linker: () =>
      waitFor('one linker', async () => {
        const matchers = nodes('matcher');
        const active = await Promise.all(matchers.map((node) => node.metric('linker_active')));
        return active.filter(Boolean).length === 1 && matchers[active.indexOf(1)];
      }) as Promise<Node>,
    /** Until every matcher has some partitions, and can search the whole pool. */
    sharedOut: () =>
      waitFor('the partitions to be shared out', async () => {
        const ask = (name: string) => Promise.all(nodes('matcher').map((node) => node.metric(name)));
        const [owned, held] = [await ask('matcher_partitions'), await ask('publishing_held{reason="shard"')];
        return (
          owned.every(Boolean) && owned.reduce((a, b) => a + b) === settings.partitions && !held.includes(1)
        );
      }),
    /** Until all input is committed, and every matcher has nothing left to do. */
    async drained() {
      await ingested();
      const written = async () =>
        String(
          (await kafka.offsets([topics.profiles, topics.shortlists], 'end')).map(({ offset }) => offset),
        );
      let before = '';
      await waitFor('the matchers to settle', async () => {
        const [last, now] = [before, await written()];
        const settled = await Promise.all(nodes('matcher').map((node) => node.metric('matcher_settled')));
        before = settled.every(Boolean) && (await lag('matcher', [topics.profiles])) === 0 ? now : '';
        return before !== '' && before === last;
      });
    },
  };
}
