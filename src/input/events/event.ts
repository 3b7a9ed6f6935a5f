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
  attributes?: Record<string, string>;
  eventId?: string;
  consent?: boolean;
  /** An opaque hash of a login: a label and a known link, never a feature. */
  userKey?: string;
}
