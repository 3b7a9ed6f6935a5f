import { integer, list, probability, toggle } from '../fields.js';
import { IDENTIFIER_RULE } from '../identifier-types.js';
import type { SettingsOf } from '../load.js';

export const linkingSettings = {
  threshold: probability
    .optional()
    .describe('Link at this probability or above. By default 0.5, or higher for a weak model'),
  precision: probability
    .optional()
    .describe('Instead of a threshold: the share of links that must be right, such as 0.95'),
  identifierTypes: list
    .refine((rules) => rules.every((rule) => IDENTIFIER_RULE.test(rule)), {
      error:
        'expected TYPE=proof, TYPE=evidence or TYPE=learn, each with an optional cap from :2 to :999, such as email=proof:5',
    })
    .optional()
    .describe(
      'What each type of identifier counts as, and the most cookies for one value, such as email=proof:5. By default, learn:10',
    ),
  maxTravellerCookies: integer(2, 500)
    .default(25)
    .describe('Most cookies in one traveller. With a login, only those in use at once count'),
  publishUnverified: toggle
    .default(false)
    .describe(
      'Link by behaviour even with a model that was trained without logins, and so was never checked',
    ),
};

export type LinkingSettings = Omit<SettingsOf<typeof linkingSettings>, 'publishUnverified'> & {
  readonly publishUnverified?: boolean;
};
