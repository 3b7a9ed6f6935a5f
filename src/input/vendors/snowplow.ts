import { foldName } from '../../settings/field-names.js';
import { Choices, type Fields, isObject } from '../events/raw-event.js';
import { systemName } from '../events/user-agent.js';
import { child, nested, type RecordView, textOf, textsOf } from '../records/fields.js';
import { dropServersOwn, senderOf } from './senders.js';
import { inUtc, type Vendor } from './vendor.js';

const OWN = 'com.snowplowanalytics.snowplow';

/** One of Snowplow's own entities: in a column of its own in JSON and warehouses, or inside the TSV's JSON. */
function entity(view: RecordView, column: 'contexts' | 'unstruct_event', name: string): unknown {
  const prefix = `${column}_${OWN}_${name}_`;
  const shredded = nested(view.withPrefix(prefix).find(([version]) => /^\d+$/.test(version))?.[1]);
  if (shredded != null) return Array.isArray(shredded) ? shredded[0] : shredded;
  const given = view.get(column);
  if (given === undefined || (typeof given === 'string' && !given.includes(name))) return undefined;
  const all = [child(given, 'data')].flat();
  return child(
    all.find((one) => isObject(one) && textOf(one.schema).startsWith(`iglu:${OWN}/${name}/`)),
    'data',
  );
}

/** A `gdpr` context only names a legal basis, so it says nothing. */
function consentOf(view: RecordView): boolean | Choices | undefined {
  const name = view.get('event_name');
  const is = (event: string): boolean => name === event || entity(view, 'unstruct_event', event) != null;
  if (is('consent_withdrawn')) return false;
  if (is('consent_granted')) return true;
  const preferences = entity(view, 'unstruct_event', 'consent_preferences');
  switch (foldName(textOf(child(preferences, 'eventType')))) {
    case 'allowall':
      return true;
    case 'allowselected':
    case 'implicitconsent':
      return new Choices(textsOf(nested(child(preferences, 'consentScopes'))));
    case '':
      return undefined;
    // Also `pending` and `expired`, under which no grant stands.
    default:
      return false;
  }
}

export const snowplow: Vendor = {
  owns: (view) => ['domain_userid', 'network_userid', 'collector_tstamp'].some((name) => view.has(name)),
  paths: {
    // Never `network_userid`: the collector makes a fresh one for each server's event, and keeps it for anonymous ones.
    cookieId: ['domain_userid'],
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
    const event = view.get('event');
    if (event === 'page_ping') raw.call = 'not_a_visit';
    else if (event !== 'page_view') raw.consent = consentOf(view);
    raw.timestamp = inUtc(raw.timestamp);
    raw.clock = { received: inUtc(view.get('collector_tstamp')) };
    raw.cookieless = true;
    const platform = view.get('platform');
    const tracker = textOf(view.get('v_tracker'));
    // A server's tracker may name another platform, as Python's does unless it is told.
    raw.sender =
      platform === 'srv' ? 'server' : (senderOf(tracker) ?? (platform === 'mob' ? 'app' : undefined));
    if (raw.cookieId === undefined) {
      const installation = child(entity(view, 'contexts', 'client_session'), 'userId');
      // The pixel and AMP trackers never have the cookie.
      const isScript = platform === 'web' && raw.sender === undefined && !/^(?:no-js|amp)/.test(tracker);
      raw.anonymous = isScript || /^[0-]+$/.test(textOf(installation));
      raw.cookieId = installation;
      const device = entity(view, 'contexts', 'mobile_context');
      raw.os = systemName(textOf(child(device, 'osType')));
      raw.device = child(device, 'deviceModel');
    }
    dropServersOwn(raw);
  },
};

export const SNOWPLOW_FIELD_COUNT = 131;

/** The places, from 0, of the columns of an enriched TSV line that we use. */
export const SNOWPLOW_COLUMNS = {
  platform: 1,
  collector_tstamp: 3,
  dvce_created_tstamp: 4,
  event: 5,
  event_id: 6,
  v_tracker: 9,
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
