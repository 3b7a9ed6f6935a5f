import { percentDecode } from '../events/url.js';
import { textOf } from '../records/fields.js';
import type { Vendor } from './vendor.js';

/** Cookies that commonly hold a visitor's id. Any other is named in a mapping. */
export const VISITOR_COOKIES = ['vid', 'visitor_id', 'visitorId', 'ajs_anonymous_id', '_ga'];

const ASSET = /\.(?:png|jpe?g|gif|webp|avif|svg|ico|css|m?js|map|woff2?|ttf|otf|mp4|webm)$/i;

/** A log in the W3C's extended format, as CloudFront and IIS write it. */
export const accessLog: Vendor = {
  owns: (view) => view.has('cs(Cookie)') && view.has('cs-uri-stem'),
  paths: {
    cookieId: VISITOR_COOKIES.map((name) => `cs(Cookie).${name}`),
    timestamp: ['{date}T{time}Z', 'timestamp'],
    userAgent: ['cs(User-Agent)'],
    country: ['c-country'],
    eventId: ['x-edge-request-id'],
    ip: ['c-ip'],
  },
  decode({ record }) {
    // CloudFront encodes the percent signs of every field once more. IIS, which alone logs `s-ip`, does not.
    if ('s-ip' in record) return record;
    const once = (value: unknown): unknown =>
      typeof value === 'string' ? value.replace(/%25(?=[\dA-F]{2})/gi, '%') : value;
    return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, once(value)]));
  },
  adjust(raw, view) {
    const field = (...names: string[]): string => textOf(view.get(names)).replace(/^-$/, '');
    const [host, query] = [field('x-host-header', 'cs-host'), field('cs-uri-query')];
    const path = field('cs-uri-stem').replace(/(?:%[89A-F][\dA-F])+/gi, (escapes) => {
      const letters = percentDecode(escapes);
      return letters.includes('\ufffd') ? escapes : letters;
    });
    raw.url = `${host && `${field('cs-protocol') || 'https'}://${host}`}${path}${query && `?${query}`}`;
    if (ASSET.test(path) || /^(?:image|font|video)\/|css|javascript/.test(field('sc-content-type')))
      raw.call = 'not_a_visit';
    raw.cookieless = true;
  },
};
