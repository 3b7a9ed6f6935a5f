// The cookies of a state, as an Avro container. It is read and written as a stream, so it may be of any size.
import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import avro from 'avsc';
import type { HeldCookie } from './state.js';

interface CookieRecord {
  cookieId: string;
  profile: Buffer;
  /** The rest of a `HeldCookie`, as JSON. */
  rest: string;
  /** `place` is that of the candidate's own record in the file. */
  candidates: { place: number; events: number; score: number }[];
}

const SCHEMA: avro.Schema = {
  type: 'record',
  name: 'HeldCookie',
  fields: [
    { name: 'cookieId', type: 'string' },
    { name: 'profile', type: 'bytes' },
    { name: 'rest', type: 'string' },
    {
      name: 'candidates',
      type: {
        type: 'array',
        items: {
          type: 'record',
          name: 'Candidate',
          fields: [
            { name: 'place', type: 'int' },
            { name: 'events', type: 'long' },
            { name: 'score', type: 'double' },
          ],
        },
      },
    },
  ],
};

export async function writeCookies(path: string, cookies: ReadonlyMap<string, HeldCookie>): Promise<void> {
  const places = new Map(Array.from(cookies.keys(), (cookieId, at) => [cookieId, at]));
  function* records(): Generator<CookieRecord> {
    for (const [cookieId, { profile, shortlist, ...others }] of cookies) {
      const rest = JSON.stringify({ ...others, shortlist: shortlist && { ...shortlist, candidates: [] } });
      const candidates = (shortlist?.candidates ?? []).map(({ cookieId: other, events, score }) => ({
        place: places.get(other) as number,
        events,
        score,
      }));
      yield { cookieId, profile, rest, candidates };
    }
  }
  const encoder = new avro.streams.BlockEncoder(SCHEMA, { blockSize: 2 ** 20, writeHeader: true });
  await pipeline(records, encoder, createWriteStream(path));
}

export async function readCookies(path: string, cookies: Map<string, HeldCookie>): Promise<void> {
  const records: CookieRecord[] = [];
  await pipeline(
    createReadStream(path, { highWaterMark: 2 ** 20 }),
    new avro.streams.BlockDecoder(),
    async (decoded: AsyncIterable<unknown>) => {
      for await (const record of decoded) records.push(record as CookieRecord);
    },
  );
  for (const { cookieId, profile, rest, candidates } of records) {
    const held = { ...(JSON.parse(rest) as Omit<HeldCookie, 'profile'>), profile };
    for (const { place, events, score } of candidates)
      held.shortlist?.candidates.push({ cookieId: records[place].cookieId, events, score });
    cookies.set(cookieId, held);
  }
}
