import { memoise } from '../support/memo.js';

const FIELDS = [
  'cookieId',
  'timestamp',
  'url',
  'site',
  'userAgent',
  'browser',
  'os',
  'device',
  'city',
  'country',
  'language',
  'productType',
  'productName',
  'searchLevel',
  'origin',
  'destination',
  'departureDate',
  'returnDate',
  'passengers',
  'cabin',
  'attributes',
  'eventId',
  'consent',
  'userKey',
  /** A login as the source knows it, still to be hashed. */
  'userId',
  'identifiers',
  'ip',
  'conversion',
  'consentRule',
] as const;

export type FieldName = (typeof FIELDS)[number];

/** A key such as `attributes.tier` or `identifiers.email` names one entry of a field that is a map. */
export function entryOf(key: string): { field: 'attributes' | 'identifiers'; name: string } | undefined {
  const found = /^\s*(?:(attributes)|identifiers)\.(.+)/is.exec(key);
  return found ? { field: found[1] ? 'attributes' : 'identifiers', name: found[2].trim() } : undefined;
}

/** `Cookie ID`, `cookie_id` and `cookieId` are one name. */
export const foldName: (name: string) => string = memoise(10_000, (name: string) =>
  name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, ''),
);

/** Our names, by their folded forms. */
export const FIELD_NAMES: ReadonlyMap<string, FieldName> = new Map(
  FIELDS.map((name) => [name.toLowerCase(), name]),
);
