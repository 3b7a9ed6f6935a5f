// A matcher holds every cookie's shortlist. It packs each into a string, a character a byte, which takes under half
// the memory of the JSON and its parsed stamp. This form is never stored.
import { ByteReader, ByteWriter } from '../../support/bytes.js';
import { hashUserId } from '../../input/events/user-key.js';
import type { SetAsideReason } from '../../profiles/set-aside.js';
import type { Candidate, Shortlist } from '../../scoring/scorer.js';
import { decodeShortlist, parseList, type Stamp } from './shortlist-record.js';

/** It makes the compiler notice a new field, which would otherwise be lost here. */
type Whole<Shape> = Shape & Record<keyof Shape, unknown>;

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

function writeList({
  events,
  firstSeen,
  lastSeen,
  login,
  setAside,
  identifiers,
  look,
  candidates,
}: Shortlist): void {
  writer.varint(events);
  for (const value of [firstSeen, lastSeen, look]) writeNumber(value);
  for (const text of [login, setAside, identifiers && JSON.stringify(identifiers)]) writer.text(text ?? '');
  for (const candidate of candidates) {
    writer.text(candidate.cookieId);
    writer.varint(candidate.events);
    writer.double(candidate.score);
  }
}

function readCandidates(reader: ByteReader): Whole<Candidate>[] {
  const candidates: Candidate[] = [];
  while (reader.remaining > 0)
    candidates.push({ cookieId: reader.text(), events: reader.varint(), score: reader.double() });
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
export function holdShortlist(value: Buffer, secret?: string): HeldShortlist | undefined {
  const record = decodeShortlist(value);
  if (record === undefined) return undefined;
  try {
    writeStamp(record.stamp);
    const shortlist = parseList(record.list);
    // Release 0.1 may have stored it as it came.
    if (shortlist?.login !== undefined) shortlist.login = hashUserId(shortlist.login, secret);
    if (shortlist) writeList(shortlist);
    return new HeldShortlist(writer.buffer.toString('latin1', 0, writer.at));
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof TypeError) return undefined;
    throw error;
  } finally {
    writer.at = 0;
  }
}

/** Undefined if the profile held nothing to score. */
export function unpackShortlist(cookieId: string, packed: string): Whole<Shortlist> | undefined {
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
    candidates: readCandidates(reader),
  };
}
