import type { Named, PartyRole } from './names.js';
import type { Parameter } from './parameters.js';
import { TRAVELLERS } from './vocabulary.js';

const LARGEST_PARTY = 99;
/** Booking forms stop at nine, so a larger number in a list is an age. */
const LARGEST_COUNT = 9;

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

function within(count: number): number | undefined {
  return count >= 1 && count <= LARGEST_PARTY ? count : undefined;
}

/** `2` and `2,1,0`. */
function listed(value: string): number[] | undefined {
  return /^\d\d?(?:[,.:|_ -]\d\d?){0,12}$/.test(value) ? value.split(/\D/).map(Number) : undefined;
}

const KIND =
  'adult(?:o?s|es|i|o|e)?|adt|erwachsene|child(?:ren)?|chd|cnn|kids?|kinder|ninos?|enfants?|infants?|inf|seniors?|students?|youths?|yth';
const COUNT_FIRST = new RegExp(
  String.raw`(?<![\d.])(\d\d?)[ _:x-]?(?:${KIND}|passengers?|pax|guests?|people|persons?|travell?ers?)(?![a-z])`,
  'gi',
);
const KIND_FIRST = new RegExp(String.raw`(?<![a-z])(?:${KIND})[ _:=-]?(\d)(?!\d)`, 'gi');
/** One traveller in a list of them: a kind, its initial, a fare, a child's age or a date of birth. */
const TRAVELLER = new RegExp(
  String.raw`^(?:${KIND}|regular|[acisy]\d\d|[acisy]|\d\d?|\d{4}-\d\d-\d\d.*)$`,
  'i',
);

function counted(text: string, pattern: RegExp): number[] {
  const counts: number[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) counts.push(Number(match[1]));
  return counts;
}

/** `2adults`, `2 adults 1 child`, `children-11-5` (which gives ages) and `a2c1i0`. */
export function partyInText(text: string): number | undefined {
  const counts = counted(text, COUNT_FIRST);
  const ages = /\/children((?:-\d\d?[SL]?){1,9})(?:\/|$)/.exec(text)?.[1].match(/-/g)?.length ?? 0;
  if (counts.length > 0) return within(sum(counts) + ages);
  const lettered = /(?<![a-z\d])a-?\d[_-]?c-?\d[_-]?i-?\d(?:[_-]?[a-z]-?\d)?(?![a-z\d])/i.exec(text)?.[0];
  return lettered === undefined ? undefined : within(sum((lettered.match(/\d/g) ?? []).map(Number)));
}

/** The ways in which one value gives a whole party. */
function wholeParty(value: string): number | undefined {
  const numbers = listed(value);
  if (numbers) return numbers.length > 1 && numbers[0] > LARGEST_COUNT ? numbers.length : sum(numbers);
  // `ADT:2,CHD:1`
  const kindFirst = /^\d/.test(value) ? [] : counted(value, KIND_FIRST);
  if (kindFirst.length > 0) return sum(kindFirst);
  // `a2c1`, `2A1C` and `2e0e`
  if (/^(?:[a-z]{1,2}[:-]?\d[_,;|:-]?){1,6}$|^(?:\d[a-z][_,;|-]?){1,6}$/i.test(value))
    return sum(counted(value, /(\d)/g));
  // `ADT,ADT,CHD` and `A-A-7`
  const items = value.split(/^\d{4}-/.test(value) ? ',' : /[,;|_-]/).filter((item) => item !== '');
  return items.every((item) => TRAVELLER.test(item)) ? items.length : partyInText(value);
}

function countOf(role: PartyRole, { meaning, value }: Named): number | undefined {
  if (role === 'everyone') return wholeParty(value);
  const numbers = listed(value);
  if (!numbers) return undefined;
  if (role === 'adult' && numbers.length > 1 && numbers[0] > LARGEST_COUNT) return numbers.length;
  if (role !== 'child' && role !== 'childAges') return sum(numbers);
  // Children are often given by age. A second version of the parameter, or a number past any likely count, shows it.
  const ages =
    role === 'childAges' ||
    meaning.stem.endsWith('v') ||
    meaning.isItem ||
    /[|_]/.test(value) ||
    numbers.some((number) => number > 6);
  return ages ? value.split(/[,|]/).length : sum(numbers);
}

/** One traveller of a list, as in `passengers[]=26` and `tariffs=REGULAR&tariffs=CHILD`. */
function isOneTraveller({ meaning, value }: Named): boolean {
  return (
    meaning.party === 'everyone' &&
    (/^\d+$/.test(value) ? meaning.isItem && Number(value) > LARGEST_COUNT : TRAVELLER.test(value))
  );
}

/** Everybody who travels, of all ages. Names that other sites use too count only if `travel` is set. */
export function namedParty(parameters: Named[], travel: boolean): number | undefined {
  const groups = new Map<PartyRole, { stem: string; prefixed: boolean; places: string[]; count: number }>();
  let onLaps = 0;
  for (const named of parameters) {
    const { party: role, stem, index, numbers, prefixed } = named.meaning;
    if (role === 'infant' && index >= 0 && /^true$/i.test(named.value)) onLaps++;
    if (!role || (!travel && !TRAVELLERS.test(stem))) continue;
    const isOne = isOneTraveller(named);
    const count = isOne ? 1 : countOf(role, named);
    if (count === undefined) continue;
    const group = groups.get(role);
    if (!group || (group.prefixed && !prefixed) || (group.stem.length < 3 && stem.length >= 3)) {
      groups.set(role, { stem, prefixed, places: [numbers], count });
    } else if (group.stem === stem && (isOne || named.meaning.isItem || !group.places.includes(numbers))) {
      group.places.push(numbers);
      group.count += count;
    }
  }
  if (groups.has('child')) groups.delete('childAges');
  const everyone = groups.get('everyone');
  groups.delete('everyone');
  const adults = groups.get('adult');
  if (everyone && (!adults || adults.stem.length < 3)) return within(everyone.count + onLaps);
  const grownUps = adults ?? groups.get('senior') ?? groups.get('student') ?? groups.get('youth');
  return grownUps && within(sum([...groups.values()].map(({ count }) => count)) + onLaps);
}

/** A list with an object for each traveller, or for each kind with its count, as in `passengers[0][age]=35`. */
export function listedParty(parameters: Parameter[]): number | undefined {
  const counts = new Map<string, number>();
  for (const { name, value } of parameters) {
    const [, place, key] =
      /(?:passengers?|travell?ers?|pax|guests?|^p(?=\[))\W{0,2}(\d\d?)\W{1,2}(\w+)/i.exec(name) ?? [];
    if (place === undefined) continue;
    const isCount = /^(?:c|count|q|quantity|qty|number|amount)$/i.test(key) && /^\d\d?$/.test(value);
    counts.set(place, isCount ? Number(value) : (counts.get(place) ?? 1));
  }
  return within(sum([...counts.values()]));
}

/** Rooms with their occupants, under a short name or none: `rm1=a2:c5`, and `rc-1-2` for two adults in one room. */
export function roomParty(parameters: Parameter[]): number | undefined {
  const counts = parameters.flatMap(({ name, value }) => {
    const adults = /^r(?:oo)?ms?\d?$/i.test(name) ? /^a(\d)((?:[:,_]c\d\d?)*)$/i.exec(value) : null;
    if (adults) return [Number(adults[1]), adults[2].split(/c/i).length - 1];
    if (!value.includes('-')) return [];
    const rooms = [...value.matchAll(/(?:^|;)(?:rc|rooms?)-\d-(\d)((?:-\d\d?)*)(?=;|$)/g)];
    return rooms.flatMap(([, count, ages]) => [Number(count), ages.split('-').length - 1]);
  });
  return within(sum(counts));
}

/** Adults, children and infants as segments of their own: `/2/1/0/` or `/2a-1c/`. */
export function partyInPath(segments: string[]): number | undefined {
  const found = /\/(?:[1-9]\/\d\/\d|[1-9]a(?:-\d[a-z]){0,4})\//.exec(`/${segments.join('/')}/`);
  return found ? sum(counted(found[0], /(\d)/g)) : undefined;
}
