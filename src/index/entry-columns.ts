import type { Entry } from './entry.js';
import { inSharedMemory } from './postings.js';

/** Entries on their way to another thread. Objects, each with its own array, are slow to post. */
export interface EntryColumns {
  cookieIds: string[];
  logins: Entry['login'][];
  setAside: Entry['setAside'][];
  identifiers: Entry['identifiers'][];
  /** `NUMBERS` for each entry. */
  numbers: Float64Array;
  data: SharedArrayBuffer;
}

const NUMBERS = 9;

/** The entries' data moves into the shared buffer, so both threads then read one copy. */
export function toColumns(entries: readonly Entry[]): EntryColumns {
  const { buffer, copies } = inSharedMemory(entries.map(({ data }) => data));
  const numbers = new Float64Array(NUMBERS * entries.length);
  entries.forEach((entry, at) => {
    const { slot, events, firstSeen, lastSeen, person, departuresAt, look } = entry;
    const { byteOffset, length } = (entry.data = copies[at]);
    numbers.set(
      [slot, events, firstSeen, lastSeen, person, departuresAt, byteOffset, length, look],
      NUMBERS * at,
    );
  });
  return {
    cookieIds: entries.map(({ cookieId }) => cookieId),
    logins: entries.map(({ login }) => login),
    setAside: entries.map(({ setAside }) => setAside),
    identifiers: entries.map(({ identifiers }) => identifiers),
    numbers,
    data: buffer,
  };
}

export function fromColumns({
  cookieIds,
  logins,
  setAside,
  identifiers,
  numbers,
  data,
}: EntryColumns): Entry[] {
  return cookieIds.map((cookieId, at) => {
    const number = (column: number): number => numbers[NUMBERS * at + column];
    // In the order of `EntryPacker`'s fields, and with whole numbers marked as such, so that all entries have one shape.
    return {
      cookieId,
      slot: number(0) | 0,
      events: Math.trunc(number(1)),
      firstSeen: number(2),
      lastSeen: number(3),
      login: logins[at],
      person: number(4),
      setAside: setAside[at],
      look: number(8) | 0,
      identifiers: identifiers[at],
      data: new Int32Array(data, number(6), number(7)),
      departuresAt: number(5) | 0,
      weighedIn: -1,
    };
  });
}
