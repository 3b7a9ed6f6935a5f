import { hashPair, hashText } from '../../support/hash.js';
import type { Profile } from '../../profiles/profile.js';
import { dayNumber, tripOf } from '../../profiles/trip.js';
import { KeyCounts } from '../key-counts.js';
import { cityOf } from './places.js';
import type { Keys, KeySource, MainKey, SearchedTrip, View } from './view.js';
import { viewNamed } from './views.js';

const MAIN_KEYS = 4;

function asWritten(place: string | undefined): number {
  return place === undefined ? 0 : hashText(place.toUpperCase());
}

function asCity(place: string | undefined): number {
  return place === undefined ? 0 : hashText(cityOf(place));
}

function searchOf(token: string, count: number, placeKey: typeof asCity): SearchedTrip {
  const trip = tripOf(token);
  const origin = placeKey(trip.origin);
  const destination = placeKey(trip.destination);
  const day = trip.departureDate === undefined ? undefined : dayNumber(trip.departureDate) | 0;
  const back =
    day === undefined || trip.returnDate === undefined ? undefined : dayNumber(trip.returnDate) | 0;
  return {
    origin,
    destination,
    written: [asWritten(trip.origin), asWritten(trip.destination)],
    route: hashPair(Math.min(origin, destination), Math.max(origin, destination)),
    cabin: trip.cabin === undefined ? 0 : hashText(trip.cabin.toLowerCase()),
    passengers: trip.passengers,
    day,
    back,
    stay: day === undefined || back === undefined ? -1 : back - day,
    count,
  };
}

/** The keys of one profile at a time. Each view's keys are derived once, when first asked for. */
export class ProfileKeys implements KeySource {
  bags: KeySource['bags'] = {};
  searches: SearchedTrip[] = [];
  private loads: number = 0;
  private readonly derived = new Map<string, { derive: Keys; keys: KeyCounts; load: number }>();
  private readonly main = new Map<string, MainKey[]>();
  private readonly names: ReadonlySet<string>;

  constructor(views: readonly View[]) {
    this.names = new Set(views.map(({ name }) => name));
  }

  load({ bags }: Profile): void {
    this.bags = bags;
    this.searches = [];
    // Once a view keeps places as they were written, the others can take each for its city.
    const placeKey = this.uses('exactPlace') ? asCity : asWritten;
    bags.trip?.forEach((count, token) => this.searches.push(searchOf(token, count, placeKey)));
    this.main.clear();
    this.loads++;
  }

  uses(name: string): boolean {
    return this.names.has(name);
  }

  mainKeys(name: string): readonly MainKey[] {
    let main = this.main.get(name);
    if (main === undefined) {
      const view = this.keysOf(name);
      main = view.mostFrequent(MAIN_KEYS).map((at) => ({ key: view.keys[at], count: view.counts[at] }));
      this.main.set(name, main);
    }
    return main;
  }

  /** Valid until the next `load`. */
  keysOf(name: string): KeyCounts {
    let derived = this.derived.get(name);
    if (derived === undefined) {
      const view = viewNamed(name);
      if (view === undefined) throw new RangeError(`no signal is named ${name}`);
      this.derived.set(name, (derived = { derive: view.keys, keys: new KeyCounts(), load: 0 }));
    }
    if (derived.load !== this.loads) {
      derived.load = this.loads;
      derived.keys.clear();
      derived.derive(this, derived.keys);
    }
    return derived.keys;
  }
}
