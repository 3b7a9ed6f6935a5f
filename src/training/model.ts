import { z } from 'zod';
import { messageOf, TripstitchError } from '../support/errors.js';
import { linkingFields } from '../linking/part.js';
import { pairPartSchema } from '../scoring/part.js';
import { withPrior } from './earlier-formats.js';
import { paperPartSchema } from './paper/model.js';

/** Format 2 adds signals, compounds, kinds and the encoder. Format 3 places people in folds by their oldest cookie, and has a prior in place of classifiers of rivals. */
export const MODEL_FORMAT = 3;

const common = {
  format: z.literal([1, 2, MODEL_FORMAT]),
  /** A hash of all but the time of training. */
  version: z.string().regex(/^[\w.-]+$/),
  trainedAt: z.iso.datetime(),
  ...linkingFields,
  /** Each feature's share of what decides the scores. */
  importance: z.record(z.string(), z.number()),
};

const modelSchema = z.discriminatedUnion('method', [
  z.object({ ...common, method: z.literal('default'), pairs: pairPartSchema }),
  z.object({ ...common, method: z.enum(['paper', 'reduced']), paper: paperPartSchema }),
]);

export type Model = z.infer<typeof modelSchema>;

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
  const model = modelSchema.safeParse(withPrior(json));
  if (model.success) return model.data;
  const [{ path, message }] = model.error.issues;
  throw corrupt(`${path.join('.')}: ${message}`, model.error);
}
