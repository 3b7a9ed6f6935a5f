import { readFileSync } from 'node:fs';
import { parse as parseYaml } from 'yaml';
import { z } from 'zod';
import { messageOf } from '../support/errors.js';
import { entryOf, FIELD_NAMES, foldName } from './field-names.js';

/** Turns the text of a flag or variable (inline JSON, `a=b,c=d`, or a file's path) into what it stands for. */
function expand(value: unknown, context: z.RefinementCtx): unknown {
  if (typeof value !== 'string') return value;
  if (/^[\w. -]+=/.test(value)) {
    // A path may hold commas and equals signs, inside quotes or after a backslash.
    const pairs = value.match(/(?:"(?:[^"\\]|\\.)*"|\\.|[^,])+/g) ?? [];
    return Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2).map((side) => side.trim())));
  }
  try {
    const text = value.trimStart().startsWith('{') ? value : readFileSync(value, 'utf8');
    return parseYaml(text, { prettyErrors: false });
  } catch (cause) {
    context.addIssue({ code: 'custom', message: `cannot be read as YAML or JSON: ${messageOf(cause)}` });
    return z.NEVER;
  }
}

const path = z.string().trim().min(1);
const paths = z.union([path, z.array(path).min(1)], { error: 'expected a path, or a list of paths' });

/** A field's name, or `attributes.NAME` or `identifiers.TYPE`, to the path of its value. Of several paths, the first with a value wins. */
export type Mapping = Record<string, string | string[]>;

export const mappingSchema: z.ZodType<Mapping> = z.preprocess(
  expand,
  z.record(z.string(), paths, { error: 'expected a map of fields to paths' }).transform((given, context) => {
    const entries = Object.entries(given).map(([key, value]) => {
      const field = entryOf(key) ? key : FIELD_NAMES.get(foldName(key));
      if (field === undefined) {
        const fields = [...FIELD_NAMES.values()].join(', ');
        context.addIssue({ code: 'custom', message: `${key} is no field; the fields are ${fields}` });
      }
      return [field ?? key, value];
    });
    return Object.fromEntries(entries) as Mapping;
  }),
);

export const TRIP_FIELDS = [
  'origin',
  'destination',
  'departureDate',
  'returnDate',
  'passengers',
  'cabin',
] as const;

const template = z
  .string()
  .regex(
    new RegExp(`^(?:[^{}]|\\{(?:${TRIP_FIELDS.join('|')})\\})+$`),
    `between braces, expected one of ${TRIP_FIELDS.join(', ')}`,
  )
  .refine((text) => !text.includes('}{'), 'fields need something between them')
  .refine((text) => !/(\{\w+\}).*\1/.test(text), 'a field may stand only once');

const siteRule = z.strictObject({
  dateOrder: z.enum(['dmy', 'mdy', 'ymd']).optional(),
  parameters: z.partialRecord(z.enum(TRIP_FIELDS), paths).optional(),
  patterns: z.array(template).optional(),
  generalRules: z.boolean().optional(),
});

export type SiteRule = z.output<typeof siteRule>;
export type SiteRules = Record<string, SiteRule>;

export const siteRulesSchema: z.ZodType<SiteRules> = z.preprocess(
  expand,
  z.record(z.string(), siteRule, { error: 'expected a map of sites to rules' }),
);
