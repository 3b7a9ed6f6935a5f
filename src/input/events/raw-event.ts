import type { FieldName } from '../../settings/field-names.js';

/** What a visitor chose in a consent banner. */
export class Choices {
  readonly allowed: string[];
  /** Absent where the source lists only what is allowed. */
  readonly denied: string[] | undefined;

  constructor(allowed: string[], denied?: string[]) {
    this.allowed = allowed;
    this.denied = denied;
  }
}

/** A record's values under our names, not yet checked. */
export type RawEvent = { [Name in FieldName]?: unknown } & {
  call?: 'identify' | 'not_a_visit';
  /** Whether the source has sound records with no cookie, and this may be one. */
  cookieless?: boolean;
  /** The server's time, and, if `timestamp` is by the device's clock, that clock's time at sending. */
  clock?: { received: unknown; sent?: unknown };
  /** Whether the record has a `consent` of its own that is not read. */
  ignoredConsent?: boolean;
};

export type Fields = Record<string, unknown>;

export function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
