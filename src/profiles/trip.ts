import type { ClickEvent } from '../input/events/event.js';
import { memoise } from '../support/memo.js';

export type Trip = Pick<
  ClickEvent,
  'origin' | 'destination' | 'departureDate' | 'returnDate' | 'passengers' | 'cabin'
>;

export const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;
const SEPARATOR_CODE = 0x1f;
const SEPARATOR = String.fromCharCode(SEPARATOR_CODE);

function part(text: string | undefined): string {
  if (text === undefined) return '';
  return text.includes(SEPARATOR) ? text.replaceAll(SEPARATOR, ' ') : text;
}

/** A whole search as one token, so that compound keys can be derived later without a replay. */
export function tripToken(trip: Trip): string | undefined {
  const { origin, destination, departureDate, returnDate, passengers, cabin } = trip;
  if ((origin ?? destination ?? departureDate ?? returnDate ?? passengers ?? cabin) === undefined) {
    return undefined;
  }
  return [part(origin), part(destination), departureDate, returnDate, passengers, part(cabin)].join(
    SEPARATOR,
  );
}

export function isSameTrip(a: Trip, b: Trip): boolean {
  return (
    a.departureDate === b.departureDate &&
    a.returnDate === b.returnDate &&
    a.destination === b.destination &&
    a.origin === b.origin &&
    a.passengers === b.passengers &&
    a.cabin === b.cabin
  );
}

export function tripOf(token: string): Trip {
  // This takes a third of the time of `split`.
  let at = 0;
  const next = (): string | undefined => {
    const start = at;
    while (at < token.length && token.charCodeAt(at) !== SEPARATOR_CODE) at++;
    return at++ > start ? token.slice(start, at - 1) : undefined;
  };
  const [origin, destination, departureDate, returnDate, party] = [next(), next(), next(), next(), next()];
  return {
    origin,
    destination,
    departureDate,
    returnDate,
    passengers: party === undefined ? undefined : Number(party),
    cabin: next(),
  };
}

/** Days since the epoch of a YYYY-MM-DD date. */
export const dayNumber: (date: string) => number = memoise(4096, (date: string) => Date.parse(date) / DAY_MS);
