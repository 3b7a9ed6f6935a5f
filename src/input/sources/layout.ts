import { AIRBYTE_COLUMN } from '../envelopes/wrappers.js';
import type { InputSettings } from '../../settings/groups/input.js';
import { type Fields, isObject, type RawEvent } from '../events/raw-event.js';
import { entryOf, FIELD_NAMES, type FieldName, foldName } from '../../settings/field-names.js';
import { looksLikePlace } from '../trips/places.js';
import { VENDORS } from '../vendors/index.js';
import type { Vendor } from '../vendors/vendor.js';
import { isGrant, statementOf } from '../records/consent.js';
import { nested, RecordView } from '../records/fields.js';
import { MappingCheck } from './mapping-check.js';
import { pathsIn, stepsOf } from '../records/paths.js';
import { mentionsConsent, namesTracking, unreadConsentIn } from '../records/unread-consent.js';

const EXACT_NAMES: ReadonlySet<string> = new Set(FIELD_NAMES.values());
const OWN_PATHS = Object.fromEntries([...EXACT_NAMES].map((name) => [name, [name]]));

/** An object that gets its keys one at a time soon becomes a slow dictionary, so each starts as a copy of this. */
const NO_FIELDS: RawEvent = {
  ...Object.fromEntries([...EXACT_NAMES].map((name) => [name, undefined])),
  call: undefined,
  cookieless: undefined,
  clock: undefined,
  sender: undefined,
  anonymous: undefined,
  unreadConsent: undefined,
};

/** Finds our fields in records of any source. */
export class Layout {
  readonly check: MappingCheck;
  private readonly vendors: Vendor[];
  private readonly detect: boolean;
  private readonly mapping: [string, string | string[]][];
  private readonly mappedCookie: string[];
  private readonly mapsConsent: boolean;
  private readonly consentCategories: readonly string[];
  /** The last key seen at each position. Records of one source repeat their keys, so this saves look-ups. */
  private readonly lastKeys: string[] = [];

  constructor({ source, mapping = {}, consentCategories }: InputSettings) {
    this.consentCategories = consentCategories;
    this.mapsConsent = mapping.consent !== undefined;
    this.detect = source === 'auto';
    this.vendors =
      source === 'auto'
        ? [...new Set(Object.values(VENDORS))]
        : source === 'canonical'
          ? []
          : [VENDORS[source]];
    this.mapping = Object.entries(mapping);
    this.mappedCookie = pathsIn(mapping.cookieId);
    this.check = new MappingCheck(mapping);
  }

  /** Whether a record can be used as it is. */
  isCanonical(record: Fields): boolean {
    if (this.mapping.length > 0 || (!this.detect && this.vendors.length > 0)) return false;
    let at = 0;
    for (const key in record) {
      if (key !== this.lastKeys[at]) {
        if (!EXACT_NAMES.has(key)) return false;
        this.lastKeys[at] = key;
      }
      at++;
    }
    return true;
  }

  /** Whether a table with these columns has cookie ids. */
  isHeader(columns: string[]): boolean {
    const view = new RecordView(Object.fromEntries(columns.map((name) => [name, name])));
    const isVendors = (vendor: Vendor): boolean =>
      hasCookie(vendor, view) && (!this.detect || vendor.owns(view));
    return this.hasCookieKey(view) || view.has(AIRBYTE_COLUMN) || this.vendors.some(isVendors);
  }

  fieldsOf(given: RecordView): RawEvent {
    const vendor = this.vendorOf(given);
    const view = vendor?.decode ? given.of(vendor.decode(given)) : given;
    this.check.add(view);
    const raw = vendor ? vendorsFields(vendor, view) : this.ownFields(view);
    // A record of another source than the one that was named is a mistake, and must not pass for a sound one.
    if (vendor && !this.detect && !vendor.owns(view)) raw.cookieless = false;
    for (const [field, paths] of this.mapping) {
      const value = view.mapped(paths);
      if (!setEntry(raw, field, value) && value !== undefined) raw[field as FieldName] = value;
      if (field === 'timestamp' && value !== undefined) raw.clock = undefined;
      if (field === 'consent') raw.unreadConsent = undefined;
    }
    const unread =
      raw.consent === undefined ? unreadConsentIn(view.record, this.consentCategories) : undefined;
    if (unread) {
      // A mapping of consent has said which field counts.
      const refuses = unread.refuses && !this.mapsConsent && (!vendor || namesTracking(unread));
      raw.unreadConsent = { ...unread, refuses };
    }
    return raw;
  }

  /** The columns of a Hive partition hold for every record in it, whatever its source. */
  addColumns(raw: RawEvent, columns: Record<string, string>): void {
    for (const name in columns) {
      const field = FIELD_NAMES.get(foldName(name));
      if (field === 'consent') {
        this.addConsent(raw, columns[name]);
      } else if (field !== undefined) {
        raw[field] ??= columns[name];
      } else if (mentionsConsent(name) && !this.mapsConsent && !raw.unreadConsent?.refuses) {
        raw.unreadConsent = unreadConsentIn({ [name]: columns[name] }, this.consentCategories);
      }
    }
  }

  /** What is said of consent around a record counts, unless the record itself refuses. */
  addConsent(raw: RawEvent, value: unknown): void {
    const statement = statementOf(value);
    if (statement === undefined) return;
    const own = statementOf(raw.consent);
    if (own === undefined || isGrant(own, this.consentCategories)) raw.consent = statement;
    if (raw.unreadConsent?.path === 'consent') raw.unreadConsent = undefined;
  }

  private ownFields(view: RecordView): RawEvent {
    const raw = fieldsAt(OWN_PATHS, view);
    if (view.get('type') === 'identify') raw.call = 'identify';
    // With no key for a cookie, the record more likely calls it something else than has none.
    if (!this.hasCookieKey(view)) raw.cookieless = false;
    // Beside a mapping, a nested `device` or `origin` of the user's own is no attempt at our field.
    if (this.mapping.length > 0) dropObjects(raw);
    for (const key of view.shape.dotted) setEntry(raw, key, view.record[key]);
    return raw;
  }

  private hasCookieKey(view: RecordView): boolean {
    return (
      view.has('cookieId') ||
      this.mappedCookie.some((path) => view.has(path) || view.has(stepsOf(path)[0] ?? ''))
    );
  }

  private vendorOf(view: RecordView): Vendor | undefined {
    if (!this.detect) return this.vendors[0];
    if (view.has('cookieId')) return undefined;
    // A mapping that names its own cookie describes a source of its own, unless the vendor's cookie is there too.
    return this.vendors.find(
      (vendor) => vendor.owns(view) && (this.mappedCookie.length === 0 || hasCookie(vendor, view)),
    );
  }
}

/** Whether a record has the key that a vendor's cookie is in, or under. */
function hasCookie({ paths }: Vendor, view: RecordView): boolean {
  return pathsIn(paths.cookieId).some((path) => view.has(path) || view.has(stepsOf(path)[0]));
}

function fieldsAt(paths: Vendor['paths'], view: RecordView): RawEvent {
  const raw = { ...NO_FIELDS };
  view.fill(raw, paths);
  return raw;
}

function vendorsFields(vendor: Vendor, view: RecordView): RawEvent {
  const raw = fieldsAt(vendor.paths, view);
  vendor.adjust(raw, view);
  addOwnConsent(raw, view);
  // A custom property may have the name of a trip's end by chance.
  if (!looksLikePlace(raw.origin)) raw.origin = undefined;
  if (!looksLikePlace(raw.destination)) raw.destination = undefined;
  return raw;
}

/**
 * A `consent` beside a vendor's nested fields was put there for us. In a flat row it is a custom property,
 * which may be about a newsletter.
 */
function addOwnConsent(raw: RawEvent, view: RecordView): void {
  raw.consentRule = 'latest';
  const own = statementOf(view.get('consent'));
  if (own === undefined) return;
  if (!Object.values(view.record).some((value) => isObject(value) && !(value instanceof Date))) {
    raw.unreadConsent = { path: 'consent', refuses: false };
  } else if (raw.consent === undefined || own !== true) {
    raw.consent = own;
    raw.consentRule = undefined;
  }
}

function dropObjects(raw: RawEvent): void {
  for (const field of FIELD_NAMES.values()) {
    if (
      field !== 'attributes' &&
      field !== 'identifiers' &&
      field !== 'consent' &&
      isObject(raw[field]) &&
      !(raw[field] instanceof Date)
    ) {
      raw[field] = undefined;
    }
  }
}

/** Returns false if the key names no entry of a map. */
function setEntry(raw: RawEvent, key: string, value: unknown): boolean {
  const entry = key.includes('.') ? entryOf(key) : undefined;
  if (entry === undefined) return false;
  const others = nested(raw[entry.field]);
  raw[entry.field] = { ...(isObject(others) ? others : {}), [entry.name]: value };
  return true;
}
