// A matcher holds every cookie's shortlist. It packs each into a string, a character a byte, which takes under half
// the memory of the JSON and its parsed stamp. This form is never stored.
import { ByteReader, ByteWriter } from '../../support/bytes.js';
import { hashText } from '../../support/hash.js';
import { hashUserId } from '../../input/events/user-key.js';
import type { SetAsideReason } from '../../profiles/set-aside.js';
import { type Candidate, SCORE_FLOOR, type Shortlist } from '../../scoring/scorer.js';
import type { ProfileCopies } from './profile-copies.js';
import { decodeShortlist, parseList, type Stamp } from './shortlist-record.js';

/** It makes the compiler notice a new field, which would otherwise be lost here. */
type Whole<Shape> = Shape & Record<keyof Shape, unknown>;

type Numbering = Pick<ProfileCopies, 'numberOf' | 'cookieIdOf'>;

/** For a pool whose cookies come and go with their partitions. */
export const NO_NUMBERS: Numbering = { numberOf: () => undefined, cookieIdOf: () => '' };

const ABSENT = 0;
const WHOLE_32 = 1;
const WHOLE_48 = 2;
const ANY = 3;

const writer = new ByteWriter();

function writeNumber(value: number | undefined): void {
  if (value === undefined) return writer.byte(ABSENT);
  if ((value | 0) === value) {
    writer.byte(WHOLE_32);
    writer.int32(value);
  } else if (Number.isInteger(value) && value > 0 && value < 2 ** 48) {
    writer.byte(WHOLE_48);
    writer.varint(value);
  } else {
    writer.byte(ANY);
    writer.double(value);
  }
}

function readNumber(reader: ByteReader): number | undefined {
  const kind = reader.byte();
  if (kind === ABSENT) return undefined;
  return kind === WHOLE_32 ? reader.int32() : kind === WHOLE_48 ? reader.varint() : reader.double();
}

/** None of the texts that may be absent is ever empty. */
function readText(reader: ByteReader): string | undefined {
  return reader.text() || undefined;
}

function writeStamp(stamp: Stamp): void {
  writer.text(stamp.model);
  writer.byte(Number(stamp.verified));
  writer.int32(stamp.profile);
  writer.varint(stamp.partition);
  writer.varint(stamp.poolSize);
  for (const value of [stamp.poolDigest, stamp.lastSeen, stamp.changedAt, stamp.dueAt]) writeNumber(value);
}

function readStamp(reader: ByteReader): Whole<Stamp> {
  return {
    model: reader.text(),
    verified: reader.byte() === 1,
    profile: reader.int32(),
    partition: reader.varint(),
    poolSize: reader.varint(),
    poolDigest: readNumber(reader),
    lastSeen: readNumber(reader),
    changedAt: readNumber(reader),
    dueAt: readNumber(reader),
  };
}

/**
 * Most candidates are hopeless, and are there only to be shown. Such a one is kept as its number in the pool, with a
 * hash to tell if the number has passed to another. The linker's thread needs the rest, and has no pool.
 */
function writeCandidate({ cookieId, events, score }: Candidate, pool: Numbering): void {
  const number = score < SCORE_FLOOR ? pool.numberOf(cookieId) : undefined;
  writer.varint(2 * events + Number(number !== undefined));
  writer.double(score);
  if (number === undefined) return writer.text(cookieId);
  writer.varint(number);
  writer.int32(hashText(cookieId));
}

function readCandidate(reader: ByteReader, pool: Numbering | undefined): Whole<Candidate> {
  const [marked, score] = [reader.varint(), reader.double()];
  const events = Math.floor(marked / 2);
  if (marked % 2 === 0) return { cookieId: reader.text(), events, score };
  const [number, hash] = [reader.varint(), reader.int32()];
  const cookieId = pool?.cookieIdOf(number) ?? '';
  return { cookieId: hashText(cookieId) === hash ? cookieId : '', events, score };
}

function writeList(shortlist: Shortlist, pool: Numbering): void {
  const { events, firstSeen, lastSeen, login, setAside, identifiers, look, candidates } = shortlist;
  writer.varint(events);
  for (const value of [firstSeen, lastSeen, look]) writeNumber(value);
  for (const text of [login, setAside, identifiers && JSON.stringify(identifiers)]) writer.text(text ?? '');
  for (const candidate of candidates) writeCandidate(candidate, pool);
}

function readCandidates(reader: ByteReader, pool: Numbering | undefined): Whole<Candidate>[] {
  const candidates: Candidate[] = [];
  while (reader.remaining > 0) candidates.push(readCandidate(reader, pool));
  // A copy has no room to spare.
  return candidates.slice();
}

function readerOf(packed: string): ByteReader {
  return new ByteReader(Buffer.from(packed, 'latin1'));
}

/** A record of the shortlists topic. Each that is read gives a new one, so identity tells whether another has come. */
export class HeldShortlist {
  constructor(readonly packed: string) {}

  get stamp(): Stamp {
    return readStamp(readerOf(this.packed));
  }
}

/** Undefined for bytes that are no shortlist: the cookie is then scored again. */
export function holdShortlist(value: Buffer, pool: Numbering, secret?: string): HeldShortlist | undefined {
  const record = decodeShortlist(value);
  if (record === undefined) return undefined;
  try {
    writeStamp(record.stamp);
    const shortlist = parseList(record.list);
    // Release 0.1 may have stored it as it came.
    if (shortlist?.login !== undefined) shortlist.login = hashUserId(shortlist.login, secret);
    if (shortlist) writeList(shortlist, pool);
    return new HeldShortlist(writer.buffer.toString('latin1', 0, writer.at));
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof TypeError) return undefined;
    throw error;
  } finally {
    writer.at = 0;
  }
}

/** Undefined if the profile held nothing to score. A hopeless candidate that is not in the `pool` may have an empty id. */
export function unpackShortlist(
  cookieId: string,
  packed: string,
  pool?: Numbering,
): Whole<Shortlist> | undefined {
  const reader = readerOf(packed);
  readStamp(reader);
  if (reader.remaining === 0) return undefined;
  return {
    cookieId,
    events: reader.varint(),
    firstSeen: readNumber(reader) as number,
    lastSeen: readNumber(reader) as number,
    look: readNumber(reader),
    login: readText(reader),
    setAside: readText(reader) as SetAsideReason | undefined,
    identifiers: (JSON.parse(readText(reader) ?? 'null') as string[] | null) ?? undefined,
    candidates: readCandidates(reader, pool),
  };
}
