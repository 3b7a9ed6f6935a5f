// The cookies of a state, as an Avro container. It is read and written as a stream, so it may be of any size.
import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import avro from 'avsc';
import type { Span } from '../../engine/history.js';
import type { LatestMembership } from '../../engine/memberships.js';
import { BulkShortlist, columnsOf } from '../../scoring/bulk-shortlist.js';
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

const TAKEN_AT_ONCE = 256;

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

function recordOf(
  { cookieId, profile, shortlist, ...others }: StoredCookie,
  places?: Map<string, number>,
): CookieRecord {
  const rest = JSON.stringify({ ...others, shortlist: shortlist && { ...shortlist, candidates: [] } });
  const candidates = (shortlist?.candidates ?? []).map(({ cookieId: other, events, score }) => ({
    place: places?.get(other) as number,
    events,
    score,
  }));
  return { cookieId, profile, rest, candidates };
}

function cookieOf({ cookieId, profile, rest }: CookieRecord): StoredCookie {
  return { ...(JSON.parse(rest) as StoredCookie), cookieId, profile };
}

function write(path: string, records: Iterable<CookieRecord> | AsyncIterable<CookieRecord>): Promise<void> {
  const encoder = new avro.streams.BlockEncoder(SCHEMA, { blockSize: 2 ** 20, writeHeader: true });
  return pipeline(records, encoder, createWriteStream(path));
}

function read(path: string): AsyncIterable<CookieRecord> {
  const decoder = new avro.streams.BlockDecoder();
  // A failure destroys the decoder, which passes it on to whoever reads from that.
  pipeline(createReadStream(path, { highWaterMark: 2 ** 20 }), decoder).catch(() => undefined);
  return decoder as AsyncIterable<CookieRecord>;
}

export function writeCookies(
  path: string,
  cookieIds: readonly string[],
  storedOf: (cookieId: string) => StoredCookie,
): Promise<void> {
  const places = new Map(cookieIds.map((cookieId, at) => [cookieId, at]));
  function* records(): Generator<CookieRecord> {
    for (const cookieId of cookieIds) yield recordOf(storedOf(cookieId), places);
  }
  return write(path, records());
}

/** Cookies without shortlists name no others, so they can be written as they come. */
export function writeUnscored(
  path: string,
  cookies: AsyncIterable<Omit<StoredCookie, 'shortlist'>>,
): Promise<void> {
  async function* records(): AsyncGenerator<CookieRecord> {
    for await (const cookie of cookies) yield recordOf(cookie);
  }
  return write(path, records());
}

export async function* eachUnscored(path: string): AsyncGenerator<StoredCookie> {
  for await (const record of read(path)) yield Object.assign(cookieOf(record), { shortlist: undefined });
}

export async function readCookies(path: string): Promise<StoredCookie[]> {
  const cookies: StoredCookie[] = [];
  const cookieIds: string[] = [];
  const take = (records: CookieRecord[]): void => {
    const all = records.flatMap(({ candidates }) => candidates);
    const places = new Int32Array(all.map(({ place }) => place));
    // It is not asked before the whole file has been read.
    const candidateAt = columnsOf(all, (at) => cookieIds[places[at]]);
    let end = 0;
    for (const record of records) {
      const [cookie, start] = [cookieOf(record), end];
      end += record.candidates.length;
      cookie.shortlist &&= new BulkShortlist(cookie.shortlist, candidateAt, start, end);
      cookies.push(cookie);
      cookieIds.push(cookie.cookieId);
    }
  };
  const records: CookieRecord[] = [];
  for await (const record of read(path)) if (records.push(record) === TAKEN_AT_ONCE) take(records.splice(0));
  take(records);
  return cookies;
}
