import { z } from 'zod';
import { committeeSchema } from '../support/ml/committee.js';
import { backgroundSchema } from '../index/background.js';
import { densePartSchema } from './siamese/dense.js';
import { encoderSchema } from './siamese/encoder.js';
import { kindsSchema } from '../index/signals/kinds.js';
import { pairFeatures } from './pair-features.js';
import { viewNamed, viewsNamed } from '../index/signals/views.js';

/** Scores a pair by itself. */
export const pairPartSchema = z
  .object({
    views: z
      .array(
        z.string().refine((name) => viewNamed(name) !== undefined, { error: 'unknown view', abort: true }),
      )
      .min(1)
      .max(128),
    /** By view: how often a person's other cookie also holds one of its keys. */
    viewWeights: z.array(z.number().min(0).max(1)),
    postingBudget: z.int().min(256).max(100_000),
    timeGaps: z.boolean(),
    postingCap: z.int().min(2).optional(),
    ranking: z.array(z.number().min(0.01).max(4)).optional(),
    kinds: z.array(kindsSchema).optional(),
    features: z.array(z.string()),
    background: backgroundSchema,
    /** The linear model's log-odds below which a pair is not worth the trees' time. */
    pruneBelow: z.number(),
    classifier: committeeSchema,
    /** Whether pairs of a labelled and an anonymous cookie were among its examples. */
    learntFromAnonymous: z.boolean().optional(),
    /** Whether its folds follow from each login's oldest cookie. Before format 3 they followed from the login. */
    foldsByCookie: z.boolean().optional(),
    encoder: encoderSchema.optional(),
    /** The Siamese network of format 1. */
    dense: densePartSchema.optional(),
  })
  .refine(
    ({ views, viewWeights, features, classifier, ...learned }) =>
      (learned.kinds ?? []).every(({ view }) => views.includes(view) && viewNamed(view)?.steady) &&
      viewWeights.length === views.length &&
      String(features) === String(pairFeatures(viewsNamed(views), learned).map(({ name }) => name)) &&
      classifier.every(({ forest }) => forest.width === features.length),
    'its features do not follow from its views',
  );

export type PairPart = z.infer<typeof pairPartSchema>;
