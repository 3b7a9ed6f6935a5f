import { z } from 'zod';

// The API's answers. Their types, the OpenAPI file and the commands' checks all come from these.

const time = z.iso.datetime().meta({ pattern: undefined });
const count = z.int().meta({ minimum: 0, maximum: undefined });
const source = z.enum(['model', 'traveller', 'login', 'manual']);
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
  .extend({ events: count })
  .meta({ id: 'Trip' });

const activity = z.object({
  events: count,
  firstSeen: time.optional(),
  lastSeen: time.optional(),
  logins: count.describe('How many different logins were seen'),
  trips: z.array(trip).describe('By departure date'),
  sites: tally,
  cities: tally,
  browsers: tally,
  systems: tally,
  devices: tally,
  languages: tally,
});

const match = z.object({ cookieId: z.string(), probability: z.number(), source }).meta({ id: 'Match' });
const candidate = z.object({ cookieId: z.string(), score }).meta({ id: 'Candidate' });

export const cookieAnswer = z
  .object({
    cookieId: z.string(),
    travellerId: z.string().optional().describe('Absent until the cookie has been matched against the pool'),
    ...activity.shape,
    matches: z.array(match),
    candidates: z.array(candidate).describe('The nearest cookies that are not linked to this one'),
  })
  .meta({ id: 'Cookie' });

export const travellerAnswer = z
  .object({
    travellerId: z.string(),
    cookieIds: z.array(z.string()).describe('Oldest first'),
    ...activity.shape,
  })
  .meta({ id: 'Traveller' });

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
        'different_logins',
        'unlinked',
        'size_cap',
        'not_a_candidate',
        'low_probability',
        'weak_link',
      ])
      .describe('The source of the link, or why there is none'),
    summary: z.string().describe('The same in plain words'),
    travellerId: z.string().optional(),
    probability: z.number().optional().describe('The final probability, with rivals weighed'),
    threshold: z.number().optional(),
    score: score.optional(),
    baseline: z.number().optional().describe('Log-odds before any evidence'),
    evidence: z
      .array(z.object({ feature: z.string(), text: z.string(), contribution: z.number() }))
      .describe('Strongest first. The baseline and the contributions add up to the log-odds of the score'),
  })
  .meta({ id: 'Pair' });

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
      corrections: z.array(z.object({ kind: z.enum(['link', 'unlink']), cookieId: z.string() })),
    }),
  ),
});

export const forgetAnswer = z.object({
  cookieIds: z.array(z.string()).describe('The cookies that are now erased and barred'),
  held: count.describe('How many of them had a profile'),
});

export const statusAnswer = z.object({
  cookies: count,
  waiting: count.describe('Cookies that are yet to be matched'),
  model: z.object({ version: z.string(), verified: z.boolean(), threshold: z.number() }).optional(),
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
      decidedAt: time,
    }),
  ),
});

export const errorAnswer = z.object({ code: z.string(), message: z.string() }).meta({ id: 'Error' });

export type Activity = z.output<typeof activity>;
export type Tally = z.output<typeof tally>;
export type CookieAnswer = z.output<typeof cookieAnswer>;
export type TravellerAnswer = z.output<typeof travellerAnswer>;
export type SearchAnswer = z.output<typeof searchAnswer>;
export type PairAnswer = z.output<typeof pairAnswer>;
export type SimilarAnswer = z.output<typeof similarAnswer>;
export type ExportAnswer = z.output<typeof exportAnswer>;
export type ForgetAnswer = z.output<typeof forgetAnswer>;
