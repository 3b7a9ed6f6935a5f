import { z } from 'zod';
import { linkingFields } from '../linking/part.js';
import { cookiesPerPerson, PRIOR_WITHOUT_LOGINS, priorOf, UNCALIBRATED } from '../linking/people/prior.js';

const { trainedOn, loginShare } = linkingFields;
const earlierSchema = z.looseObject({
  trainedOn,
  loginShare,
  rivals: z.object({ mostLift: z.number().positive().optional() }),
});

/**
 * Formats 1 and 2 weighed rivals by classifiers. Such a model keeps its pair scores, and gets a prior from the counts
 * of the pool that it was trained on. Anything else is returned as it is.
 */
export function withPrior(json: unknown): unknown {
  const earlier = earlierSchema.safeParse(json).data;
  if (earlier === undefined) return json;
  const { rivals, ...model } = earlier;
  const { cookies, labelledCookies, people } = model.trainedOn;
  if (people === 0) {
    const shift = Math.log((rivals.mostLift ?? 1) / cookiesPerPerson(PRIOR_WITHOUT_LOGINS));
    return { ...model, prior: PRIOR_WITHOUT_LOGINS, calibration: { ...UNCALIBRATED, shift } };
  }
  const partners = 2 * (labelledCookies / people - 1);
  const prior = priorOf(partners, labelledCookies / cookies, model.loginShare?.estimate ?? 1);
  // Nothing has calibrated it, so it claims less.
  return { ...model, prior, calibration: { ...UNCALIBRATED, shift: 0 } };
}
