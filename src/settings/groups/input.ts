import { z } from 'zod';
import { mappingSchema, siteRulesSchema } from '../input-maps.js';
import { list, toggle } from '../fields.js';
import type { SettingsOf } from '../load.js';

function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone }).format(0);
    return true;
  } catch {
    return false;
  }
}

export const inputSettings = {
  source: z
    .enum([
      'auto',
      'canonical',
      'snowplow',
      'segment',
      'rudderstack',
      'ga4',
      'amplitude',
      'mixpanel',
      'posthog',
      'adobe',
      'cloudfront',
    ])
    .default('auto')
    .describe(
      'Layout of the records: auto, canonical, snowplow, segment, rudderstack, ga4, amplitude, mixpanel, posthog, adobe or cloudfront',
    ),
  mapping: mappingSchema
    .optional()
    .describe('Where fields are in your records: a YAML or JSON file, or "cookieId=visitor.id,timestamp=ts"'),
  siteRules: siteRulesSchema
    .optional()
    .describe("How to read trips from particular sites' URLs: a YAML or JSON file"),
  timeZone: z
    .string()
    .refine(isTimeZone, 'expected a time zone such as Europe/Paris')
    .optional()
    .describe('Zone of times that state none, such as Europe/Paris; UTC if unset'),
  dateOrder: z
    .enum(['dmy', 'mdy'])
    .optional()
    .describe('How to read 01/02/2025 in a time or date field: dmy or mdy. Does not apply to URLs'),
  encoding: z.string().default('utf-8').describe('Encoding of files that have no byte-order mark'),
  userKeySecret: z
    .string()
    .min(1)
    .optional()
    .describe(
      'Key of the hash that hides logins, identifiers and IP addresses. A new store that is given none makes its own',
    ),
  placeholderIds: list
    .default([])
    .describe(
      'More cookie ids and logins that stand for nobody, beside those such as null, guest and 0. !guest makes guest a real id',
    ),
  personalParameters: list
    .default([])
    .describe('More URL parameters and attributes to remove, beside those known to be personal'),
  consentRule: z
    .enum(['final', 'latest'])
    .optional()
    .describe(
      "With latest, a later grant lets a cookie that refused in again. If unset: final for canonical events, latest for vendors' records",
    ),
  consentCategories: list
    .default([])
    .describe(
      'Consent categories that a visitor must allow, as your banner names them, such as Analytics or C0002',
    ),
  tidyIds: toggle
    .default(false)
    .describe('Read the cookie ids and logins 1042.0 and "1042" as 1042. Set it before you store any'),
  useIp: toggle
    .default(false)
    .describe("Keep keyed hashes of each event's IP address and of its network. The address is never kept"),
  keepCrawlers: toggle.default(false).describe("Keep events whose user agent is a crawler's"),
};

export type InputSettings = SettingsOf<typeof inputSettings>;
