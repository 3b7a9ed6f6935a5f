import { createWriteStream } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type { ClickEvent } from '../../input/events/event.js';
import { writeCsv } from '../../input/files/csv.js';
import { paced } from './pace.js';
import {
  type SimulatedEvent,
  SIMULATION_DEFAULTS,
  type SimulationOptions,
  simulateStream,
} from './simulate.js';

type Size = Pick<SimulationOptions, 'seed' | 'people'>;

/** Few arrive each simulated day of a live stream, so that people come back with new cookies within seconds. */
const LIVE_PEOPLE_PER_DAY = 20;
const LABELLED_SHARE = 0.7;

function jsonLine(event: ClickEvent, channel: string): string {
  return `${JSON.stringify({ ...event, timestamp: new Date(event.timestamp).toISOString(), channel })}\n`;
}

/** Blocks of JSON lines. */
export function* jsonLines(stream: Iterable<SimulatedEvent>): Generator<string> {
  let block = '';
  for (const { event, channel } of stream) {
    block += jsonLine(event, channel);
    if (block.length < 65_536) continue;
    yield block;
    block = '';
  }
  yield block;
}

/** JSON lines without end, stamped with the present time. */
export async function* liveLines(seed: number, perSecond: number): AsyncGenerator<string> {
  const { loginShare } = SIMULATION_DEFAULTS;
  const stream = simulateStream({
    seed,
    people: LIVE_PEOPLE_PER_DAY,
    days: 1,
    endless: true,
    now: Date.now,
    loginShare,
  });
  for await (const batch of paced(stream, perSecond)) {
    yield batch.map(({ event, channel }) => jsonLine({ ...event, timestamp: Date.now() }, channel)).join('');
  }
}

/** Writes events without logins, the logins of the cookies seen first as labels, and the truth. */
export async function writeDataSet(folder: string, size: Size): Promise<{ events: number; cookies: number }> {
  const cookies = new Map<string, { personId: string; logins?: Set<string> }>();
  let events = 0;
  function* anonymous(): Generator<SimulatedEvent> {
    for (const { event, cookie, channel } of simulateStream(size)) {
      const known = cookies.get(cookie.cookieId) ?? { personId: cookie.personId };
      cookies.set(cookie.cookieId, known);
      if (event.userKey !== undefined) (known.logins ??= new Set()).add(event.userKey);
      events++;
      yield { event: { ...event, userKey: undefined }, cookie, channel };
    }
  }
  await mkdir(folder, { recursive: true });
  await pipeline(
    jsonLines(anonymous()),
    createGzip({ level: 1 }),
    createWriteStream(join(folder, 'events.jsonl.gz')),
  );
  const history = Math.ceil(cookies.size * LABELLED_SHARE);
  const labels = [...cookies]
    .slice(0, history)
    .flatMap(([cookieId, { logins }]) => Array.from(logins ?? [], (login) => [cookieId, login]));
  await writeCsv(join(folder, 'labels.csv'), ['cookieId', 'userKey'], labels);
  const truth = Array.from(cookies, ([cookieId, { personId }], at) => [
    cookieId,
    personId,
    at < history ? 'history' : 'new',
  ]);
  await writeCsv(join(folder, 'truth.csv'), ['cookieId', 'userKey', 'split'], truth);
  return { events, cookies: cookies.size };
}
