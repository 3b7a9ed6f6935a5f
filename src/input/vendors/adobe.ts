import { textOf, type Vendor } from './vendor.js';

/** An Adobe Analytics data feed. */
export const adobe: Vendor = {
  owns: (view) => view.has('post_visid_high') && view.has('post_visid_low'),
  paths: {
    // Either half alone is shared by many visitors.
    cookieId: ['{post_visid_high}-{post_visid_low}'],
    timestamp: ['post_cust_hit_time_gmt', 'hit_time_gmt'],
    url: ['post_page_url', 'page_url'],
    userAgent: ['user_agent'],
    city: ['geo_city'],
    country: ['geo_country'],
    eventId: ['{hitid_high}-{hitid_low}'],
    ip: ['ip', 'ipv6'],
  },
  adjust(raw, view) {
    if (textOf(raw.timestamp) === '0') raw.timestamp = view.get('hit_time_gmt');
    // Adobe's own reports leave out excluded hits, and these four sources are uploads rather than visits.
    if (Number(view.get('exclude_hit')) > 0 || /^[5789]$/.test(textOf(view.get('hit_source'))))
      raw.call = 'not_a_visit';
  },
};
