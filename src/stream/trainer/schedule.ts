import type { Catalogue } from '../redis/model-store.js';
import type { Census } from './sample.js';

/** A model is refitted before its time once there is this much more to learn from. */
const GROWTH = 1.25;
/** A try that gave no model is cheap, and is made again after less. */
const GROWTH_WITHOUT_MODEL = 1.05;

export interface Occasion {
  lastRefit: Catalogue['lastRefit'];
  now: number;
  refitEveryMs: number;
  sampleCookies: number;
}

export function isScheduled({ lastRefit, now, refitEveryMs }: Occasion): boolean {
  return lastRefit === undefined || now - lastRefit.at >= refitEveryMs;
}

/** Once the sample is full of labelled cookies, more of them teach nothing new. */
export function canGrow({ lastRefit, sampleCookies }: Occasion): boolean {
  return lastRefit?.outcome === 'too_few_labels' || (lastRefit?.census.labelled ?? 0) < sampleCookies;
}

export function isDue(occasion: Occasion, census: Census): boolean {
  if (census.labelled + census.anonymous === 0) return false;
  const { lastRefit, sampleCookies } = occasion;
  if (lastRefit === undefined || isScheduled(occasion)) return true;
  const before = lastRefit.census;
  const growth = lastRefit.outcome === 'too_few_labels' ? GROWTH_WITHOUT_MODEL : GROWTH;
  if (census.labelled > 0) return canGrow(occasion) && census.labelled > growth * before.labelled;
  return before.anonymous < sampleCookies && census.anonymous > growth * before.anonymous;
}
