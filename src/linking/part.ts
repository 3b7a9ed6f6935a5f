import { z } from 'zod';
import { loginShareSchema } from './login-share.js';
import { calibrationSchema, priorSchema } from './people/prior.js';

const share = z.number().min(0).max(1);

const qualitySchema = z.object({ precision: share, recall: share, f1: share, averagePrecision: share });

/** The fields that linking reads in a model of any method. */
export const linkingFields = {
  /** Whether it was trained and checked on real logins. */
  verified: z.boolean(),
  trainedOn: z.object({ cookies: z.int(), labelledCookies: z.int(), people: z.int() }),
  /** The share of people who ever log in. An unverified model, and one of the paper's, has none. */
  loginShare: loginShareSchema.optional(),
  /** The paper's methods have neither. */
  prior: priorSchema.optional(),
  calibration: calibrationSchema.optional(),
  /** The types of identifier that were found to be proof, each with how often it was right. */
  proofTypes: z.record(z.string(), share).optional(),
  /** The model's own threshold (see `operatingPoint`), what it achieved on held-out people, and the other choices. */
  threshold: share,
  quality: qualitySchema,
  curve: z.array(
    z.object({
      threshold: share,
      precision: share,
      recall: share,
      f1: share,
      claimed: share.optional(),
      surePrecision: share.optional(),
    }),
  ),
};

export type Quality = z.infer<typeof qualitySchema>;

/** As much of a model as linking needs. */
export type LinkingModel = z.infer<z.ZodObject<typeof linkingFields>> & {
  version: string;
};
