import type { FieldName } from '../../settings/field-names.js';

/** What a visitor chose in a consent banner. */
export class Choices {
  readonly allowed: string[];
  readonly denied: string[];

  constructor(allowed: string[], denied: string[] = []) {
    this.allowed = allowed;
    this.denied = denied;
  }
}

/** A field that speaks of consent, and is not read as `consent`. */
export interface UnreadConsent {
  path: string;
  /** Whether it is plainly about tracking, and does not allow it. */
  refuses: boolean;
}

/** A record's values under our names, not yet checked. */
export type RawEvent = { [Name in FieldName]?: unknown } & {
  call?: 'identify' | 'not_a_visit';
  /** Whether the record is sound without a cookie. If this is absent, it is so when it has a login. */
  cookieless?: boolean;
  /** The server's time, and, if `timestamp` is by the device's clock, that clock's time at sending. */
  clock?: { received: unknown; sent?: unknown };
  /** Absent for a browser, and where the source does not say. */
  sender?: 'server' | 'app';
  /** Whether it was sent in a mode for visitors who gave no consent. Any id in it is not theirs to keep. */
  anonymous?: boolean;
  unreadConsent?: UnreadConsent;
};

export type Fields = Record<string, unknown>;

export function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
