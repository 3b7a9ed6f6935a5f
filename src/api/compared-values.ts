import { ATTRIBUTE_PREFIX, attributeName } from '../index/signals/attributes.js';
import type { Evidence } from '../scoring/scorer.js';
import { partNames } from '../index/signals/compounds.js';
import type { TextBagName } from '../profiles/bags.js';
import type { Profile } from '../profiles/profile.js';
import { tripOf } from '../profiles/trip.js';

const VALUES_SHOWN = 3;

type Values = (profile: Profile) => string[];

const bag =
  (name: TextBagName): Values =>
  ({ bags }) =>
    [...(bags[name] ?? [])].sort((a, b) => b[1] - a[1]).map(([token]) => token);

const eachTrip =
  (read: (trip: ReturnType<typeof tripOf>) => (string | number | undefined)[]): Values =>
  (profile) =>
    bag('trip')(profile).flatMap((token) => read(tripOf(token)).filter(Boolean).map(String));

/** The views that compare something that a person can read. The others compare hashes or times. */
const READABLE: Record<string, Values> = {
  site: bag('site'),
  os: bag('os'),
  city: bag('city'),
  country: bag('country'),
  language: bag('language'),
  productType: bag('productType'),
  productName: bag('productName'),
  deviceModel: bag('device'),
  origin: eachTrip(({ origin }) => [origin]),
  destination: eachTrip(({ destination }) => [destination]),
  place: eachTrip(({ origin, destination }) => [origin, destination]),
  route: eachTrip(({ origin, destination }) => [origin && destination && `${origin} to ${destination}`]),
  date: eachTrip(({ departureDate, returnDate }) => [departureDate, returnDate]),
  dates: eachTrip(({ departureDate: out, returnDate: back }) => [out && back && `${out} to ${back}`]),
  cabin: eachTrip(({ cabin }) => [cabin]),
  passengers: eachTrip(({ passengers }) => [passengers]),
};

function readerOf(feature: string, features: readonly string[]): Values | undefined {
  const viewOf = (token: string): string => ATTRIBUTE_PREFIX + attributeName(token);
  const attributes = bag('attribute');
  if (feature === 'attributes')
    return (profile) => attributes(profile).filter((token) => !features.includes(viewOf(token)));
  if (feature.startsWith(ATTRIBUTE_PREFIX))
    return (profile) => attributes(profile).filter((token) => viewOf(token) === feature);
  return Object.hasOwn(READABLE, feature) ? READABLE[feature] : undefined;
}

function listed(values: readonly string[]): string {
  const more = values.length - VALUES_SHOWN;
  return values.slice(0, VALUES_SHOWN).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function compare(read: Values | undefined, pair: readonly Profile[]): { shared?: string; apart?: string } {
  const [own, theirs] = pair.map((profile) => [...new Set(read?.(profile))]);
  const shared = own.filter((value) => theirs.includes(value));
  if (shared.length > 0) return { shared: listed(shared) };
  return own.length > 0 && theirs.length > 0 ? { apart: `${listed(own)} versus ${listed(theirs)}` } : {};
}

/** Adds to each sign the values behind it: those that the two cookies share, or else those of each. */
export function withValues(
  evidence: readonly Evidence[],
  pair: readonly Profile[],
): (Evidence & { values?: string })[] {
  if (pair.length < 2) return [...evidence];
  const features = evidence.map(({ feature }) => feature);
  return evidence.map((sign) => {
    const view = sign.feature.replace(/\.kinds$/, '');
    const parts = partNames(view);
    const compared = (parts ?? [view]).map((name) => compare(readerOf(name, features), pair));
    // A compound can differ although some or all of its parts agree, on different searches.
    const apart = compared.flatMap((part) => part.apart ?? []);
    const shared = compared.flatMap((part) => part.shared ?? []);
    const isDifferent = sign.text.startsWith('different ');
    const values = (apart.length > 0 || isDifferent ? apart : shared).join('; ');
    return values === '' ? sign : { ...sign, values };
  });
}
