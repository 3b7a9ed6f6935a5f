import { z } from 'zod';
import { BASES } from '../linking/decisions.js';
import { SCOPES } from '../settings/tokens.js';
import { auditEntry } from '../engine/audit.js';

// The API's answers. Their types, the OpenAPI file and the commands' checks all come from these.

const time = z.iso.datetime().meta({ pattern: undefined });
const count = z.int().meta({ minimum: 0, maximum: undefined });
const source = z.enum(['model', 'traveller', 'login', 'manual']);
const basis = z.enum(BASES).describe('What the link rests on');
const tally = z.array(z.object({ value: z.string(), events: count })).describe('Most frequent first');
const score = z.number().describe('The chance that two cookies are one person, before rivals are weighed');

const trip = z
  .object({
    origin: z.string(),
    destination: z.string(),
    departureDate: z.string(),
    returnDate: z.string(),
    passengers: z.number(),
    cabin: z.string(),
  })
  .partial()
  .extend({
    events: count,
    lastSearchedAt: time,
    cookieId: z.string().describe('The cookie that searched it last'),
  })
  .meta({ id: 'Trip' });

const activity = z.object({
  events: count,
  firstSeen: time.optional(),
  lastSeen: time.optional(),
  logins: count.describe('How many different logins were seen'),
  trips: z.array(trip).describe('The most recently searched first'),
  sites: tally,
  cities: tally,
  browsers: tally,
  systems: tally,
  devices: tally,
  languages: tally,
});

const mark = z
  .object({
    kind: z.enum(['link', 'unlink']),
    by: z.string().optional().describe('The name of the token that made it, if that was recorded'),
    at: time.optional(),
  })
  .meta({ id: 'Ruling', description: "A person's ruling on a pair" });
const ruling = mark.optional();
const rulings = z
  .array(z.object({ cookieId: z.string(), ...mark.shape }))
  .describe('The rulings in force, each with its other cookie');

const match = z
  .object({ cookieId: z.string(), probability: z.number(), source, basis, ruling })
  .meta({ id: 'Match' });
const candidate = z.object({ cookieId: z.string(), score, ruling }).meta({ id: 'Candidate' });

export const cookieAnswer = z
  .object({
    cookieId: z.string(),
    travellerId: z.string().optional().describe('Absent until the cookie has been matched against the pool'),
    ...activity.shape,
    matches: z.array(match),
    candidates: z.array(candidate).describe('The nearest cookies that are not linked to this one'),
    rulings,
  })
  .meta({ id: 'Cookie' });

export const travellerAnswer = z
  .object({
    travellerId: z.string(),
    cookieIds: z.array(z.string()).describe('Oldest first'),
    ...activity.shape,
  })
  .meta({ id: 'Traveller' });

export const resolveAnswer = z
  .object({
    travellerId: z
      .string()
      .nullable()
      .describe('Null if the cookie is new and like nobody, or may not be profiled'),
    matches: z.array(match.omit({ ruling: true })).describe('Best first'),
    trips: activity.shape.trips,
  })
  .meta({ id: 'Resolution' });

export const searchAnswer = z.object({
  cookie: cookieAnswer.optional().describe('The cookie with this id'),
  traveller: travellerAnswer.optional().describe("That cookie's traveller, or the traveller with this id"),
});

export const pairAnswer = z
  .object({
    cookieId: z.string(),
    otherCookieId: z.string(),
    linked: z.boolean(),
    reason: z
      .enum([
        ...source.options,
        'no_model',
        'unknown_cookie',
        'shared_device',
        'crawler',
        'crowd',
        'different_logins',
        'unlinked',
        'size_cap',
        'not_a_candidate',
        'low_probability',
        'weak_link',
      ])
      .describe('The source of the link, or why there is none'),
    basis: basis.optional(),
    summary: z.string().describe('The same in plain words'),
    ruling,
    travellerId: z.string().optional(),
    probability: z.number().optional().describe('The final probability, with rivals weighed'),
    threshold: z.number().optional(),
    score: score.optional(),
    baseline: z.number().optional().describe('Log-odds before any evidence'),
    evidence: z
      .array(
        z.object({
          feature: z.string(),
          text: z.string(),
          contribution: z.number(),
          values: z.string().optional().describe('What the two share, or else what each has'),
        }),
      )
      .describe('Strongest first. The baseline and the contributions add up to the log-odds of the score'),
    steps: z
      .array(
        z.object({
          kind: z.enum([
            'score',
            'evidence',
            'prior',
            'rivals',
            'calibration',
            'known',
            'different_logins',
            'published',
          ]),
          text: z.string(),
          probability: z.number().describe('After this step'),
          cookies: z
            .array(z.object({ cookieId: z.string(), score: z.number() }))
            .optional()
            .describe(
              'The strongest other cookies that support the link (evidence) or compete with it (rivals)',
            ),
        }),
      )
      .describe('From the score to the probability, at which the last one ends'),
  })
  .meta({ id: 'Pair' });

export const ruledAnswer = pairAnswer
  .extend({
    replaced: ruling.describe('The earlier ruling on the pair, which is no longer in force'),
    overrides: z
      .array(
        z.object({ cookieId: z.string(), otherCookieId: z.string(), basis: z.enum(['ruling', 'login']) }),
      )
      .optional()
      .describe('Other pairs that a ruling or a login held together, and that this has parted'),
  })
  .meta({ id: 'RuledPair' });

const total = count.describe('How many there are on all pages');

export const rulingsAnswer = z.object({
  total,
  rulings: z.array(z.object({ cookieId: z.string(), otherCookieId: z.string(), ...mark.shape })),
});

const receipt = auditEntry.omit({ cookieIds: true }).extend({ at: time }).meta({
  id: 'Receipt',
  description: "Proof of a request, with none of its subject's data. A dry run has none",
});

export const auditAnswer = z.object({ total, entries: z.array(auditEntry.extend({ at: time })) });

export const callerAnswer = z.object({ name: z.string(), scopes: z.array(z.enum(SCOPES)) });

const reach = z.object({
  cookieIds: z.array(z.string()).describe('The cookies that the request reaches'),
  linked: z
    .array(match.extend({ included: z.boolean().describe('Whether it is among cookieIds') }))
    .describe(
      "Cookies that are linked to the subject's own, most probable first. They may be other people's",
    ),
  sharedDevices: z.array(z.string()).describe('Those of cookieIds that have several logins'),
});

export const personAnswer = reach.extend({ travellerIds: z.array(z.string()), ...activity.shape });

export const similarAnswer = z.object({
  travellerId: z.string(),
  similar: z.array(
    z.object({
      travellerId: z.string(),
      similarity: z.number().describe("The cosine of the two travellers' vectors"),
      cookies: count,
      destinations: z.array(z.string()).describe('The three most searched'),
    }),
  ),
});

export const exportAnswer = z.object({
  format: z.literal(1),
  ...reach.shape,
  receipt: receipt.optional(),
  cookies: z.array(
    z.object({
      cookieId: z.string(),
      travellerId: z.string().optional(),
      ...activity.pick({ events: true, firstSeen: true, lastSeen: true, trips: true }).shape,
      counts: z
        .record(z.string(), tally)
        .describe(
          'Every other bag of the profile. url holds hashes of words, and sighting and page a day with the hash of something seen on it',
        ),
      matches: z.array(match),
      candidates: z.array(candidate),
      corrections: rulings,
    }),
  ),
});

export const forgetAnswer = reach.extend({
  held: count.describe('How many of cookieIds had a profile'),
  receipt: receipt.optional(),
});

export const statusAnswer = z.object({
  cookies: count,
  waiting: count.describe('Cookies that are yet to be matched'),
  model: z.object({ version: z.string(), verified: z.boolean(), threshold: z.number() }).optional(),
  awaiting: z
    .string()
    .optional()
    .describe('While there is no model: what it waits for, and how far along that is'),
  warning: z.string().optional().describe('Why the model links little or nothing by behaviour, if it does'),
  synthetic: z.boolean().optional().describe('Whether the data is simulated'),
});

export const feedAnswer = z.object({
  decisions: z.array(
    z.object({
      type: z.enum(['match', 'retraction']),
      cookieId: z.string(),
      matchedCookieId: z.string(),
      probability: z.number(),
      source,
      basis,
      ruling,
      decidedAt: time,
    }),
  ),
});

export const queueAnswer = z.object({
  total: count.describe('How many travellers have a link that is not certain'),
  links: z.array(
    z.object({
      cookieId: z.string(),
      otherCookieId: z.string(),
      probability: z.number(),
      basis,
      travellerId: z.string(),
      cookies: count.describe('In the traveller'),
      atStake: z.number().describe("How many of the traveller's pairs are expected to be wrong"),
    }),
  ),
});

/** How the message for an unknown route starts. Its code is the same as for an unknown id. */
export const NO_SUCH_ROUTE = 'no such route';

export const errorAnswer = z.object({ code: z.string(), message: z.string() }).meta({ id: 'Error' });

export type Activity = z.output<typeof activity>;
export type Tally = z.output<typeof tally>;
export type CookieAnswer = z.output<typeof cookieAnswer>;
export type TravellerAnswer = z.output<typeof travellerAnswer>;
export type SearchAnswer = z.output<typeof searchAnswer>;
export type PairAnswer = z.output<typeof pairAnswer>;
export type RulingMark = z.output<typeof mark>;
export type RuledAnswer = z.output<typeof ruledAnswer>;
export type RulingsAnswer = z.output<typeof rulingsAnswer>;
export type Receipt = z.output<typeof receipt>;
export type AuditAnswer = z.output<typeof auditAnswer>;
export type Reach = z.output<typeof reach>;
export type PersonAnswer = z.output<typeof personAnswer>;
export type QueueAnswer = z.output<typeof queueAnswer>;
export type FeedAnswer = z.output<typeof feedAnswer>;
export type SimilarAnswer = z.output<typeof similarAnswer>;
export type ExportAnswer = z.output<typeof exportAnswer>;
export type ForgetAnswer = z.output<typeof forgetAnswer>;
