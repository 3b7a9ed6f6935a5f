import { cabinOf } from './cabin.js';
import { findDates, namedDates, type TripDates } from './date-texts.js';
import { meaningOf, type Named } from './names.js';
import type { UrlParts } from './parameters.js';
import { namedParty } from './party.js';
import { namedRoute } from './places.js';
import { codedTrip, scatteredTrip, type Sequence } from './sequences.js';
import { OTHER_SUBJECT, TRAVEL_WORD } from './vocabulary.js';
import { sluggedTrip, wordedTrip } from './worded.js';

/** A trip as its URL tells it, with the dates still as they are spelled. */
export interface UrlTrip extends TripDates {
  origin?: string;
  destination?: string;
  nights?: number;
  passengers?: number;
  cabin?: string;
}

function namedParameters({ segments, parameters }: UrlParts): Named[] {
  const named: Named[] = [];
  for (const { name, value } of parameters) {
    const meaning = meaningOf(name);
    if (meaning) named.push({ meaning, value });
  }
  // A path may name its values too, as in /from/LHR/to/JFK/adults/2.
  for (let at = 0; at + 1 < segments.length; at++) {
    const meaning = /^(?:from|to|[a-z_]{5,20})$/i.test(segments[at]) ? meaningOf(segments[at]) : null;
    if (meaning && !meaning.prefixed) named.push({ meaning, value: segments[at + 1] });
  }
  return named;
}

/** Spares most pages that are no search from the costlier rules. */
function mayHoldSequence({ segments, parameters }: UrlParts): boolean {
  const hint = /[A-Z]{3}|\d\d[-/._]|[-/._]\d\d|^\d{6}|\bto[- ]/;
  return (
    segments.length > 2 ||
    segments.some((segment) => hint.test(segment) || segment.includes('-')) ||
    parameters.some(({ value }) => hint.test(value))
  );
}

function sequenceIn(
  { segments, parameters }: UrlParts,
  travel: boolean,
  dated: boolean,
): Sequence | undefined {
  const inPath = codedTrip(segments.join('/'), travel);
  if (inPath) return inPath;
  const values = parameters.filter(
    ({ name, value }) => !OTHER_SUBJECT.test(name.split('_')[0]) && !value.startsWith('http'),
  );
  for (const { name, value } of values) {
    const inValue = codedTrip(value, travel);
    if (!inValue) continue;
    // The way back may be a parameter of its own, as in `leg1=...&leg2=...`.
    const stem = name.replace(/\d+/g, '');
    const legs = values
      .filter((other) => other.name.replace(/\d+/g, '') === stem)
      .map((other) => other.value);
    return codedTrip(legs.join('*'), travel) ?? inValue;
  }
  for (const text of [...values.map(({ value }) => value), ...segments.toReversed()]) {
    const worded =
      /\bto[- ]/i.test(text) && (travel || TRAVEL_WORD.test(text)) ? wordedTrip(text) : undefined;
    if (worded) return worded;
  }
  const slugged = sluggedTrip(segments, travel, dated);
  if (slugged?.destination !== undefined) return slugged;
  // A value under a name that we know has had its turn.
  const unknown = values.filter(({ name }) => meaningOf(name) === null).map(({ value }) => value);
  return scatteredTrip([...segments, ...unknown].join('/')) ?? slugged;
}

/** Two dates in one value under a name that we don't know, as in `stay=20250301-20250308`. */
function dateRange({ parameters }: UrlParts): TripDates | undefined {
  for (const { value } of parameters) {
    const [out, back] = value.length >= 17 ? findDates(value) : [];
    if (back && back.start - out.end <= 3 && out.text.length >= 8) return { out: out.text, back: back.text };
  }
  return undefined;
}

function isOneWay({ meaning, value }: Named): boolean {
  if (meaning.other === 'tripType') return /^(?:o|ow|one[-_ ]?way|single)$/i.test(value);
  return meaning.other === 'roundTrip' && /^(?:false|0|no)$/i.test(value);
}

/** Reads a trip by rules that hold for no site in particular. Named values are preferred to their order. */
export function generalTrip(parts: UrlParts): UrlTrip {
  const named = namedParameters(parts);
  if (named.length === 0 && !mayHoldSequence(parts)) return {};
  const datesFor = namedDates(named);
  const plainParty = namedParty(named, false);
  const travel = plainParty !== undefined || parts.segments.some((segment) => TRAVEL_WORD.test(segment));

  let route = namedRoute(named, datesFor !== undefined, travel);
  const complete = route.origin !== undefined && route.destination !== undefined && datesFor !== undefined;
  const sequence = complete
    ? undefined
    : sequenceIn(parts, travel || (datesFor ?? route.destination) !== undefined, datesFor !== undefined);
  if (sequence?.out !== undefined && datesFor === undefined) route = namedRoute(named, true, true);
  if (
    sequence &&
    (route.destination === undefined || (route.origin === undefined && sequence.origin !== undefined))
  ) {
    route = {
      origin: route.origin ?? sequence.origin,
      destination: sequence.destination,
      onward: sequence.onward,
    };
  }

  const { origin, destination } = route;
  const placed = origin !== undefined || destination !== undefined;
  const stated = datesFor?.(origin !== undefined);
  // Reports and archives have dates too, under names such as `from` and `date`.
  const believed =
    placed ||
    travel ||
    named.some(({ meaning }) => meaning.date && /check|depart|arriv|bound|pickup/.test(meaning.stem));
  const dates: TripDates | undefined =
    stated?.out !== undefined
      ? stated
      : sequence?.out !== undefined
        ? sequence
        : (stated ?? (placed || travel ? dateRange(parts) : undefined));
  if (!believed && sequence?.out === undefined) return {};

  const other = (kind: string): Named[] => named.filter(({ meaning }) => meaning.other === kind);
  const nights = Number(other('nights')[0]?.value);
  const cabins = other('cabin').map(({ meaning, value }) => cabinOf(value, meaning.stem));
  return {
    origin,
    destination,
    out: dates?.out,
    back: route.onward || named.some(isOneWay) ? undefined : (dates?.back ?? stated?.back),
    shortestStay: dates?.shortestStay,
    nights: Number.isInteger(nights) && nights >= 1 && nights <= 365 ? nights : undefined,
    passengers: (placed || dates ? namedParty(named, true) : plainParty) ?? sequence?.passengers,
    cabin: cabins.find((cabin) => cabin !== undefined) ?? sequence?.cabin,
  };
}
