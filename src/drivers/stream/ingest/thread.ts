// The entry of an ingest worker thread. It reports to the main thread, which owns the log and the metrics.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { type Level, pino } from 'pino';
import { type ErrorCode, TripstitchError } from '../../../errors.js';
import { connectKafka } from '../kafka/connect.js';
import { persist, untilAborted } from '../kafka/retry.js';
import { connectRedis } from '../redis/connect.js';
import { type IngestStatus, type MemberSettings, startMember } from './member.js';
import type { Meter } from './metrics.js';

export type ThreadMessage =
  | { kind: 'metric'; args: Parameters<Meter> }
  | { kind: 'status'; status: IngestStatus }
  | { kind: 'log'; level: Level; fields: object; text: string }
  | { kind: 'failed'; code: ErrorCode; text: string }
  | { kind: 'stopped' };

async function run(
  port: MessagePort,
  { settings, logLevel }: { settings: MemberSettings; logLevel: string },
): Promise<void> {
  const outbox: ThreadMessage[] = [];
  function post(message: ThreadMessage): void {
    if (outbox.push(message) === 1) process.nextTick(() => port.postMessage(outbox.splice(0)));
  }
  function write(line: string): void {
    const { level, msg, ...fields } = JSON.parse(line) as { level: number; msg: string };
    post({ kind: 'log', level: pino.levels.labels[level] as Level, fields, text: msg });
  }
  const logger = pino({ level: logLevel, base: null, timestamp: false }, { write });
  const stopping = new AbortController();
  const { signal } = stopping;
  port.on('message', () => stopping.abort());

  async function ingest(): Promise<void> {
    const redis = await persist(() => connectRedis(settings, logger), { signal, logger });
    const kafka = await persist(() => connectKafka(settings, logger), { signal, logger });
    const member = startMember({
      settings,
      kafka,
      redis,
      logger,
      meter: (...args) => post({ kind: 'metric', args }),
      onStatus: (status) => post({ kind: 'status', status }),
    });
    signal.addEventListener('abort', () => void member.stop());
    await member.done;
  }

  try {
    await untilAborted(ingest(), signal);
    post({ kind: 'stopped' });
  } catch (error) {
    // Thrown across threads, it would lose its class.
    if (!(error instanceof TripstitchError)) throw error;
    post({ kind: 'failed', code: error.code, text: error.message });
  }
}

if (parentPort) await run(parentPort, workerData as Parameters<typeof run>[1]);
