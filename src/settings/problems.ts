import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';

const SECONDS: Record<string, number> = {
  ms: 0.001,
  s: 1,
  m: 60,
  h: 3600,
  d: 86_400,
  w: 604_800,
  y: 31_536_000,
};
const UNIT_OF_NAME: Record<string, string> = { Ms: 'ms', Seconds: 's', Minutes: 'm', Hours: 'h', Days: 'd' };

/** "; did you mean X?" if one of the names is near enough to be what was meant. */
export function nearName(given: string, names: string[]): string {
  const lower = names.map((name) => name.toLowerCase());
  const near = names.length > 0 ? closest(given.toLowerCase(), lower) : '';
  const isNear = distance(given.toLowerCase(), near) <= Math.max(near.length / 3, 1);
  return isNear ? `; did you mean ${names[lower.indexOf(near)]}?` : '';
}

/** What a text that is no fit number may stand for, the likeliest first. */
function meanings(key: string, text: string, isShare: boolean): number[] {
  const [, digits = '', unit = ''] = /^(-?[\d.,_ ]*\d) ?([a-z%]*)$/i.exec(text.trim()) ?? [];
  const grouped = /^[1-9]\d{0,2}(?:[.,_ ]\d{3})+$/.test(digits) ? Number(digits.replace(/\D/g, '')) : NaN;
  const number = digits === '' ? NaN : Number(digits.replace(',', '.'));
  if (isShare)
    return [...(unit === '' ? [number] : []), Number((number / 100).toPrecision(12))].filter(
      () => number !== 1 || unit === '%',
    );
  const own = SECONDS[UNIT_OF_NAME[/[A-Z][a-z]+$/.exec(key)?.[0] ?? '']];
  if (unit === '') return [grouped, number];
  if (own !== undefined) return [(number * SECONDS[/^(?:ms|(?!mo)[smhdwy])/.exec(unit)?.[0] ?? '']) / own];
  return [number * ({ k: 1e3, m: 1e6 }[unit.toLowerCase()] ?? NaN)];
}

function rangeOf({
  type,
  minimum,
  maximum,
  exclusiveMinimum,
  exclusiveMaximum,
}: z.core.JSONSchema.JSONSchema): string {
  const kind = type === 'integer' ? 'a whole number' : 'a number';
  const [least, most] = [minimum, maximum].map((bound) =>
    Math.abs(bound ?? 0) < 2 ** 52 ? bound : undefined,
  );
  if (least !== undefined && most !== undefined) return `${kind} from ${least} to ${most}`;
  const bounds = [
    typeof exclusiveMinimum === 'number'
      ? `above ${exclusiveMinimum}`
      : least !== undefined && `of at least ${least}`,
    typeof exclusiveMaximum === 'number'
      ? `below ${exclusiveMaximum}`
      : most !== undefined && `of at most ${most}`,
  ];
  return `${kind} ${bounds.filter(Boolean).join(' and ')}`.trim();
}

/** What is wrong with a setting's value: for a number, its range and what was probably meant. */
export function problemOf(key: string, schema: z.ZodType, given: unknown, issue: z.core.$ZodIssue): string {
  const text = typeof given === 'string' || typeof given === 'number' ? String(given) : undefined;
  if (issue.path.length > 1) return issue.message;
  if (issue.code === 'invalid_value' && text !== undefined) {
    const values = issue.values.map(String);
    return `expected one of ${values.join(', ')}${nearName(text, values)}`;
  }
  const json = z.toJSONSchema(schema, { unrepresentable: 'any' });
  if ((json.type !== 'number' && json.type !== 'integer') || issue.code === 'custom') return issue.message;
  const range = `expected ${rangeOf(json)}`;
  if (text === undefined) return range;
  const isShare = json.type === 'number' && Number(json.exclusiveMaximum ?? json.maximum) <= 1;
  const meant = meanings(key, text, isShare).find((number) => schema.safeParse(number).success);
  return `${range}, not ${text.slice(0, 40)}${meant === undefined ? '' : `; did you mean ${meant}?`}`;
}
