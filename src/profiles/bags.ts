import { hashStart, hashText } from '../support/hash.js';
import type { Counted } from '../support/key-counts.js';
import { addressKeys } from '../input/events/address.js';
import type { ClickEvent } from '../input/events/event.js';
import { conversionOf, conversionTokens } from './conversions.js';
import { identifierTokens } from './identifiers.js';
import { DAY_MS } from './trip.js';

/**
 * `cap` is the most tokens that the bag keeps. With `recency` those are the newest, and otherwise a sample by hash,
 * which two cookies draw alike. With `tokens`, the row alone fills the bag, from each event.
 */
export type BagRow = { cap: number; recency?(token: string | number): number } & (
  | { of: 'text'; tokens?(this: void, event: ClickEvent): readonly string[] | undefined }
  | { of: 'smallNumber' | 'hash'; tokens?(this: void, event: ClickEvent): number | undefined }
);

/**
 * A day in the high half and a short hash of a token in the low half. With these, two cookies can be seen to do
 * one thing on one day, and a profile can be cut in two at a pause.
 */
export function sighting(token: string, day: number): number {
  return sightingOfHash(hashText(token), day);
}

export function sightingOfHash(hash: number, day: number): number {
  return (day << 16) | (hash & 0xffff);
}

/** An hour's token and a sighting's both grow with time. */
const itself = (token: number): number => token;

/** Without its query, which mostly differs from one visit to the next. */
function pageSeen({ url, timestamp }: ClickEvent): number | undefined {
  if (url === undefined) return undefined;
  const query = url.indexOf('?');
  return sightingOfHash(hashStart(url, query < 0 ? url.length : query), Math.floor(timestamp / DAY_MS));
}

function addressPart(part: 'address' | 'network'): (event: ClickEvent) => number | undefined {
  return ({ ip }) => (ip === undefined ? undefined : hashText(addressKeys(ip)[part]));
}

/** All the bags of a profile. A bag is stored by its place here, so a new one goes at the end. */
export const BAGS = {
  site: { of: 'text', cap: 512 },
  /** See `tripToken`. It keeps the newest by `tripTime`. */
  trip: { of: 'text', cap: 128 },
  userAgent: { of: 'text', cap: 8 },
  browser: { of: 'text', cap: 8 },
  os: { of: 'text', cap: 8 },
  device: { of: 'text', cap: 8 },
  city: { of: 'text', cap: 32 },
  country: { of: 'text', cap: 16 },
  language: { of: 'text', cap: 8 },
  productType: { of: 'text', cap: 16 },
  productName: { of: 'text', cap: 64 },
  /** `name=value`, with any `=` in the name escaped. */
  attribute: { of: 'text', cap: 256 },
  /** A request by login must find a device that many people have used. */
  login: { of: 'text', cap: 256 },
  /** Hours since the epoch in which the cookie was active. */
  hour: { of: 'smallNumber', cap: 256, recency: itself },
  searchLevel: { of: 'smallNumber', cap: 16 },
  /** Days from a search to its departure. */
  leadDays: { of: 'smallNumber', cap: 64 },
  /** The words in URLs. */
  url: { of: 'hash', cap: 768 },
  /** Sightings of sites, searches, cities and attributes. */
  sighting: { of: 'hash', cap: 256, recency: itself },
  /** Sightings of pages. */
  page: { of: 'hash', cap: 128, recency: itself, tokens: pageSeen },
  /** See `identifierTokens`. */
  identifier: { of: 'text', cap: 16, tokens: identifierTokens },
  /** Keyed hashes of IP addresses, and of their networks. */
  address: { of: 'hash', cap: 32, tokens: addressPart('address') },
  network: { of: 'hash', cap: 32, tokens: addressPart('network') },
  /** By the hash of a trip's token, when it was last searched. It holds times, where the others hold counts. */
  tripTime: { of: 'hash', cap: 128 },
  /** See `conversionTokens`. */
  conversion: {
    of: 'text',
    cap: 128,
    recency: (token: string) => conversionOf(token).at,
    tokens: conversionTokens,
  },
} as const satisfies Record<string, BagRow>;

export type BagName = keyof typeof BAGS;
export type TextBagName = {
  [Name in BagName]: (typeof BAGS)[Name]['of'] extends 'text' ? Name : never;
}[BagName];

/** Raw counts by token. An absent bag is an empty one. */
export type Bags = { [Name in BagName]?: Map<Name extends TextBagName ? string : number, number> };
/** The same, for code that treats all bags alike. */
export type AnyBags = { [Name in BagName]?: Map<string | number, number> };

export type CountedBags = {
  readonly [Name in BagName]?: Counted<Name extends TextBagName ? string : number>;
};

export const BAG_NAMES = Object.keys(BAGS) as BagName[];
export const TEXT_BAGS = BAG_NAMES.filter((name): name is TextBagName => BAGS[name].of === 'text');
