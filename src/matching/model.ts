import { z } from 'zod';
import { messageOf, TripstitchError } from '../errors.js';
import { committeeSchema } from '../learning/committee.js';
import { paperPartSchema } from '../paper/model.js';
import { backgroundSchema } from './background.js';
import { densePartSchema } from './dense.js';
import { pairFeatures } from './pair-features.js';
import { POSTING_CAP } from './postings.js';
import { viewNamed, viewsNamed } from './views.js';

export const MODEL_FORMAT = 1;

const share = z.number().min(0).max(1);

/** Scores a pair by itself. */
const pairPartSchema = z
  .object({
    views: z
      .array(
        z.string().refine((name) => viewNamed(name) !== undefined, { error: 'unknown view', abort: true }),
      )
      .min(1)
      .max(128),
    /** By view: how often a person's other cookie also holds one of its keys. */
    viewWeights: z.array(share),
    postingBudget: z.int().min(POSTING_CAP).max(100_000),
    timeGaps: z.boolean(),
    features: z.array(z.string()),
    background: backgroundSchema,
    /** The linear model's log-odds below which a pair is not worth the trees' time. */
    pruneBelow: z.number(),
    classifier: committeeSchema,
    dense: densePartSchema.optional(),
  })
  .refine(
    ({ views, viewWeights, features, classifier }) =>
      viewWeights.length === views.length &&
      String(features) === String(pairFeatures(viewsNamed(views)).map(({ name }) => name)) &&
      classifier.every(({ forest }) => forest.width === features.length),
    'its features do not follow from its views',
  );

/** Weighs a pair's score against those of its rivals. */
const rivalsPartSchema = z.object({
  login: committeeSchema,
  anonymous: committeeSchema,
  /** The greatest factor between a pair's final odds and its own. Only an unverified model has one. */
  mostLift: z.number().positive().optional(),
  /** For a candidate too faint to be judged: the factor on its score, by whether it is taken by somebody else. */
  faint: z.object({ free: z.number().positive(), taken: z.number().positive() }),
});

const qualitySchema = z.object({ precision: share, recall: share, f1: share, averagePrecision: share });

const common = {
  format: z.literal(MODEL_FORMAT),
  /** A hash of all but the time of training. */
  version: z.string().regex(/^[\w.-]+$/),
  trainedAt: z.iso.datetime(),
  /** Whether it was trained and checked on real logins. */
  verified: z.boolean(),
  trainedOn: z.object({ cookies: z.int(), labelledCookies: z.int(), people: z.int() }),
  /** The threshold with the best F1 on held-out people, what it achieved there, and the other choices. */
  threshold: share,
  quality: qualitySchema,
  curve: z.array(z.object({ threshold: share, precision: share, recall: share, f1: share })),
  /** Each feature's share of what decides the scores. */
  importance: z.record(z.string(), z.number()),
};

const modelSchema = z.discriminatedUnion('method', [
  z.object({ ...common, method: z.literal('default'), pairs: pairPartSchema, rivals: rivalsPartSchema }),
  z.object({ ...common, method: z.enum(['paper', 'reduced']), paper: paperPartSchema }),
]);

export type Model = z.infer<typeof modelSchema>;
export type PairPart = z.infer<typeof pairPartSchema>;
export type RivalsPart = z.infer<typeof rivalsPartSchema>;
export type Quality = z.infer<typeof qualitySchema>;

function corrupt(why: string, cause?: unknown): TripstitchError {
  return new TripstitchError('TRIPSTITCH_MODEL_CORRUPT', `the model is damaged (${why}); train it again`, {
    cause,
  });
}

export function parseModel(text: string): Model {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (cause) {
    throw corrupt(messageOf(cause).replace(/\s+/g, ' '), cause);
  }
  const format = z.object({ format: z.number() }).safeParse(json).data?.format ?? 0;
  if (format > MODEL_FORMAT) {
    throw new TripstitchError(
      'TRIPSTITCH_MODEL_TOO_NEW',
      `the model has format ${format}, and this release reads up to ${MODEL_FORMAT}; upgrade tripstitch`,
    );
  }
  const model = modelSchema.safeParse(json);
  if (model.success) return model.data;
  const [{ path, message }] = model.error.issues;
  throw corrupt(`${path.join('.')}: ${message}`, model.error);
}
