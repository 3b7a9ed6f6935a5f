import { noTotals, type Totals } from '../../../../linking/stored/draft.js';
import { partitionKey, type Position } from '../../kafka/kafka.js';
import { refuseNewer } from '../../kafka/records/versioned.js';
import type { Heads } from '../ledger.js';

export const LEDGER_NAME = 'links';
export const HEAD_NAME = 'linker';
/** Goes up with any change to the head, or to what a row of the linker's tables holds. */
const FORMAT = 1;

/** A pass over all cookies. */
export interface Pass {
  /** Where its next page starts. */
  cursor?: string;
  /** Whether it began in silence, and nothing has changed since. */
  isClean: boolean;
  /** Whether it took the place of an unfinished one. It then runs to its end, so that every cookie gets its turn. */
  isSecondTry: boolean;
}

/** What is stored with every change of the linker's tables. */
export interface Head {
  format: number;
  /** It is new at each change of leader. */
  term: string;
  writtenAt: number;
  /** By `partitionKey`, the offsets that the tables cover. */
  offsets: Partial<Record<string, string>>;
  /** Whether the tables have had all that the topics held when they were begun. */
  isCaughtUp: boolean;
  totals: Totals;
  /** The pairs that stand, and how many travellers there are of each size. */
  matches: number;
  sizes: number[];
  /** The size of the table of cookies whose decision has been put off. */
  undecided: number;
  /** The model and settings of the last clean pass, unless something has changed since. */
  sweptUnder?: string;
  pass?: Pass & { under: string };
}

export function headIn({ values }: Heads): Head | undefined {
  const head = values.get(HEAD_NAME) as Head | undefined;
  refuseNewer("the linker's state in Redis", head?.format, FORMAT);
  return head;
}

export function firstHead(): Head {
  const counts = { totals: noTotals(), matches: 0, sizes: [], undecided: 0 };
  return { format: FORMAT, term: '', writtenAt: 0, offsets: {}, isCaughtUp: false, ...counts };
}

/** How far the tables have come in these partitions. Where they have not begun, it is the position given. */
export function positionsIn({ offsets }: Head, starts: readonly Position[]): Position[] {
  return starts.map((start) => ({ ...start, offset: BigInt(offsets[partitionKey(start)] ?? start.offset) }));
}

/** How many offsets the tables are short of these. */
export function shortOf({ offsets }: Head, ends: readonly Position[]): number {
  return ends.reduce(
    (sum, end) => sum + Math.max(0, Number(end.offset - BigInt(offsets[partitionKey(end)] ?? 0))),
    0,
  );
}

export function advance(head: Head, positions: readonly Position[]): void {
  for (const position of positions) head.offsets[partitionKey(position)] = String(position.offset);
}
