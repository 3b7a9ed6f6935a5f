import { accessLog } from './access-log.js';
import { adobe } from './adobe.js';
import { ga4 } from './ga4.js';
import { amplitude, mixpanel, posthog } from './product-analytics.js';
import { segment } from './segment.js';
import { snowplow } from './snowplow.js';

/** By the value of `--source`, in the order in which they are tried. */
export const VENDORS = {
  snowplow,
  ga4,
  segment,
  rudderstack: segment,
  amplitude,
  posthog,
  mixpanel,
  adobe,
  cloudfront: accessLog,
};
