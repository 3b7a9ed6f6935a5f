// Amplitude, Mixpanel and PostHog. In each, the id that they count people by changes at login, so the cookie is
// the device's id. Their keys are common words, so it takes several to know a record.

import { foldName } from '../../settings/field-names.js';
import { systemName } from '../events/user-agent.js';
import { textOf } from '../records/fields.js';
import { dropServersOwn, senderOf } from './senders.js';
import { inUtc, travelProperties, type Vendor } from './vendor.js';

/** A UUID that was made from a name. Devices draw theirs at random. */
const NAMED_UUID = /^[\da-f]{8}-[\da-f]{4}-[35][\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/i;
const DIGEST = /^(?:[\da-f]{32}|[\da-f]{40}|[\da-f]{64})$/i;

export const amplitude: Vendor = {
  owns: (view) =>
    view.has('event_type') &&
    ['amplitude_id', 'device_id', 'user_id'].some((name) => view.has(name)) &&
    ['amplitude_id', 'event_properties', 'server_upload_time', 'insert_id'].some((name) => view.has(name)),
  paths: {
    cookieId: ['device_id'],
    timestamp: ['event_time', 'time', 'server_upload_time'],
    url: ['Location', 'URL'].flatMap((name) => [
      `event_properties["[Amplitude] Page ${name}"]`,
      `event_properties.page_${name.toLowerCase()}`,
    ]),
    userAgent: ['user_agent'],
    city: ['city'],
    country: ['country'],
    language: ['language'],
    // `event_id` is a counter, which starts again on each device.
    eventId: ['uuid', 'insert_id'],
    userId: ['user_id'],
    ip: ['ip_address', 'ip'],
    conversion: ['revenue', 'event_properties.$revenue'],
    ...travelProperties('event_properties.'),
  },
  adjust(raw, view) {
    raw.timestamp = inUtc(raw.timestamp);
    raw.clock = { received: inUtc(view.get('server_upload_time')) };
    raw.sender = senderOf(view.get('library') ?? view.get('platform'));
    raw.cookieless = raw.userId !== undefined;
    // Amplitude gives an event that comes with no device a hash of its user id for one.
    const device = textOf(raw.cookieId);
    const isHash = NAMED_UUID.test(device) || (raw.sender === 'server' && DIGEST.test(device));
    if (raw.userId !== undefined && (isHash || device === raw.userId)) raw.cookieId = undefined;
    if (view.get('event_type') === '$identify') raw.call = 'identify';
    if (foldName(textOf(view.get('platform'))) !== 'web') {
      raw.os = systemName(textOf(view.get('os_name')));
      raw.device = view.get('device_model');
    } else if (raw.userAgent === undefined) {
      // On the web, it files the browser as the system, and the system as the device.
      raw.browser = view.get('os_name');
      raw.os = systemName(textOf(view.get('device_family')));
    }
    dropServersOwn(raw);
  },
};

/** Under `properties` in a raw export, and columns of their own in a flat one. */
function properties(...names: string[]): string[] {
  return names.flatMap((name) => [`properties.${name}`, name]);
}

export const mixpanel: Vendor = {
  owns: (view) =>
    view.has('distinct_id')
      ? view.has('time') && (view.has('event') || view.has('event_name') || view.has('mp_event_name'))
      : view.has('event') &&
        view.get(['properties.time', 'properties.$identified_id']) !== undefined &&
        view.get(
          ['distinct_id', '$device_id', '$anon_id', '$user_id'].map((name) => `properties.${name}`),
        ) !== undefined,
  paths: {
    cookieId: properties('$device_id', 'mp_device_id'),
    timestamp: properties('time'),
    url: properties('$current_url', 'mp_current_url'),
    browser: properties('$browser', 'mp_browser'),
    os: properties('$os', 'mp_os'),
    device: properties('$model'),
    city: properties('$city', 'mp_city'),
    country: properties('mp_country_code'),
    eventId: properties('$insert_id', 'mp_insert_id'),
    userId: properties('$user_id', 'mp_user_id', '$identified_id'),
    ip: properties('ip'),
    ...travelProperties('properties.'),
  },
  adjust(raw, view) {
    const event = view.get(['event', 'event_name', 'mp_event_name']);
    const anonymous =
      event === '$identify' ? view.get(properties('$anon_id', '$anon_distinct_id')) : undefined;
    const distinctId = textOf(view.get(properties('distinct_id')));
    raw.cookieId ??= textOf(anonymous).replace(/^\$device:/, '') || /^\$device:(.+)/.exec(distinctId)?.[1];
    if (anonymous !== undefined && distinctId !== anonymous && !distinctId.startsWith('$device:'))
      raw.userId ??= distinctId;
    raw.sender = senderOf(view.get(properties('mp_lib')));
    raw.os = systemName(textOf(raw.os));
    raw.cookieless = true;
    if (event === '$identify') raw.call = 'identify';
    if (event === '$create_alias' || event === '$merge') raw.call = 'not_a_visit';
    dropServersOwn(raw, { isPlaceStated: true });
  },
};

const POSTHOG_NO_VISIT =
  /^\$(?:pageleave|feature_flag_called|snapshot|web_vitals|\$heatmap|groupidentify|create_alias|set)$/;

/** The ids of cookieless mode: what the browser sends, and the daily hashes that PostHog puts in its place. */
const COOKIELESS = /^(?:\$posthog_cookieless$|cookielessd?_)/;

export const posthog: Vendor = {
  owns: (view) =>
    ['distinct_id', 'event', 'timestamp'].every((name) => view.has(name)) &&
    (view.has('properties') || view.has('properties.$device_id')),
  paths: {
    cookieId: ['properties.$device_id', 'properties.$anon_distinct_id'],
    timestamp: ['timestamp'],
    url: ['properties.$current_url'],
    userAgent: ['properties.$raw_user_agent'],
    city: ['properties.$geoip_city_name'],
    country: ['properties.$geoip_country_code'],
    language: ['properties.$browser_language'],
    eventId: ['uuid'],
    userId: ['properties.$user_id'],
    ip: ['properties.$ip', 'ip'],
    ...travelProperties('properties.'),
  },
  adjust(raw, view) {
    const event = textOf(view.get('event'));
    const flag = (name: string): string => textOf(view.get(`properties.${name}`)).toLowerCase();
    const distinctId = textOf(view.get('distinct_id'));
    raw.anonymous =
      flag('$cookieless_mode') === 'true' ||
      [distinctId, raw.cookieId].some((id) => COOKIELESS.test(textOf(id)));
    raw.sender = flag('$is_server') === 'true' ? 'server' : senderOf(view.get('properties.$lib'));
    const isIdentified = event === '$identify' || flag('$is_identified') === 'true';
    if (isIdentified && distinctId !== raw.cookieId) raw.userId ??= distinctId;
    // Apps send no `$device_id` with events. Until a login, the distinct id is the device's.
    const isDevice = (flag('$is_identified') || flag('$process_person_profile')) === 'false';
    if (isDevice && raw.sender !== 'server' && !isIdentified) raw.cookieId ??= distinctId;
    if (event === '$identify') raw.call = 'identify';
    if (POSTHOG_NO_VISIT.test(event)) raw.call = 'not_a_visit';
    raw.timestamp = inUtc(raw.timestamp);
    raw.cookieless = true;
    if (raw.userAgent === undefined || raw.sender === 'app') {
      raw.browser = view.get('properties.$browser');
      raw.os = systemName(textOf(view.get(['properties.$os', 'properties.$os_name'])));
      raw.device = view.get('properties.$device_model');
    }
    dropServersOwn(raw);
  },
};
