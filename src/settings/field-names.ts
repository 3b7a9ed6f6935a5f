import { memoise } from '../memo.js';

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
] as const;

export type FieldName = (typeof FIELDS)[number];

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
