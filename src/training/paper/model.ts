import { z } from 'zod';
import { siameseWeightsSchema } from '../../scoring/siamese/weights.js';
import { forestSchema } from '../../support/ml/forest.js';
import { FEATURE_NAMES, type FeatureName, isAvailable } from './features.js';
import { TOKEN_VIEWS, type View, VIEWS, vocabularySchema } from './views.js';

/** How many of a cookie's nearest the classifier sees, in training and in use. */
export const CANDIDATES = 5;

export interface Recipe {
  views: View[];
  features: FeatureName[];
}

export const RECIPES = {
  paper: {
    views: ['url', 'siamese', 'ond', 'dates', 'userAgent', 'city'],
    features: FEATURE_NAMES.filter((name) => !['sameLanguage', 'siteCosine', 'siameseCosine'].includes(name)),
  },
  reduced: {
    views: ['ond', 'dates', 'site'],
    features: [
      'ondCosine',
      'datesCosine',
      'siteCosine',
      'sameLanguage',
      'ondJaccard',
      'passengersJaccard',
      'leadDaysGap',
      'fused',
    ],
  },
} satisfies Record<string, Recipe>;

/** What a model of the paper's method, full or reduced, holds. */
export const paperPartSchema = z
  .object({
    views: z.array(z.enum(VIEWS)).min(1),
    vocabularies: z.partialRecord(z.enum(TOKEN_VIEWS), vocabularySchema),
    siamese: siameseWeightsSchema.optional(),
    features: z.array(z.enum(FEATURE_NAMES)),
    forest: forestSchema,
  })
  .refine(
    ({ views, vocabularies, siamese }) =>
      views.every((view) =>
        view === 'siamese'
          ? siamese && siamese.inputs === vocabularies.url?.tokens.length
          : vocabularies[view],
      ),
    'a view lacks its weights',
  )
  .refine(
    ({ views, features, forest }) =>
      features.length === forest.width && features.every((name) => isAvailable(name, views)),
    'the features do not fit the views and the trees',
  );

export type PaperPart = z.infer<typeof paperPartSchema>;
