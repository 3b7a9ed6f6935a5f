// The cookies of a state, as an Avro container. It is read and written as a stream, so it may be of any size.
import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import avro from 'avsc';
import type { Span } from '../../engine/history.js';
import type { LatestMembership } from '../../engine/memberships.js';
import type { Shortlist } from '../../scoring/scorer.js';

/** All that a state holds on one cookie. */
export interface StoredCookie {
  cookieId: string;
  /** An encoded `StoredProfile`. It is empty if the cookie has expired, and only its history is left. */
  profile: Buffer;
  /** With none, the cookie is known only by a login, and is not in the pool. */
  hasEvents: boolean;
  shortlist?: Shortlist;
  membership?: Omit<LatestMembership, 'cookieId'>;
  history?: readonly Span[];
}

interface CookieRecord {
  cookieId: string;
  profile: Buffer;
  /** The rest of a `StoredCookie`, as JSON. */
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

export async function writeCookies(
  path: string,
  cookieIds: readonly string[],
  storedOf: (cookieId: string) => StoredCookie,
): Promise<void> {
  const places = new Map(cookieIds.map((cookieId, at) => [cookieId, at]));
  function* records(): Generator<CookieRecord> {
    for (const id of cookieIds) {
      const { cookieId, profile, shortlist, ...others } = storedOf(id);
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

export async function readCookies(path: string): Promise<StoredCookie[]> {
  const records: CookieRecord[] = [];
  await pipeline(
    createReadStream(path, { highWaterMark: 2 ** 20 }),
    new avro.streams.BlockDecoder(),
    async (decoded: AsyncIterable<unknown>) => {
      for await (const record of decoded) records.push(record as CookieRecord);
    },
  );
  return records.map(({ cookieId, profile, rest, candidates }) => {
    const cookie = { ...(JSON.parse(rest) as StoredCookie), cookieId, profile };
    for (const { place, events, score } of candidates)
      cookie.shortlist?.candidates.push({ cookieId: records[place].cookieId, events, score });
    return cookie;
  });
}
