// What a record says of consent. Whatever it says, it is a grant only if it positively allows.
import { foldName } from '../../settings/field-names.js';
import { isTooDeep } from '../events/limits.js';
import { Choices, isObject } from '../events/raw-event.js';
import { child, isNoValue, nested, textsOf } from './fields.js';

/** `unknown` is a word such as `withdrawn` or `pending`. */
export type Statement = boolean | Choices | 'unknown';

const YES = /^(?:true|t|yes|y|1(?:\.0)?|granted|accepted|allowed|agreed|given|opt(?:ed)?[ _-]?in)$/i;
const NO = /^(?:false|f|no|n|0(?:\.0)?|denied)$/i;

/** Undefined if the value says nothing. */
export function statementOf(value: unknown): Statement | undefined {
  if (value instanceof Choices) return value;
  const given = nested(value);
  if (given == null || typeof given === 'boolean') return given ?? undefined;
  if (isTooDeep(given)) return 'unknown';
  if (Array.isArray(given)) return new Choices(textsOf(given));
  if (isObject(given)) {
    const preferences = child(given, 'categoryPreferences');
    if (preferences !== undefined) return statementOf(preferences);
    const [allowed, denied] = [child(given, 'allowedConsentIds'), child(given, 'deniedConsentIds')];
    return allowed === undefined && denied === undefined
      ? choicesByAnswer(Object.entries(given))
      : choicesByList(allowed, denied);
  }
  const text = `${given as string}`.trim();
  if (YES.test(text)) return true;
  if (NO.test(text)) return false;
  return isNoValue(text) ? undefined : 'unknown';
}

/** From an answer for each category. Undefined if all are null, as in a table's row that has none. */
export function choicesByAnswer(answers: [string, unknown][]): Choices | undefined {
  const stated = answers
    .map(([name, answer]) => ({ name, answer: statementOf(answer) }))
    .filter(({ answer }) => answer !== undefined);
  if (stated.length === 0 && answers.length > 0) return undefined;
  const named = (isAllowed: boolean): string[] =>
    stated.filter(({ answer }) => (answer === true) === isAllowed).map(({ name }) => name);
  return new Choices(named(true), named(false));
}

/** From RudderStack's two lists. Either may be a map from id to name, as OneTrust gives it. */
export function choicesByList(allowed: unknown, denied: unknown): Choices | undefined {
  const names = (list: unknown): string[] => {
    const given = nested(list);
    return textsOf(isObject(given) ? Object.entries(given).flat() : given);
  };
  return allowed == null && denied == null ? undefined : new Choices(names(allowed), names(denied));
}

/** `C0002` is OneTrust's id for it. */
const ANALYTICS = /analytic|statistic|performance|measurement|^c0002$/;

/**
 * Whether the choices allow every one of the categories, or with none named, analytics. A category that they leave
 * out is not allowed, and the answer is then `unknown` if they deny none of the others either.
 */
export function allows({ allowed, denied }: Choices, categories: readonly string[]): boolean | 'unknown' {
  const tests =
    categories.length === 0
      ? [(name: string) => ANALYTICS.test(foldName(name))]
      : categories.map((category) => (name: string) => foldName(name) === foldName(category));
  if (tests.some((isNeeded) => denied.some(isNeeded))) return false;
  return tests.every((isNeeded) => allowed.some(isNeeded)) || 'unknown';
}

export function isGrant(statement: Statement, categories: readonly string[]): boolean {
  return (statement instanceof Choices ? allows(statement, categories) : statement) === true;
}
