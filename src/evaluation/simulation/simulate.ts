import type { ClickEvent } from '../../input/events/event.js';
import { hashPair } from '../../support/hash.js';
import { addEvents, capProfile, emptyProfile, HOUR_MS, type Profile } from '../../profiles/profile.js';
import { DAY_MS } from '../../profiles/trip.js';
import { browse } from './browse.js';
import { addCommerce } from './commerce.js';
import { planCrowd } from './crowds.js';
import { type Cookie, type Mix, planVisits, type Visit } from './people.js';

export interface SimulationOptions extends Mix {
  seed: number;
  /** A person has about two cookies, and a cookie about six events. */
  people: number;
  /** People arrive evenly over this many days. The last of them keep coming back for some weeks more. */
  days: number;
  /** Milliseconds since the epoch. */
  start: number;
  /** A crowd of so many strangers who look alike comes with every thousand people. */
  crowdSize: number;
  /** Keeps people arriving at the same rate for ever. */
  endless: boolean;
  /** The time from which a newcomer plans trips, for a caller that puts its own times on the events. */
  now?: () => number;
}

export const SIMULATION_DEFAULTS: SimulationOptions = {
  seed: 1,
  people: 1000,
  days: 90,
  start: Date.UTC(2025, 0, 6),
  endless: false,
  crowdSize: 80,
  loginShare: 0.15,
  singleCookieShare: 0.45,
  sharedDeviceShare: 0.01,
  officeShare: 0.04,
  crawlerShare: 0.002,
};

const PEOPLE_PER_CROWD = 1000;

/** As on a real site, except that more log in where that would leave too few to train on. */
function loginShareAmong(people: number = SIMULATION_DEFAULTS.people): number {
  return Math.min(0.5, Math.max(SIMULATION_DEFAULTS.loginShare, 200 / people));
}

export interface SimulatedEvent {
  event: ClickEvent;
  /** The truth about the event's cookie. */
  cookie: Cookie;
  /** The marketing channel of its visit, which matching never reads. */
  channel: string;
}

/** A synthetic clickstream in time order. It holds only the visits that are planned and not yet made. */
export function* simulateStream(options: Partial<SimulationOptions> = {}): Generator<SimulatedEvent> {
  const settings = { ...SIMULATION_DEFAULTS, ...options };
  settings.loginShare = options.loginShare ?? loginShareAmong(options.people);
  const { seed, start, days, now } = settings;
  const people = settings.endless ? Infinity : settings.people;
  const spacingMs = (days * DAY_MS) / settings.people;
  const visitsByHour = new Map<number, Visit[]>();
  let due: SimulatedEvent[] = [];
  let arrived = 0;

  for (
    let hour = Math.floor(start / HOUR_MS);
    arrived < people || visitsByHour.size + due.length > 0;
    hour++
  ) {
    const end = (hour + 1) * HOUR_MS;
    for (; arrived < people && start + arrived * spacingMs < end; arrived++) {
      const time = start + arrived * spacingMs;
      const today = Math.ceil((now?.() ?? time) / DAY_MS);
      const arrival = { seed: hashPair(seed, arrived), time, today };
      const visits = planVisits(arrival, settings);
      if ((arrived + 1) % PEOPLE_PER_CROWD === 0)
        visits.push(...planCrowd(arrival, Math.floor(arrived / PEOPLE_PER_CROWD), settings.crowdSize));
      for (const visit of visits) {
        const slot = Math.floor(visit.time / HOUR_MS);
        if (!visitsByHour.get(slot)?.push(visit)) visitsByHour.set(slot, [visit]);
      }
    }
    for (const visit of visitsByHour.get(hour) ?? []) {
      const events = browse(visit);
      const channel = addCommerce(visit, events);
      for (const event of events) due.push({ event, cookie: visit.cookie, channel });
    }
    visitsByHour.delete(hour);
    due.sort((a, b) => a.event.timestamp - b.event.timestamp);
    yield* due.filter(({ event }) => event.timestamp < end);
    due = due.filter(({ event }) => event.timestamp >= end);
  }
}

export interface Simulation {
  /** In time order. Those of a signed-in visit carry `userKey`. */
  events: ClickEvent[];
  /** The person behind each cookie, in order of first sight. For scoring only. */
  truth: Map<string, string>;
  /** The login of each cookie that showed one; the first, for a shared device. */
  labels: Map<string, string>;
  kinds: Map<string, Cookie['kind']>;
}

/** The whole of a simulation, in memory. The same options always give the same result. */
export function simulate(options: Partial<Omit<SimulationOptions, 'endless'>> = {}): Simulation {
  const simulation: Simulation = { events: [], truth: new Map(), labels: new Map(), kinds: new Map() };
  for (const { event, cookie } of simulateStream(options)) {
    simulation.events.push(event);
    simulation.truth.set(cookie.cookieId, cookie.personId);
    simulation.kinds.set(cookie.cookieId, cookie.kind);
    if (event.userKey !== undefined && !simulation.labels.has(cookie.cookieId)) {
      simulation.labels.set(cookie.cookieId, event.userKey);
    }
  }
  return simulation;
}

/** One capped profile for each cookie, in order of first sight. */
export function profilesOf(events: Iterable<ClickEvent>): Profile[] {
  const profiles = new Map<string, Profile>();
  for (const event of events) {
    const profile = profiles.get(event.cookieId) ?? emptyProfile(event.cookieId);
    profiles.set(event.cookieId, profile);
    addEvents(profile, [event]);
  }
  for (const profile of profiles.values()) capProfile(profile);
  return [...profiles.values()];
}
