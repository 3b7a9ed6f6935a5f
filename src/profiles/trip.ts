import type { ClickEvent } from '../input/events/event.js';
import { memoise } from '../support/memo.js';

export type Trip = Pick<
  ClickEvent,
  'origin' | 'destination' | 'departureDate' | 'returnDate' | 'passengers' | 'cabin'
>;

export const DAY_MS = 86_400_000;
const SEPARATOR = '\u001f';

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
  const [origin, destination, departureDate, returnDate, passengers, cabin] = token.split(SEPARATOR);
  return {
    origin: origin || undefined,
    destination: destination || undefined,
    departureDate: departureDate || undefined,
    returnDate: returnDate || undefined,
    passengers: passengers ? Number(passengers) : undefined,
    cabin: cabin || undefined,
  };
}

/** Days since the epoch of a YYYY-MM-DD date. */
export const dayNumber: (date: string) => number = memoise(4096, (date: string) => Date.parse(date) / DAY_MS);
