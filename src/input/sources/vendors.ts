import type { Fields, RawEvent } from '../events/raw-event.js';
import type { FieldName } from '../../settings/field-names.js';
import type { RecordView } from './fields.js';

/** Where a vendor keeps our fields. */
export interface Vendor {
  /** A record that has one of these keys is this vendor's. */
  marks: string[];
  paths: { [Name in FieldName]?: string[] };
  /** Does what paths can't. */
  adjust(raw: RawEvent, view: RecordView): void;
}

/** Custom properties that bear the names of our travel fields are read as such. */
function travelProperties(parent: string): Vendor['paths'] {
  const fields = [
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
  const spellings = (field: string): Set<string> =>
    new Set([field.replace(/[A-Z]/, '_$&').toLowerCase(), field]);
  return Object.fromEntries(
    fields.map((field) => [field, [...spellings(field)].map((name) => `${parent}.${name}`)]),
  );
}

const snowplow: Vendor = {
  marks: ['domain_userid', 'network_userid', 'collector_tstamp'],
  paths: {
    // The network id is the collector's own cookie, which browsers that block it renew at every event.
    cookieId: ['domain_userid', 'network_userid'],
    timestamp: ['derived_tstamp', 'collector_tstamp', 'dvce_created_tstamp'],
    url: ['page_url'],
    userAgent: ['useragent'],
    city: ['geo_city'],
    country: ['geo_country'],
    language: ['br_lang'],
    eventId: ['event_id'],
    userId: ['user_id'],
    ip: ['user_ipaddress'],
    conversion: ['tr_total'],
  },
  adjust(raw, view) {
    if (view.get('event') === 'page_ping') raw.call = 'not_a_visit';
    // Snowplow's times are UTC, though its TSV does not say so.
    if (typeof raw.timestamp === 'string' && /^[^ T]+[ T][\d:.]+$/.test(raw.timestamp)) raw.timestamp += 'Z';
  },
};

const segment: Vendor = {
  marks: ['anonymousId', 'messageId'],
  paths: {
    cookieId: ['anonymousId'],
    timestamp: ['timestamp', 'originalTimestamp', 'sentAt', 'receivedAt'],
    url: ['context.page.url', 'properties.url', 'url'],
    userAgent: ['context.userAgent'],
    city: ['context.location.city'],
    country: ['context.location.country'],
    language: ['context.locale'],
    eventId: ['messageId', 'id'],
    userId: ['userId'],
    ip: ['context.ip', 'request_ip'],
    conversion: ['properties.revenue'],
    ...travelProperties('properties'),
  },
  adjust(raw, view) {
    const type = view.get('type');
    if (type === 'identify') raw.call = 'identify';
    if (type === 'group' || type === 'alias') raw.call = 'not_a_visit';
    // On a page call the properties win, as they do in Segment: the context can lag in a single-page app.
    if (type === 'page') raw.url = view.get('properties.url') ?? raw.url;
    if (raw.userAgent === undefined) {
      raw.os = view.get('context.os.name');
      raw.device = view.get('context.device.model');
    }
  },
};

const ga4: Vendor = {
  marks: ['user_pseudo_id'],
  paths: {
    cookieId: ['user_pseudo_id'],
    timestamp: ['event_timestamp'],
    url: ['event_params.page_location', 'page_location'],
    browser: ['device.web_info.browser', 'device.browser'],
    os: ['device.operating_system'],
    device: ['device.mobile_model_name'],
    city: ['geo.city'],
    country: ['geo.country'],
    language: ['device.language'],
    userId: ['user_id'],
    conversion: ['ecommerce.purchase_revenue'],
    ...travelProperties('event_params'),
  },
  adjust(raw, view) {
    if (view.get('privacy_info.analytics_storage') === 'No') raw.consent = false;
    if (raw.url === undefined) raw.site = view.get('device.web_info.hostname');
    // For a desktop, GA4 gives the browser's name as the model.
    if (raw.device === raw.browser) raw.device = undefined;
  },
};

export const VENDORS = { snowplow, ga4, segment, rudderstack: segment };

export const SNOWPLOW_FIELD_COUNT = 131;

/** The places, from 0, of the columns of an enriched TSV line that we use. */
export const SNOWPLOW_COLUMNS = {
  collector_tstamp: 3,
  dvce_created_tstamp: 4,
  event: 5,
  event_id: 6,
  user_id: 12,
  user_ipaddress: 13,
  domain_userid: 15,
  network_userid: 17,
  geo_country: 18,
  geo_city: 20,
  page_url: 29,
  useragent: 77,
  br_lang: 83,
  contexts: 52,
  unstruct_event: 58,
  tr_total: 61,
  derived_contexts: 122,
  derived_tstamp: 124,
} as const;

/** Whether a line starts as Snowplow's enriched TSV does: an app, a platform, and then two times. */
export function isSnowplowLine(line: string): boolean {
  return /^[^\t]*\t[^\t]*\t[^\t]{0,40}\t"?\d[^\t]{6,20}\d:\d\d[^\t]*\t/.test(line);
}

export function snowplowRecord(cells: string[]): Fields {
  // Snowplow quotes nothing, but a tool that saved the file again may have.
  const unquote = (cell: string): string =>
    /^".*"$/s.test(cell) ? cell.slice(1, -1).replaceAll('""', '"') : cell;
  return Object.fromEntries(Object.entries(SNOWPLOW_COLUMNS).map(([name, at]) => [name, unquote(cells[at])]));
}
