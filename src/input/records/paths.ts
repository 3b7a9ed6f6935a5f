import { memoise } from '../../support/memo.js';
import { entryOf } from '../../settings/field-names.js';
import type { InputSettings } from '../../settings/groups/input.js';

const QUOTED = String.raw`"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'`;
const STEP = new RegExp(String.raw`${QUOTED}|((?:[^.[\]\\]|\\.)+)`, 'gs');
const SLOT = new RegExp(String.raw`\{((?:${QUOTED}|[^{}"'])+)\}|${QUOTED}`, 'gs');

/** The keys along a path. A key with dots or brackets in it is in quotes, or has a backslash before each. */
export const stepsOf: (path: string) => string[] = memoise(10_000, (path: string) =>
  [...path.replace(/^\$(?=[.[])/, '').matchAll(STEP)].map(([, double, single, plain]) =>
    (double ?? single ?? plain).replace(/\\(.)/gs, '$1'),
  ),
);

/** A template such as `{date} {time}` as text and paths in turn. A plain path gives a single piece. */
export const piecesOf: (template: string) => string[] = memoise(10_000, (template: string) => {
  const pieces: string[] = [];
  let from = 0;
  for (const { 0: whole, 1: path, index } of template.matchAll(SLOT)) {
    if (path === undefined) continue;
    pieces.push(template.slice(from, index), path);
    from = index + whole.length;
  }
  return [...pieces, template.slice(from)];
});

/** The plain paths in what a mapping gives for one field. */
export function pathsIn(mapped: string | readonly string[] | undefined): string[] {
  return [mapped ?? []].flat().flatMap((path) => {
    const pieces = piecesOf(path);
    return pieces.length === 1 ? pieces : pieces.filter((_, at) => at % 2 === 1);
  });
}

/** The last key of each. */
export function lastKeysIn(mapped: string | readonly string[] | undefined): string[] {
  return pathsIn(mapped).map((path) => stepsOf(path).at(-1) ?? path);
}

/** A parameter that a mapping takes a login or an identifier from must not stay in the URL in the clear. */
export function personalNames({ personalParameters = [], mapping = {} }: Partial<InputSettings>): string[] {
  const identifiers = Object.keys(mapping).filter((field) => entryOf(field)?.field === 'identifiers');
  const keys = ['userId', 'userKey', ...identifiers].flatMap((field) => lastKeysIn(mapping[field]));
  return [...personalParameters, ...keys.filter((key) => key !== 'id')];
}
