import { hashPair, hashText } from '../../support/hash.js';
import { tokensIn, KeyCounts } from '../../support/key-counts.js';
import type { ProfileCounts } from '../../profiles/profile.js';
import { dayNumber, tripOf } from '../../profiles/trip.js';
import { memoise } from '../../support/memo.js';
import { cityOf } from './places.js';
import type { Keys, KeySource, MainKey, SearchedTrip, View } from './view.js';
import { viewNamed } from './views.js';

const MAIN_KEYS = 4;

const NO_PLACE = { written: 0, city: 0 };
const placeKeys = memoise(20_000, (place: string) => ({
  written: hashText(place.toUpperCase()),
  city: hashText(cityOf(place)),
}));
const cabinKey = memoise(1000, (cabin: string) => hashText(cabin.toLowerCase()));

function searchOf(token: string, count: number, byCity: boolean): SearchedTrip {
  const trip = tripOf(token);
  const from = trip.origin === undefined ? NO_PLACE : placeKeys(trip.origin);
  const to = trip.destination === undefined ? NO_PLACE : placeKeys(trip.destination);
  const origin = byCity ? from.city : from.written;
  const destination = byCity ? to.city : to.written;
  const day = trip.departureDate === undefined ? undefined : dayNumber(trip.departureDate) | 0;
  const back =
    day === undefined || trip.returnDate === undefined ? undefined : dayNumber(trip.returnDate) | 0;
  return {
    origin,
    destination,
    written: [from.written, to.written],
    route: hashPair(Math.min(origin, destination), Math.max(origin, destination)),
    cabin: trip.cabin === undefined ? 0 : cabinKey(trip.cabin),
    passengers: trip.passengers,
    day,
    back,
    stay: day === undefined || back === undefined ? -1 : back - day,
    count,
  };
}

interface Derived {
  derive: Keys;
  keys: KeyCounts;
  main: MainKey[] | undefined;
  /** The profile that they are of. */
  load: number;
}

/** The keys of one profile at a time. Each view's keys are derived once, when first asked for. */
export class ProfileKeys implements KeySource {
  bags: KeySource['bags'] = {};
  searches: SearchedTrip[] = [];
  hours: number[] = [];
  private loads: number = 0;
  private readonly derived = new Map<string, Derived>();
  private readonly names: ReadonlySet<string>;

  constructor(views: readonly View[]) {
    this.names = new Set(views.map(({ name }) => name));
  }

  load({ bags }: ProfileCounts): void {
    this.bags = bags;
    this.searches = [];
    this.hours = tokensIn(bags.hour);
    // Once a view keeps places as they were written, the others can take each for its city.
    const byCity = this.uses('exactPlace');
    bags.trip?.forEach((count, token) => this.searches.push(searchOf(token, count, byCity)));
    this.loads++;
  }

  uses(name: string): boolean {
    return this.names.has(name);
  }

  mainKeys(name: string): readonly MainKey[] {
    const derived = this.derivedOf(name);
    const view = this.fill(derived);
    return (derived.main ??= view
      .mostFrequent(MAIN_KEYS)
      .map((at) => ({ key: view.keys[at], count: view.counts[at] })));
  }

  /** Valid until the next `load`. */
  keysOf(name: string): KeyCounts {
    return this.fill(this.derivedOf(name));
  }

  private derivedOf(name: string): Derived {
    let derived = this.derived.get(name);
    if (derived === undefined) {
      const view = viewNamed(name);
      if (view === undefined) throw new RangeError(`no signal is named ${name}`);
      this.derived.set(
        name,
        (derived = { derive: view.keys, keys: new KeyCounts(), main: undefined, load: 0 }),
      );
    }
    return derived;
  }

  private fill(derived: Derived): KeyCounts {
    if (derived.load !== this.loads) {
      derived.load = this.loads;
      derived.main = undefined;
      derived.keys.clear();
      derived.derive(this, derived.keys);
    }
    return derived.keys;
  }
}
