/** A view is one way to see a cookie: a weighted set of keys. */
export interface View {
  name: string;
  /** What two cookies that share a key have in common, to follow "same". */
  label: string;
  /** Its keys are too common to find candidates by, and are only compared. */
  common?: true;
  /** A cookie mostly has one value of it, so whether two cookies' main values agree helps to rank candidates. */
  steady?: true;
  /** It tells when a cookie was alive, so it goes when time gaps are switched off. */
  timed?: true;
}

export const BUILT_IN_VIEWS = [
  { name: 'url', label: 'words in URLs' },
  { name: 'site', label: 'site', steady: true },
  { name: 'place', label: 'place' },
  { name: 'origin', label: 'origin', steady: true },
  { name: 'destination', label: 'destination' },
  { name: 'route', label: 'route' },
  { name: 'routeDate', label: 'route and date' },
  { name: 'date', label: 'travel date' },
  { name: 'dates', label: 'departure and return dates' },
  { name: 'destinationFortnight', label: 'destination and fortnight' },
  { name: 'originFortnight', label: 'origin and fortnight' },
  { name: 'stay', label: 'length of stay', common: true },
  { name: 'passengers', label: 'number of passengers', common: true, steady: true },
  { name: 'cabin', label: 'cabin', common: true, steady: true },
  { name: 'userAgent', label: 'browser build' },
  { name: 'device', label: 'device', steady: true },
  { name: 'os', label: 'operating system', common: true },
  { name: 'city', label: 'city', steady: true },
  { name: 'country', label: 'country', common: true, steady: true },
  { name: 'language', label: 'language', common: true, steady: true },
  { name: 'productType', label: 'kind of product', common: true },
  { name: 'productName', label: 'product' },
  { name: 'citySite', label: 'city and site' },
  { name: 'cityDevice', label: 'city and device' },
  { name: 'cityDestination', label: 'city and destination' },
  { name: 'originDevice', label: 'origin and device' },
  { name: 'originSite', label: 'origin and site' },
  { name: 'placeSite', label: 'place and site' },
  { name: 'destinationStay', label: 'destination and length of stay' },
  { name: 'party', label: 'passengers and cabin', common: true },
  { name: 'cityParty', label: 'city, passengers and cabin' },
  { name: 'originSiteParty', label: 'origin, site, passengers and cabin' },
  { name: 'hourOfDay', label: 'time of day', common: true },
  { name: 'hourOfWeek', label: 'time of week', common: true },
  { name: 'cityMonth', label: 'city in the same weeks', timed: true },
  { name: 'attributes', label: 'attribute' },
] as const satisfies readonly View[];

export type BuiltInViewName = (typeof BUILT_IN_VIEWS)[number]['name'];

const ATTRIBUTE_PREFIX = 'attribute:';

/** An attribute that has a view of its own. The others share the view `attributes`. */
export function attributeViewName(attribute: string): string {
  return ATTRIBUTE_PREFIX + attribute;
}

export function viewNamed(name: string): View | undefined {
  if (name.startsWith(ATTRIBUTE_PREFIX))
    return { name, label: name.slice(ATTRIBUTE_PREFIX.length), steady: true };
  return BUILT_IN_VIEWS.find((view) => view.name === name);
}

export function viewsNamed(names: readonly string[]): View[] {
  return names.flatMap((name) => viewNamed(name) ?? []);
}
