/** One page view or search, in the form that every source is read into. */
export interface ClickEvent {
  cookieId: string;
  /** Milliseconds since the epoch. */
  timestamp: number;
  url?: string;
  site?: string;
  userAgent?: string;
  browser?: string;
  os?: string;
  /** The device's model, where the user agent names one. */
  device?: string;
  city?: string;
  country?: string;
  language?: string;
  productType?: string;
  productName?: string;
  searchLevel?: number;
  origin?: string;
  destination?: string;
  /** YYYY-MM-DD. */
  departureDate?: string;
  /** YYYY-MM-DD. */
  returnDate?: string;
  passengers?: number;
  cabin?: string;
  /** An attribute may have several values: see `valuesOf`. */
  attributes?: Record<string, string>;
  eventId?: string;
  consent?: boolean;
  /** Set on a refusal that a later grant can undo. Any other refusal is final. */
  consentRule?: 'latest';
  /** An opaque hash of a login: a label and a known link, never a feature. */
  userKey?: string;
  /** Keyed hashes, by type, of what else points to the person, such as `email` or `deviceId`. */
  identifiers?: Record<string, string>;
  /** Keyed hashes of the address and of its network, never the address: see `addressKeys`. */
  ip?: string;
  /** The value of a booking. */
  conversion?: number;
}

/** Joins the values of one attribute, which keeps attributes a map of text in every format. */
export const VALUE_SEPARATOR = '\x1f';

export function valuesOf(attribute: string): string[] {
  return attribute.includes(VALUE_SEPARATOR) ? attribute.split(VALUE_SEPARATOR) : [attribute];
}
