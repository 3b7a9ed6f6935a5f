import type { FieldName } from '../../settings/field-names.js';
import type { Fields, RawEvent } from '../events/raw-event.js';
import type { RecordView } from '../records/fields.js';

/** Where a vendor keeps our fields. */
export interface Vendor {
  /** Whether a record, or a table's header, is this vendor's. */
  owns(view: RecordView): boolean;
  paths: { [Name in FieldName]?: string[] };
  /** Undoes an encoding that the vendor puts on every field. */
  decode?(view: RecordView): Fields;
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
