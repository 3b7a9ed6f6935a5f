// Amplitude, Mixpanel and PostHog. In each, the id that they count people by changes at login, so the cookie is
// the device's id. Their keys are common words, so it takes several to know a record.

import { foldName } from '../../settings/field-names.js';
import { systemName } from '../events/user-agent.js';
import { inUtc, textOf, travelProperties, type Vendor } from './vendor.js';

export const amplitude: Vendor = {
  owns: (view) =>
    view.has('event_type') &&
    (view.has('amplitude_id') || view.has('device_id')) &&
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
    raw.cookieless = raw.userId !== undefined;
    if (view.get('event_type') === '$identify') raw.call = 'identify';
    if (foldName(textOf(view.get('platform'))) !== 'web') {
      raw.os = systemName(textOf(view.get('os_name')));
      raw.device = view.get('device_model');
    } else if (raw.userAgent === undefined) {
      // On the web, it files the browser as the system, and the system as the device.
      raw.browser = view.get('os_name');
      raw.os = systemName(textOf(view.get('device_family')));
    }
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
        view.get('properties.time') !== undefined &&
        view.get(['properties.distinct_id', 'properties.$device_id']) !== undefined,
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
    raw.cookieId ??= /^\$device:(.+)/.exec(textOf(view.get(properties('distinct_id'))))?.[1];
    raw.os = systemName(textOf(raw.os));
    raw.cookieless = true;
    const event = view.get(['event', 'event_name']);
    if (event === '$identify') raw.call = 'identify';
    if (event === '$create_alias' || event === '$merge') raw.call = 'not_a_visit';
  },
};

const POSTHOG_NO_VISIT =
  /^\$(?:pageleave|feature_flag_called|snapshot|web_vitals|\$heatmap|groupidentify|create_alias|set)$/;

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
    const distinctId = view.get('distinct_id');
    const isIdentified = event === '$identify' || textOf(view.get('properties.$is_identified')) === 'true';
    if (isIdentified && distinctId !== raw.cookieId) raw.userId ??= distinctId;
    if (event === '$identify') raw.call = 'identify';
    if (POSTHOG_NO_VISIT.test(event)) raw.call = 'not_a_visit';
    raw.timestamp = inUtc(raw.timestamp);
    raw.cookieless = true;
    if (raw.userAgent !== undefined) return;
    raw.browser = view.get('properties.$browser');
    raw.os = systemName(textOf(view.get(['properties.$os', 'properties.$os_name'])));
    raw.device = view.get('properties.$device_model');
  },
};
