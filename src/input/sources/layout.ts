import { LIMITS } from '../events/limits.js';
import type { InputSettings } from '../../settings/groups/input.js';
import { type Fields, isObject, type RawEvent } from '../events/raw-event.js';
import { entryOf, FIELD_NAMES, type FieldName } from '../../settings/field-names.js';
import { nested, RecordView } from './fields.js';
import { type Vendor, VENDORS } from './vendors.js';

const EXACT_NAMES: ReadonlySet<string> = new Set(FIELD_NAMES.values());

export function isTooDeep(value: unknown, depth: number = 0): boolean {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return false;
  return depth >= LIMITS.nesting || Object.values(value).some((inner) => isTooDeep(inner, depth + 1));
}

/** Finds our fields in records of any source. */
export class Layout {
  private readonly vendors: Vendor[];
  private readonly detect: boolean;
  private readonly mapping: [string, string | string[]][];
  private readonly mappedCookie: string[];
  /** The last key seen at each position. Records of one source repeat their keys, so this saves look-ups. */
  private readonly lastKeys: string[] = [];

  constructor({ source, mapping = {} }: Pick<InputSettings, 'source' | 'mapping'>) {
    this.detect = source === 'auto';
    this.vendors =
      source === 'auto' ? Object.values(VENDORS) : source === 'canonical' ? [] : [VENDORS[source]];
    this.mapping = Object.entries(mapping);
    this.mappedCookie = [mapping.cookieId ?? []].flat();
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
    const mapped = this.mappedCookie.flatMap((path) => [path, path.split('.')[0]]);
    const names = ['cookieId', ...mapped, ...this.vendors.flatMap(({ paths }) => paths.cookieId ?? [])];
    return names.some((name) => view.has(name));
  }

  fieldsOf(record: Fields): RawEvent {
    const view = new RecordView(record);
    const raw: RawEvent = {};
    const vendor = this.vendorOf(view);
    if (vendor) {
      for (const [field, paths] of Object.entries(vendor.paths)) raw[field as FieldName] = view.get(paths);
      vendor.adjust(raw, view);
      raw.consent ??= view.get('consent');
    } else {
      for (const field of FIELD_NAMES.values()) raw[field] = view.get(field);
      if (view.get('type') === 'identify') raw.call = 'identify';
      // Beside a mapping, a nested `device` or `origin` of the user's own is no attempt at our field.
      if (this.mapping.length > 0) dropObjects(raw);
      for (const key of Object.keys(record)) {
        setEntry(raw, key, record[key]);
      }
    }
    for (const [field, paths] of this.mapping) {
      const value = view.get(paths);
      if (!setEntry(raw, field, value) && value !== undefined) raw[field as FieldName] = value;
    }
    return raw;
  }

  private vendorOf(view: RecordView): Vendor | undefined {
    if (!this.detect) return this.vendors[0];
    if (view.has('cookieId')) return undefined;
    return this.vendors.find(({ marks, paths }) => {
      // A mapping that names its own cookie describes a source of its own, unless the vendor's cookie is there too.
      const required = this.mappedCookie.length > 0 ? (paths.cookieId ?? []) : marks;
      return required.some((mark) => view.has(mark));
    });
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
