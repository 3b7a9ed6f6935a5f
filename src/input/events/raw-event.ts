import type { FieldName } from '../../settings/field-names.js';

/** A record's values under our names, not yet checked. */
export type RawEvent = { [Name in FieldName]?: unknown } & { call?: 'identify' | 'not_a_visit' };

export type Fields = Record<string, unknown>;

export function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
