import { hashPair } from '../../support/hash.js';
import { HOUR_MS } from '../../profiles/profile.js';
import { DAY_MS } from '../../profiles/trip.js';
import { type Random, seededRandom } from '../../support/random.js';
import { between, exponential, pick, pickPopular } from './chance.js';
import { chooseDevices, DESKTOPS, type Device } from './devices.js';
import { type Place, PLACES } from './places.js';
import { type Site, SITES } from './sites.js';

/** How often each kind of visitor occurs, as shares of all people. */
export interface Mix {
  /** People with an account. Most of their cookies sign in, sooner or later. */
  loginShare: number;
  /** People who are only ever seen with one cookie. */
  singleCookieShare: number;
  /** People whose first device is also used by somebody else, with another login. */
  sharedDeviceShare: number;
  /** People who search from one of a few offices full of identical machines. */
  officeShare: number;
  /** Price scrapers that pose as browsers. */
  crawlerShare: number;
}

export interface TripPlan {
  from: Place;
  to: Place;
  /** Days since the epoch. */
  departureDay: number;
  /** Zero for one way. */
  nights: number;
  passengers: number;
  cabin: string;
}

export interface Cookie {
  cookieId: string;
  /** Whose it is. For a shared device, its main user. */
  personId: string;
  kind: 'personal' | 'shared' | 'office' | 'crawler' | 'crowd';
  device: Device;
  userAgent: string;
  language: string;
}

/** One sitting at one site. It is small, because all the visits still to come are held in memory. */
export interface Visit {
  time: number;
  seed: number;
  cookie: Cookie;
  site: Site;
  /** Where GeoIP puts the visitor. */
  place: Place;
  trip: TripPlan;
  searches: number;
  /** Whether it is the person's first. */
  isFirst: boolean;
  userKey?: string;
}

interface Habits {
  home: Place;
  favourites: Place[];
  passengers: number;
  cabin: string;
  leadDays: number;
}

const OFFICES = 3;

function hex(value: number): string {
  return (value >>> 0).toString(16).padStart(8, '0');
}

function chooseHabits(random: Random, home: Place): Habits {
  return {
    home,
    favourites: [pickPopular(random, PLACES), pick(random, PLACES)],
    passengers: pickPopular(random, [1, 2, 2, 3, 4]),
    cabin: random() < 0.1 ? 'business' : 'economy',
    leadDays: 7 + exponential(random, 45),
  };
}

function planTrip(random: Random, habits: Habits, today: number): TripPlan {
  const from = random() < 0.85 ? habits.home : pickPopular(random, PLACES);
  let to = random() < 0.45 ? pick(random, habits.favourites) : pickPopular(random, PLACES);
  while (to === from) to = pick(random, PLACES);
  let departureDay = today + 3 + Math.floor(habits.leadDays * (0.5 + random()));
  // Many leave on a Friday, so strangers' dates coincide.
  if (random() < 0.4) departureDay += (8 - (departureDay % 7)) % 7;
  const nights = pick(random, [0, 2, 2, 3, 4, 7, 7, 7, 10, 14]);
  const passengers = random() < 0.8 ? habits.passengers : between(random, 1, 4);
  return { from, to, departureDay, nights, passengers, cabin: habits.cabin };
}

export interface Arrival {
  /** Unique to the person. All their choices follow from it. */
  seed: number;
  time: number;
  /** The day, since the epoch, from which their trips are planned. */
  today: number;
}

/** Every visit that one person will ever make, none of them before their arrival. */
export function planVisits({ seed, time: arrival, today }: Arrival, mix: Mix): Visit[] {
  const random = seededRandom(seed);
  const personId = `person-${hex(seed)}`;
  const crawler = random() < mix.crawlerShare;
  const shared = !crawler && random() < mix.sharedDeviceShare;
  const office = !crawler && !shared && random() < mix.officeShare;
  const account = shared || (!crawler && random() < mix.loginShare) ? hex(hashPair(seed, -1)) : undefined;
  const home = office ? PLACES[between(random, 0, OFFICES - 1)] : pickPopular(random, PLACES);
  const habits = chooseHabits(random, home);
  const language = random() < 0.85 ? home.language : 'en-US';
  const devices = office || crawler ? [DESKTOPS[2]] : chooseDevices(random);
  const sites = [pickPopular(random, SITES), pick(random, SITES)];
  const usualHour = office ? between(random, 9, 16) : between(random, 7, 22);
  const cookies =
    crawler || random() < mix.singleCookieShare ? 1 : Math.min(9, 2 + Math.floor(exponential(random, 1.4)));

  const visits: Visit[] = [];
  const firstDay = Math.ceil(arrival / DAY_MS);
  let elapsed = 0;
  let trip = planTrip(random, habits, today);
  for (let index = 0; index < cookies; index++) {
    const device = pickPopular(random, devices);
    const updates = Math.floor((today + elapsed + (office ? 0 : seed & 31)) / 45) % 8;
    const kind = crawler ? 'crawler' : shared && index === 0 ? 'shared' : office ? 'office' : 'personal';
    const cookieId = hex(hashPair(seed, index)) + hex(hashPair(~seed, index));
    const cookie: Cookie = {
      cookieId,
      personId,
      kind,
      device,
      userAgent: device.userAgent(updates),
      language,
    };
    const sittings = crawler ? 6 : (kind === 'shared' ? 2 : 1) + Math.floor(exponential(random, 1));
    const signsInAt = kind === 'shared' ? 0 : random() < 0.85 ? between(random, 0, sittings - 1) : Infinity;

    for (let sitting = 0; sitting < sittings; sitting++) {
      const day = today + Math.floor(elapsed);
      if (trip.departureDay <= day || random() < 0.15) trip = planTrip(random, habits, day);
      const guest = kind === 'shared' && sitting % 2 === 1;
      const hour = Math.max(0, usualHour + (random() + random() - 1) * 4);
      visits.push({
        time: Math.floor((firstDay + Math.floor(elapsed)) * DAY_MS + hour * HOUR_MS),
        seed: hashPair(seed, 100 + visits.length),
        cookie,
        site: random() < 0.8 ? pickPopular(random, sites) : pick(random, SITES),
        // A phone on a mobile network often surfaces in some larger city.
        place: random() < (device.mobile ? 0.25 : 0.07) ? pickPopular(random, PLACES) : home,
        trip: guest ? planTrip(random, chooseHabits(random, home), day) : trip,
        searches: crawler ? 60 : 1 + Math.floor(exponential(random, 0.9)),
        isFirst: visits.length === 0,
        userKey: account && sitting >= signsInAt ? `${guest ? 'guest' : 'user'}-${account}` : undefined,
      });
      elapsed += exponential(random, 1.5);
    }
    elapsed += exponential(random, 4);
  }
  return visits;
}
