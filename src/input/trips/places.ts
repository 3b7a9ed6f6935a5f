import { memoise } from '../../support/memo.js';
import { findDates } from './date-texts.js';
import type { Named, PlaceRole } from './names.js';
import { isNoPlace, isPageWords } from './vocabulary.js';

export interface Route {
  origin?: string;
  destination?: string;
  /** Whether a later leg ends somewhere other than the origin, so that its date is no return. */
  onward?: boolean;
  /** Whether the places are a site's own ids, which names elsewhere in the URL would better. */
  byId?: boolean;
}

/** A code says more than a name, and a name more than a site's own id. A token is an id that could be anything. */
export interface Place {
  text: string;
  kind: 'code' | 'name' | 'id' | 'token';
}

/** A code alone, in brackets after a name, or with its kind attached: `lhr`, `London (LHR-Heathrow)`, `LON.CITY`. */
const CODE =
  /^([A-Za-z]{3})$|\(([A-Z]{3})(?:\)| ?-)|^([A-Z]{3})(?:[.:_-](?:AIRPORT|CITY|sky)\b|(?:,[A-Z]{3})+$| - )|^(?:[Aa]irport|[Cc]ity|[ac]):?([A-Z]{3})$|^([A-Z]{4})$|\p{Ll}[-_]([A-Z]{3})$|\p{Lo},([A-Z]{3})$/u;

function readPlace(value: string): Place | undefined {
  if (isNoPlace(value)) return undefined;
  const code = CODE.exec(value)?.findLast((group) => group !== undefined);
  if (code !== undefined) return { text: code.toUpperCase(), kind: 'code' };
  if (/^-?\d{3,9}$|^[\da-f]{8}-[\da-f-]{27}$|^urn:[\w:-]+$/i.test(value)) return { text: value, kind: 'id' };
  const isName =
    /^['’]?\p{L}[\p{L}\p{M}\d ,.'’()&/–-]+$/u.test(value) &&
    !/^\w\w$|^[^ ]*\d{4}|^[a-z]+\d[a-z\d]*$|\.[a-z]{2,4}$|^\S*[a-z]\/[a-z]/.test(value);
  if (isName) return { text: value, kind: 'name' };
  const isToken =
    /^[1-9]\d*$|^(?=.*[a-z])[a-z\d][\w:.-]{2,63}$/i.test(value) && findDates(value).length === 0;
  return isToken && !/\.[a-z]{2,4}$/.test(value) ? { text: value, kind: 'token' } : undefined;
}

const knownPlace = memoise(20_000, (value: string) => readPlace(value) ?? null);

export function placeOf(value: string): Place | undefined {
  return value.length <= 120 ? (knownPlace(value) ?? undefined) : undefined;
}

/** Whether a value that may mean anything, such as a vendor's custom property, is a place's code, name or id. */
export function looksLikePlace(value: unknown): boolean {
  if (typeof value !== 'string') return typeof value === 'number';
  const place = placeOf(value.trim());
  return place !== undefined && !isPageWords(value) && (place.kind !== 'token' || /^[^_]*\d$/.test(value));
}

let currencies: Set<string> | undefined;

export function isCurrency(code: string): boolean {
  return (currencies ??= new Set(Intl.supportedValuesOf('currency'))).has(code);
}

/** Currency converters also go `from` one code `to` another. */
export function isRoute(origin: string, destination: string): boolean {
  return !(isCurrency(origin) && isCurrency(destination));
}

const KIND_RANK = { code: 0, name: 1, id: 2, token: 2 };

type Candidate = Place & { named: Named };

function rankOf({ kind, named }: Candidate): number {
  return (named.meaning.index + 1) * 0.001 + KIND_RANK[kind] + (named.meaning.prefixed ? 0.5 : 0);
}

function isId({ kind }: Place): boolean {
  return kind === 'id' || kind === 'token';
}

/** A number under `from` or `start` may be a page or an hour, so such an id counts only beside its like. */
function isDoubtful(place: Candidate | undefined): boolean {
  if (place === undefined || !isId(place)) return false;
  const { date, stem } = place.named.meaning;
  return (
    (place.kind === 'token' && !/(?:id|code|city)$/.test(stem)) ||
    (date !== undefined && /^\d{1,4}$/.test(place.text))
  );
}

function isUpperCode(place: Candidate | undefined): boolean {
  return place?.kind === 'code' && place.named.value.includes(place.text);
}

/** `from=newsletter` and `to=cart` are common, so a name alone under these needs more to go on. */
function isVague(place: Candidate | undefined): boolean {
  return (
    place !== undefined &&
    !isUpperCode(place) &&
    /^(?:from|to|origin|org|des|dept|dest|destination)$/.test(place.named.meaning.stem)
  );
}

/** Short names such as `s` and `t` mean many things, so tokens under them are not believed. */
function areAlike(first: Candidate, second: Candidate): boolean {
  if (!isId(first) || !isId(second)) return first.kind === second.kind;
  return [first, second].every(({ kind, named }) => kind === 'id' || named.meaning.stem.length > 2);
}

/** The places that parameters name. `dated` is whether the URL has a travel date, `travel` whether it is about travel at all. */
export function namedRoute(parameters: Named[], dated: boolean, travel: boolean): Route {
  const found: Partial<Record<PlaceRole, Candidate[]>> = {};
  for (const named of parameters) {
    const role = named.meaning.place;
    const place = role && placeOf(named.value);
    if (!place || (isId(place) && !dated) || (!isUpperCode({ ...place, named }) && isPageWords(named.value)))
      continue;
    if (named.meaning.date && findDates(named.value).length > 0) continue;
    (found[role] ??= []).push({ text: place.text, kind: place.kind, named });
  }
  const best = (role: PlaceRole): Candidate | undefined =>
    found[role]?.reduce((a, b) => (rankOf(b) < rankOf(a) ? b : a));

  let origin = best('origin');
  let destination = best('destination');
  const [first, second] = [origin ?? best('shortOrigin'), destination ?? best('shortDestination')];
  if (first && second && areAlike(first, second) && (dated || (isUpperCode(first) && isUpperCode(second)))) {
    [origin, destination] = [first, second];
  }
  const stops = (found.stop ?? []).filter(
    ({ named }) => named.meaning.stem === best('stop')?.named.meaning.stem,
  );
  if (!origin && !destination && stops.length > 1 && dated && travel)
    [origin, destination] = [stops[0], stops.at(-1)];
  if (!(origin && destination && isId(origin) && isId(destination))) {
    if (isDoubtful(origin)) origin = undefined;
    if (isDoubtful(destination)) destination = undefined;
  }
  if (origin && destination) {
    if (!dated && !isRoute(origin.text, destination.text)) return {};
    if (!dated && !travel && isVague(origin) && /^(?:from|to)$/.test(destination.named.meaning.stem))
      return {};
    if (
      isVague(origin) &&
      origin.kind === 'name' &&
      destination.kind !== 'name' &&
      /^[a-z]/.test(origin.text)
    )
      origin = undefined;
  } else {
    if (isVague(origin) && !(dated && /^\p{Lu}/u.test(origin?.text ?? ''))) origin = undefined;
    if (isVague(destination) && !dated && !travel && !/^\p{Lu}/u.test(destination?.text ?? ''))
      destination = undefined;
  }

  const pickUp = best('pickUp');
  // Without a date, a box called `search` may be that of the help pages.
  const typed = found.searchBox?.find(({ named }) => travel && !named.meaning.stem.startsWith('search'));
  const box = dated ? (best('searchBox') ?? best('somewhere')) : typed;
  if (!origin && !destination && best('dropOff')) [origin, destination] = [pickUp ?? box, best('dropOff')];
  // A car that comes back to where it was picked up is hired at the trip's destination.
  const stay = pickUp ?? box;
  if (
    stay &&
    !isDoubtful(stay) &&
    (!destination || (!origin && KIND_RANK[stay.kind] < KIND_RANK[destination.kind]))
  )
    destination = stay;
  if (dated && (destination || found.gateway?.[0].named.meaning.isItem))
    origin ??= found.gateway?.find(isUpperCode);

  const legs = (found.destination ?? found.shortDestination ?? []).filter(
    ({ named }) => named.meaning.stem === destination?.named.meaning.stem,
  );
  const last = legs.at(-1);
  const onward = origin && last && last.text !== destination?.text && last.text !== origin.text;
  return {
    origin: origin?.text,
    destination: destination?.text,
    onward,
    byId: destination && isId(destination),
  };
}
