import { memoise } from '../../support/memo.js';
import { wordsOf } from '../events/personal-names.js';
import {
  CABIN_NAME,
  DATE_NAMES,
  DATE_PARTS,
  NIGHTS_NAME,
  ONE_WAY_NAME,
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
  /** All the numbers in the name, which tell one room's or one leg's parameter from another's. */
  numbers: string;
  /** Whether the name is that of an item in a list, as in `children[]`. */
  isItem: boolean;
  /** Whether the name matched only after words in front were dropped, as `tp` is from `tpAdults`. */
  prefixed: boolean;
  place?: PlaceRole;
  date?: DateRole;
  /** For a date that is spread over several parameters. */
  datePart?: { role: DateRole; part: 'day' | 'month' | 'year' };
  party?: PartyRole;
  other?: 'cabin' | 'nights' | 'tripType' | 'roundTrip' | 'oneWay';
}

function roleIn<Role extends string>(table: Record<Role, RegExp>, stem: string): Role | undefined {
  return (Object.keys(table) as Role[]).find((role) => table[role].test(stem));
}

const PARTS = (['month', 'day', 'year'] as const).map((part) => ({
  part,
  pattern: new RegExp(`^(.*?)${DATE_PARTS[part]}$|^${DATE_PARTS[part]}(.+)$`),
}));

/** `checkinDay` and `day_from`. Of parts with no other word, as in `day2`, the second is the way back. */
function datePartOf(stem: string, index: number): Meaning['datePart'] {
  for (const { part, pattern } of PARTS) {
    const found = pattern.exec(stem);
    const rest = found?.[1] ?? found?.[2];
    if (rest === undefined || (part === 'month' && rest === 'day')) continue;
    const role = rest === '' ? 'some' : roleIn(DATE_NAMES, rest);
    if (role) return { role: role === 'some' && index === 2 ? 'back' : role, part };
  }
  return undefined;
}

/** `city` is one of a list of stops only if it has a number. */
function placeRoleOf(stem: string, index: number): PlaceRole | undefined {
  const role = roleIn(PLACE_NAMES, stem);
  if (role !== 'stop' || index >= 0) return role;
  return PLACE_NAMES.somewhere.test(stem) ? 'somewhere' : /s$/.test(stem) ? 'route' : undefined;
}

function otherOf(stem: string): Meaning['other'] {
  if (CABIN_NAME.test(stem)) return 'cabin';
  if (NIGHTS_NAME.test(stem)) return 'nights';
  if (TRIP_TYPE_NAME.test(stem)) return 'tripType';
  if (ONE_WAY_NAME.test(stem)) return 'oneWay';
  return ROUND_TRIP_NAME.test(stem) ? 'roundTrip' : undefined;
}

function interpret(name: string): Meaning | null {
  const words = name.length <= 80 ? wordsOf(name) : [];
  const index = Number(/\d+/.exec(name.replace(/v\d$/, ''))?.[0] ?? -1);
  const numbers = name.replace(/\D+/g, ' ').trim();
  const isItem = /\[\d*\]$|\.\d+$/.test(name);
  for (let skipped = 0; skipped < words.length; skipped++) {
    if (skipped > 0 && OTHER_SUBJECT.test(words[skipped - 1])) break;
    const stem = words.slice(skipped).join('');
    if (skipped > 0 && stem.length < 2) break;
    const roles = {
      place: placeRoleOf(stem, index),
      date: roleIn(DATE_NAMES, stem),
      datePart: datePartOf(stem, index),
      party: roleIn(PARTY_NAMES, stem) ?? SHORT_PARTY_NAMES.get(stem),
      other: otherOf(stem),
    };
    // After a dot or a bracket a name starts afresh, as in `legs[0].date`.
    const prefixed = skipped > 0 && wordsOf(name.split(/[.[](?=[a-z])/i).at(-1) ?? '').join('') !== stem;
    if (
      prefixed &&
      !/^(?:query|keyword)/.test(stem) &&
      /^(?:somewhere|stop|route|gateway)$/.test(roles.place ?? '')
    )
      roles.place = undefined;
    if (prefixed && roles.date === 'some') roles.date = undefined;
    if (Object.values(roles).some(Boolean)) return { stem, index, numbers, isItem, prefixed, ...roles };
  }
  return null;
}

export const meaningOf: (name: string) => Meaning | null = memoise(20_000, interpret);

/** A parameter whose name means something. */
export interface Named {
  meaning: Meaning;
  value: string;
}
