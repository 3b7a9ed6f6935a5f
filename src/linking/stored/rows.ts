// The rows of all tables but that of cookies. Each is stored as a JSON array.
import { type Basis, matchId, type MatchSource, type MembershipChange, type Pair } from '../decisions.js';
import type { Roster } from './rosters.js';
import type { Codec } from './tables.js';

/** The cookies that have a login, or a value of an identifier. */
export interface Holders<Fault> extends Roster {
  /** The fault under which the totals count it. */
  countedAs?: Fault;
}

export function holdersCodec<Fault>(): Codec<Holders<Fault>> {
  return {
    decode(text = '[0,[]]') {
      const [count, first, countedAs] = JSON.parse(text) as [number, string[], Fault | null];
      return { count, first, countedAs: countedAs ?? undefined };
    },
    encode: ({ count, first, countedAs }) =>
      count > 0 ? JSON.stringify([count, first, countedAs]) : undefined,
  };
}

/** When the cookies of one look arrived, or those of all looks. */
export interface ArrivalsRow {
  size: number;
  counts: Map<number, number>;
}

export const arrivalsCodec: Codec<ArrivalsRow> = {
  decode(text = '[0]') {
    const numbers = JSON.parse(text) as number[];
    const counts = new Map<number, number>();
    for (let at = 1; at < numbers.length; at += 2) counts.set(numbers[at], numbers[at + 1]);
    return { size: numbers[0], counts };
  },
  encode: ({ size, counts }) => (size > 0 ? `[${size},${[...counts].join()}]` : undefined),
};

/** The last event of a pair. */
export interface ToldPair extends Pair {
  matchId: string;
  type: 'match' | 'retraction';
  verified: boolean;
  revision: number;
  modelVersion: string;
}

/** What subscribers have been told of a cookie, and what its next decision must know. */
export interface Told {
  membership?: MembershipChange;
  /** Retracted ones included. */
  pairs: ToldPair[];
  /** The version of the model that last decided it. */
  model?: string;
  /** Its traveller when the model last changed, as a number. */
  earlier?: number;
  /** Whether its shortlist was withdrawn. One that is merely missing may yet come. */
  hasLeft?: boolean;
  /** Traveller ids that its membership names, and that were made from a cookie since erased. */
  retired?: string[];
}

type PairLine = [string, number, number, number, MatchSource, Basis, number, number, string];
type ToldLine = [
  [string, number, MembershipChange['change'], string | null] | null,
  PairLine[],
  Omit<Told, 'membership' | 'pairs'>,
];

function pairOf(own: string, line: PairLine): ToldPair {
  const [other, isNewer, isMatch, probability, source, basis, verified, revision, modelVersion] = line;
  return {
    matchId: matchId(own, other),
    type: isMatch ? 'match' : 'retraction',
    cookieId: isNewer ? own : other,
    matchedCookieId: isNewer ? other : own,
    probability,
    source,
    basis,
    verified: verified === 1,
    revision,
    modelVersion,
  };
}

function pairLine(own: string, pair: ToldPair): PairLine {
  const { cookieId, type, probability, source, basis, verified, revision, modelVersion } = pair;
  const flags = [Number(cookieId === own), Number(type === 'match')] as const;
  return [
    partnerIn(pair, own),
    ...flags,
    probability,
    source,
    basis,
    Number(verified),
    revision,
    modelVersion,
  ];
}

export function partnerIn({ cookieId, matchedCookieId }: Pair, own: string): string {
  return cookieId === own ? matchedCookieId : cookieId;
}

export function isTold({ membership, pairs }: Told): boolean {
  return membership !== undefined || pairs.length > 0;
}

export const toldCodec: Codec<Told> = {
  decode(text, cookieId) {
    if (text === undefined) return { pairs: [] };
    const [member, pairs, notes] = JSON.parse(text) as ToldLine;
    const told: Told = { pairs: pairs.map((line) => pairOf(cookieId, line)), ...notes };
    if (member === null) return told;
    const [travellerId, since, change, previous] = member;
    told.membership = { cookieId, travellerId, since, change, previousTravellerId: previous ?? undefined };
    return told;
  },
  encode(told, cookieId) {
    if (!isTold(told)) return undefined;
    const { membership: of, pairs, ...notes } = told;
    const member = of && [of.travellerId, of.since, of.change, of.previousTravellerId];
    return JSON.stringify([member, pairs.map((pair) => pairLine(cookieId, pair)), notes]);
  },
};

/** The cookies that a traveller id leads to. */
export interface TravellerRow {
  members: string[];
  /** Those whose latest change names it as the id before. */
  leavers: string[];
  /** Those that lead on from it once it has been merged away. */
  heirs: string[];
}

export const travellerCodec: Codec<TravellerRow> = {
  decode(text = '[[],[],[]]') {
    const [members, leavers, heirs] = JSON.parse(text) as string[][];
    return { members, leavers, heirs };
  },
  encode: ({ members, leavers, heirs }) =>
    members.length + leavers.length + heirs.length > 0
      ? JSON.stringify([members, leavers, heirs])
      : undefined,
};

/** For rows that are plain JSON. */
export function jsonCodec<Value>(): Codec<{ value?: Value }> {
  return {
    decode: (text) => ({ value: text === undefined ? undefined : (JSON.parse(text) as Value) }),
    encode: ({ value }) => JSON.stringify(value),
  };
}
