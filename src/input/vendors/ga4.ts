import { createHash } from 'node:crypto';
import { textOf } from '../records/fields.js';
import { travelProperties, type Vendor } from './vendor.js';

export const ga4: Vendor = {
  owns: (view) =>
    // BigQuery's JSON leaves out a key whose value is null, as the id is without consent.
    view.has('user_pseudo_id') ||
    (view.has('event_timestamp') &&
      ['event_params', 'privacy_info', 'privacy_info.analytics_storage', 'event_bundle_sequence_id'].some(
        (name) => view.has(name),
      )),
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
    ...travelProperties('event_params.'),
  },
  adjust(raw, view) {
    const storage = view.get('privacy_info.analytics_storage');
    // "Unset" is a site that does not use consent mode.
    raw.consent = /^unset$/i.test(textOf(storage)) ? undefined : storage;
    if (textOf(view.get('privacy_info.uses_transient_token')) === 'Yes') raw.consent = false;
    raw.cookieless = true;
    // GA4 gives no id, and an event is in both an intraday table and a daily one. Events of one batch share a time.
    const trip = [raw.url, raw.origin, raw.destination, raw.departureDate, raw.returnDate, raw.conversion];
    const marks = [raw.timestamp, view.get('event_name'), view.get('batch_event_index'), ...trip];
    raw.eventId = createHash('sha256').update(marks.map(textOf).join('\0')).digest('hex').slice(0, 16);
    if (raw.url === undefined) raw.site = view.get('device.web_info.hostname');
    // For a desktop, GA4 gives the browser's name as the model.
    if (raw.device === raw.browser) raw.device = undefined;
  },
};
