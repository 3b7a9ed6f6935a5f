import type { FieldName } from '../../settings/field-names.js';
import type { RawEvent } from '../events/raw-event.js';
import type { RecordView } from '../sources/fields.js';

/** Where a vendor keeps our fields. */
export interface Vendor {
  /** Whether a record, or a table's header, is this vendor's. */
  owns(view: RecordView): boolean;
  paths: { [Name in FieldName]?: string[] };
  /** Does what paths can't. */
  adjust(raw: RawEvent, view: RecordView): void;
}

const TRAVEL_FIELDS = [
  'productType',
  'productName',
  'searchLevel',
  'origin',
  'destination',
  'departureDate',
  'returnDate',
  'passengers',
  'cabin',
];

/** Custom properties that bear the names of our travel fields are read as such. A parent ends in its dot. */
export function travelProperties(...parents: string[]): Vendor['paths'] {
  const spellings = (field: string): string[] => [
    ...new Set([field.replace(/[A-Z]/, '_$&').toLowerCase(), field]),
  ];
  return Object.fromEntries(
    TRAVEL_FIELDS.map((field) => [
      field,
      parents.flatMap((parent) => spellings(field).map((name) => parent + name)),
    ]),
  );
}

/** For vendors whose times are UTC, though they do not say so. */
export function inUtc(time: unknown): unknown {
  return typeof time === 'string' && /^[^ T]+[ T][\d:.]+$/.test(time) ? `${time}Z` : time;
}

export function textOf(value: unknown): string {
  return ['string', 'number', 'bigint', 'boolean'].includes(typeof value) ? `${value as string}` : '';
}

/** The texts in a list, or in one that was saved with commas between them. */
export function textsOf(value: unknown): string[] {
  return (Array.isArray(value) ? value.map(textOf) : textOf(value).split(',')).filter((text) => text !== '');
}
