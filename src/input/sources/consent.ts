import { foldName } from '../../settings/field-names.js';
import type { Choices } from '../events/raw-event.js';
import { isNoValue, unwrap } from './fields.js';

export function readConsent(value: unknown): boolean | undefined | 'invalid' {
  const given = unwrap(value);
  if (given == null || typeof given === 'boolean') return given ?? undefined;
  if (typeof given === 'object') return 'invalid';
  const text = `${given as string}`.trim();
  if (/^(?:true|t|yes|y|1(?:\.0)?|granted)$/i.test(text)) return true;
  if (/^(?:false|f|no|n|0(?:\.0)?|denied)$/i.test(text)) return false;
  return isNoValue(text) ? undefined : 'invalid';
}

// The numbered ones are OneTrust's defaults.
const NECESSARY = /necessary|essential|required|^c0001$/;
const ANALYTICS = /analytic|statistic|performance|measurement|^c0002$/;
const OPTIONAL = /function|preference|personali|advert|market|target|social|^c000[345]$/;

/** The answer by the categories that the user has named, or undefined if the choices speak of none of them. */
export function consentByName(
  { allowed, denied }: Choices,
  categories: readonly string[],
): boolean | undefined {
  const has = (names: string[], category: string): boolean =>
    names.some((name) => foldName(name) === foldName(category));
  if (categories.some((category) => (denied ? has(denied, category) : !has(allowed, category)))) return false;
  return categories.some((category) => has(allowed, category)) || undefined;
}

/** Without named categories, a visitor refuses by denying analytics, or by allowing nothing that is optional. */
export function usualConsent(choices: Choices): boolean | undefined {
  const [allowed, denied] = [choices.allowed.map(foldName), choices.denied?.map(foldName)];
  if (denied?.length === 0) return allowed.length > 0 || undefined;
  if (denied?.some((name) => ANALYTICS.test(name))) return false;
  const optional = allowed.filter((name) => !NECESSARY.test(name));
  // Of a site's own ids, one that is allowed while several others are denied is the one that cannot be.
  const isForced =
    allowed.length === 1 &&
    (denied?.length ?? 0) > 1 &&
    !ANALYTICS.test(allowed[0]) &&
    !OPTIONAL.test(allowed[0]);
  return optional.length > 0 && !isForced;
}
