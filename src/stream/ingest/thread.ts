// The entry of an ingest worker thread. It reports to the main thread, which owns the log and the metrics.
import { type Level, pino } from 'pino';
import { serve } from '../../support/thread.js';
import { connectKafka } from '../kafka/connect.js';
import { persist, untilAborted } from '../kafka/retry.js';
import { connectRedis } from '../redis/connect.js';
import { type IngestStatus, type MemberSettings, startMember } from './member.js';
import type { Meter } from './metrics.js';

export interface IngestListener {
  meter: Meter;
  onStatus(status: IngestStatus): void;
  log(level: Level, fields: object, text: string): void;
}

const stopping = new AbortController();
const { signal } = stopping;

async function ingest(settings: MemberSettings, logLevel: string): Promise<void> {
  function write(line: string): void {
    const { level, msg, ...fields } = JSON.parse(line) as { level: number; msg: string };
    void main.log.asEvent(pino.levels.labels[level] as Level, fields, msg);
  }
  const logger = pino({ level: logLevel, base: null, timestamp: false }, { write });
  const redis = await persist(() => connectRedis(settings, logger), { signal, logger });
  const kafka = await persist(() => connectKafka(settings, logger), { signal, logger });
  const member = startMember({
    settings,
    kafka,
    redis,
    logger,
    meter: (...args) => void main.meter.asEvent(...args),
    onStatus: (status) => void main.onStatus.asEvent(status),
  });
  signal.addEventListener('abort', () => void member.stop());
  await member.done;
}

const api = {
  /** Resolves after `stop`, once the member has left its group. */
  run: (settings: MemberSettings, logLevel: string) => untilAborted(ingest(settings, logLevel), signal),
  stop: () => stopping.abort(),
};
export type IngestThread = typeof api;

const main = serve<IngestListener>(api);
