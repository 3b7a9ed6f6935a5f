import { memoise } from '../../memo.js';
import { wordsOf } from '../events/personal-names.js';
import {
  CABIN_NAME,
  DATE_NAMES,
  NIGHTS_NAME,
  OTHER_SUBJECT,
  PARTY_NAMES,
  PLACE_NAMES,
  ROUND_TRIP_NAME,
  SHORT_PARTY_NAMES,
  TRIP_TYPE_NAME,
} from './vocabulary.js';

export type PlaceRole = keyof typeof PLACE_NAMES;
export type DateRole = keyof typeof DATE_NAMES;
export type PartyRole = keyof typeof PARTY_NAMES;

/** All that a parameter's name may mean. Its value decides: `d` is a date on one site and a destination on another. */
export interface Meaning {
  /** The name without digits or punctuation. */
  stem: string;
  /** The first number in the name: a leg, or a room. -1 if there is none. */
  index: number;
  /** Whether the name matched only after words in front were dropped, as `tp` is from `tpAdults`. */
  prefixed: boolean;
  place?: PlaceRole;
  date?: DateRole;
  /** For a date that is spread over several parameters. */
  datePart?: { role: DateRole; part: 'day' | 'month' | 'year' };
  party?: PartyRole;
  other?: 'cabin' | 'nights' | 'tripType' | 'roundTrip';
}

function roleIn<Role extends string>(table: Record<Role, RegExp>, stem: string): Role | undefined {
  return (Object.keys(table) as Role[]).find((role) => table[role].test(stem));
}

function datePartOf(stem: string): Meaning['datePart'] {
  const [, rest, part] = /^(.+?)(monthday|day|yearmonth|monthyear|month|year)$/.exec(stem) ?? [];
  const role = rest === undefined ? undefined : roleIn(DATE_NAMES, rest);
  return role && { role, part: part.endsWith('day') ? 'day' : part === 'year' ? 'year' : 'month' };
}

function otherOf(stem: string): Meaning['other'] {
  if (CABIN_NAME.test(stem)) return 'cabin';
  if (NIGHTS_NAME.test(stem)) return 'nights';
  if (TRIP_TYPE_NAME.test(stem)) return 'tripType';
  return ROUND_TRIP_NAME.test(stem) ? 'roundTrip' : undefined;
}

function interpret(name: string): Meaning | null {
  const words = name.length <= 80 ? wordsOf(name) : [];
  const index = Number(/\d+/.exec(name.replace(/v\d$/, ''))?.[0] ?? -1);
  for (let skipped = 0; skipped < words.length; skipped++) {
    if (skipped > 0 && OTHER_SUBJECT.test(words[skipped - 1])) break;
    const stem = words.slice(skipped).join('');
    if (skipped > 0 && stem.length < 2) break;
    const roles = {
      place: roleIn(PLACE_NAMES, stem),
      date: roleIn(DATE_NAMES, stem),
      datePart: datePartOf(stem),
      party: roleIn(PARTY_NAMES, stem) ?? SHORT_PARTY_NAMES.get(stem),
      other: otherOf(stem),
    };
    // After a dot or a bracket a name starts afresh, as in `legs[0].date`.
    const prefixed = skipped > 0 && wordsOf(name.split(/[.[](?=[a-z])/i).at(-1) ?? '').join('') !== stem;
    if (prefixed && roles.place === 'somewhere') roles.place = undefined;
    if (prefixed && roles.date === 'some') roles.date = undefined;
    if (Object.values(roles).some(Boolean)) return { stem, index, prefixed, ...roles };
  }
  return null;
}

export const meaningOf: (name: string) => Meaning | null = memoise(20_000, interpret);

/** A parameter whose name means something. */
export interface Named {
  meaning: Meaning;
  value: string;
}
