import { wordsOf } from '../events/personal-names.js';
import { cabinOf } from './cabin.js';
import { findDates, namedDates, type TripDates } from './date-texts.js';
import { meaningOf, type Named } from './names.js';
import type { UrlParts } from './parameters.js';
import { listedParty, namedParty, partyInPath, roomParty } from './party.js';
import { namedRoute, type Route } from './places.js';
import { codedTrip, scatteredTrip, type Sequence } from './sequences.js';
import { sluggedTrip, splitRoute, type PathClues } from './slugs.js';
import { ONE_WAY, OTHER_SUBJECT, TRAVEL_DATE, TRAVEL_HOST, TRAVEL_WORD } from './vocabulary.js';
import { wordedTrip } from './worded.js';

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
    if (meaning && !meaning.prefixed && !/^(?:route|gateway)$/.test(meaning.place ?? ''))
      named.push({ meaning, value: segments[at + 1] });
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

function sequenceIn({ segments, parameters }: UrlParts, clues: PathClues): Sequence | undefined {
  const travel = clues.travel || clues.dated;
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
  const slugged = sluggedTrip(segments, clues);
  if (slugged?.destination !== undefined) return slugged;
  // A value under a name that we know has had its turn.
  const unknown = values.filter(({ name }) => meaningOf(name) === null).map(({ value }) => value);
  return scatteredTrip([...segments, ...unknown].join('/')) ?? slugged;
}

/** Two dates in one value under a name that we don't know, as in `stay=20250301-20250308`. */
function dateRange({ parameters }: UrlParts): TripDates | undefined {
  for (const { value } of parameters) {
    const [out, back] = value.length >= 17 ? findDates(value) : [];
    if (back && back.start - out.end <= 4 && out.text.length >= 8) return { out: out.text, back: back.text };
  }
  return undefined;
}

/** On a page that names a route, a date under any name is its departure. */
function anyDate({ parameters }: UrlParts): TripDates | undefined {
  for (const { name, value } of parameters) {
    const [date] = findDates(value);
    const isPlain = date?.start === 0 && /\D/.test(date.text) && /\d{4}/.test(date.text);
    if (
      isPlain &&
      !wordsOf(name).some((word) => OTHER_SUBJECT.test(word) || /^(?:ts|timestamp|now|today)$/.test(word))
    )
      return { out: date.text };
  }
  return undefined;
}

/** Forms leave a return date in a one-way search. */
function isOneWay(named: Named[], { segments }: UrlParts): boolean {
  const saysSo = ({ meaning: { other }, value }: Named): boolean =>
    (other === 'tripType' && ONE_WAY.test(value)) ||
    (other === 'oneWay' && /^(?:true|1|yes|y|on)$/i.test(value)) ||
    (other === 'roundTrip' && /^(?:false|0|no|n|off)$/i.test(value));
  return named.some(saysSo) || segments.some((segment) => /(?<![a-z])one[-_]?way(?![a-z])/i.test(segment));
}

function partyOf(named: Named[], { parameters }: UrlParts): number | undefined {
  const countsAdults = named.some(({ meaning }) => meaning.party === 'adult');
  return (
    (countsAdults ? undefined : listedParty(parameters)) ?? namedParty(named, true) ?? roomParty(parameters)
  );
}

/** Both ends by name in one parameter, as in `route=Lyon-Paris`. */
function joinedRoute(named: Named[]): Route | undefined {
  return named
    .map(({ meaning, value }) => (meaning.place === 'route' ? splitRoute(value) : undefined))
    .find(Boolean);
}

/** Reads a trip by rules that hold for no site in particular. Named values are preferred to their order. */
export function generalTrip(parts: UrlParts): UrlTrip {
  const named = namedParameters(parts);
  if (named.length === 0 && !mayHoldSequence(parts)) return {};
  const datesFor = namedDates(named);
  const plainParty = namedParty(named, false);
  const dated = datesFor !== undefined;
  // Reports and archives have dates too, under names such as `from` and `date`.
  const hasDate = (stems: RegExp): boolean =>
    named.some(({ meaning }) => (meaning.date ?? meaning.datePart) && stems.test(meaning.stem));
  const travel =
    plainParty !== undefined ||
    parts.segments.some((segment) => TRAVEL_WORD.test(segment)) ||
    (dated &&
      (hasDate(TRAVEL_DATE) || TRAVEL_HOST.test(parts.host) || namedParty(named, true) !== undefined)) ||
    (named.some(({ meaning }) => /^(?:ss|where)$/.test(meaning.stem)) && TRAVEL_HOST.test(parts.host));

  let route = namedRoute(named, dated, travel);
  if (dated && (route.destination === undefined || route.byId)) route = joinedRoute(named) ?? route;
  const complete = route.origin !== undefined && route.destination !== undefined && dated;
  const sequence = complete
    ? undefined
    : sequenceIn(parts, {
        travel: travel || route.destination !== undefined,
        dated: dated || (travel && dateRange(parts) !== undefined),
        stay: hasDate(/check|chk|stay/),
      });
  if (sequence?.out !== undefined && datesFor === undefined) route = namedRoute(named, true, true);
  if (
    sequence &&
    (sequence.destination ?? sequence.origin) !== undefined &&
    (route.destination === undefined || (route.origin === undefined && sequence.origin !== undefined))
  ) {
    route = {
      origin: route.origin ?? sequence.origin,
      destination: sequence.destination ?? route.destination,
      onward: sequence.onward,
    };
  }

  const { origin, destination } = route;
  const placed = origin !== undefined || destination !== undefined;
  const stated = datesFor?.(origin !== undefined);
  const believed = placed || travel;
  const dates: TripDates | undefined =
    stated?.out !== undefined
      ? stated
      : sequence?.out !== undefined
        ? sequence
        : (stated ??
          (placed || travel ? dateRange(parts) : undefined) ??
          (origin && destination ? anyDate(parts) : undefined));
  if (!believed && sequence?.out === undefined) return {};

  const other = (kind: string): Named[] => named.filter(({ meaning }) => meaning.other === kind);
  const nights = Number(other('nights')[0]?.value);
  const cabins = other('cabin').map(({ meaning, value }) => cabinOf(value, meaning.stem));
  return {
    origin,
    destination,
    out: dates?.out,
    back: route.onward || isOneWay(named, parts) ? undefined : (dates?.back ?? stated?.back),
    shortestStay: dates?.shortestStay,
    nights: Number.isInteger(nights) && nights >= 1 && nights <= 365 ? nights : undefined,
    passengers:
      (placed || dates ? partyOf(named, parts) : plainParty) ??
      sequence?.passengers ??
      (origin && dates ? partyInPath(parts.segments) : undefined),
    cabin: cabins.find((cabin) => cabin !== undefined) ?? sequence?.cabin,
  };
}
