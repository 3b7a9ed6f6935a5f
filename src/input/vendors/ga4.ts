import { readConsent } from '../sources/consent.js';
import { travelProperties, type Vendor } from './vendor.js';

export const ga4: Vendor = {
  owns: (view) => view.has('user_pseudo_id'),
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
    // The third answer is "Unset".
    const consent = readConsent(view.get('privacy_info.analytics_storage'));
    if (consent !== 'invalid') raw.consent = consent;
    if (raw.url === undefined) raw.site = view.get('device.web_info.hostname');
    // For a desktop, GA4 gives the browser's name as the model.
    if (raw.device === raw.browser) raw.device = undefined;
  },
};
