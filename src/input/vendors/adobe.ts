import { textOf } from '../records/fields.js';
import { readId } from '../records/ids.js';
import type { Vendor } from './vendor.js';

/** `post_page_url` is cut here. */
const POST_URL_BYTES = 255;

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
    // The halves are whole numbers, which pandas writes as 11.0. One that a spreadsheet has rounded is refused.
    const halves = ['post_visid_high', 'post_visid_low'].map((name) => textOf(view.get(name)).trim());
    raw.cookieId &&=
      halves.find((half) => typeof readId(half) !== 'string') ?? textOf(raw.cookieId).replace(/\.0\b/g, '');
    if (Number(raw.timestamp) === 0) raw.timestamp = view.get('hit_time_gmt');
    const [processed, whole] = [textOf(raw.url), view.get('page_url')];
    // Where the two differ in more than length, a processing rule has changed the URL on purpose.
    const isCut =
      Buffer.byteLength(processed) >= POST_URL_BYTES - 3 && textOf(whole).length > processed.length;
    if (isCut && textOf(whole).startsWith(processed.slice(0, -3))) raw.url = whole;
    // Such an id is made of an address and a user agent, which strangers share.
    if (Number(view.get(['post_visid_type', 'visid_type'])) === 1) {
      raw.cookieId = undefined;
      raw.cookieless = true;
    }
    const isBackground = Number(view.get(['post_customer_perspective', 'customer_perspective'])) === 1;
    // Adobe's own reports leave out excluded hits, and these four sources are uploads rather than visits.
    if (
      isBackground ||
      Number(view.get('exclude_hit')) > 0 ||
      [5, 7, 8, 9].includes(Number(view.get('hit_source')))
    )
      raw.call = 'not_a_visit';
  },
};
