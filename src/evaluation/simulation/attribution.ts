// What a way of telling people apart makes of where bookings began, beside the simulator's truth.
import { JOURNEY_DAYS } from '../../batch/summary/journeys.js';
import { DAY_MS } from '../../profiles/trip.js';
import { append } from '../../support/append.js';
import type { SimulatedEvent } from './simulate.js';

/** The person whom a cookie is taken for. Undefined leaves it by itself. */
export type Identity = (cookieId: string) => string | undefined;

export interface Attribution {
  bookings: number;
  /** Bookings whose first touch is given the true channel. */
  rightChannel: number;
  /** Bookings seen to begin on another cookie, and those of them that truly did. */
  beganElsewhere: number;
  rightlyElsewhere: number;
}

/** The event with which each booking began. The events are in time order. */
export function firstTouches(
  events: readonly SimulatedEvent[],
  identity: Identity,
): Map<SimulatedEvent, SimulatedEvent> {
  const byPerson = new Map<string, SimulatedEvent[]>();
  const touches = new Map<SimulatedEvent, SimulatedEvent>();
  for (const one of events) {
    const { cookieId, timestamp, conversion } = one.event;
    const person = identity(cookieId) ?? cookieId;
    append(byPerson, person, one);
    if (conversion === undefined) continue;
    const from = timestamp - JOURNEY_DAYS * DAY_MS;
    touches.set(one, byPerson.get(person)?.find(({ event }) => event.timestamp >= from) ?? one);
  }
  return touches;
}

/** As a team stitches in SQL: a cookie that has shown exactly one login is that login's. */
export function loginsAlone(events: readonly SimulatedEvent[]): Identity {
  const logins = new Map<string, string | undefined>();
  for (const { cookieId, userKey } of events.map(({ event }) => event)) {
    if (userKey === undefined) continue;
    logins.set(cookieId, logins.has(cookieId) && logins.get(cookieId) !== userKey ? undefined : userKey);
  }
  return (cookieId) => logins.get(cookieId);
}

export function attributionOf(
  events: readonly SimulatedEvent[],
  identity: Identity,
  truth: Identity,
): Attribution {
  const real = firstTouches(events, truth);
  const seen = [...firstTouches(events, identity)];
  const isElsewhere = (booking: SimulatedEvent, first: SimulatedEvent = booking): boolean =>
    first.event.cookieId !== booking.event.cookieId;
  const elsewhere = seen.filter(([booking, first]) => isElsewhere(booking, first));
  return {
    bookings: seen.length,
    rightChannel: seen.filter(([booking, first]) => first.channel === real.get(booking)?.channel).length,
    beganElsewhere: elsewhere.length,
    rightlyElsewhere: elsewhere.filter(([booking]) => isElsewhere(booking, real.get(booking))).length,
  };
}
