import { entryOf, foldName } from '../../settings/field-names.js';
import { isTooDeep } from '../events/limits.js';
import { type Fields, isObject } from '../events/raw-event.js';
import { child, isNoValue, nested, type RecordView, unwrap } from './fields.js';

const LONGEST_PATH = 200;

function entriesOf(value: unknown): [string, unknown][] | undefined {
  const inner = nested(value);
  if (inner !== value && isTooDeep(inner)) return undefined;
  if (Array.isArray(inner)) {
    // GA4 keeps its parameters as a list of keys and values.
    const keys = inner.flatMap((item) => (isObject(item) && typeof item.key === 'string' ? item.key : []));
    return keys.length > 0 ? keys.slice(0, 1000).map((key) => [key, child(inner, key)]) : undefined;
  }
  return isObject(inner) && !(inner instanceof Date) ? Object.entries(inner) : undefined;
}

/** The path of each value in a record, as a mapping would write it. `isPassed` spares a path and all under it. */
export function* leavesOf(
  record: Fields,
  isPassed: (path: string) => boolean = () => false,
): Generator<{ path: string; value: unknown }> {
  function* under(entries: [string, unknown][], parent: string): Generator<{ path: string; value: unknown }> {
    for (const [key, value] of entries) {
      const path =
        parent === '' ? key : /[.[\]]/.test(key) ? `${parent}[${JSON.stringify(key)}]` : `${parent}.${key}`;
      if (path.length > LONGEST_PATH || isPassed(path)) continue;
      const inner = entriesOf(value);
      if (inner) yield* under(inner, path);
      else yield { path, value };
    }
  }
  yield* under(Object.entries(record), '');
}

/** The paths of the values that nobody has asked the view for. */
export function unreadIn({ record, options: { paths = new Set() } }: RecordView): string[] {
  const prefixes = [...paths].filter((path) => path.endsWith('*')).map((path) => path.slice(0, -1));
  const isRead = (path: string): boolean => {
    const name = foldName(path);
    return (
      paths.has(name) || prefixes.some((prefix) => name.startsWith(prefix)) || entryOf(path) !== undefined
    );
  };
  return [...leavesOf(record, isRead)].flatMap(({ path, value }) => {
    const given = unwrap(value);
    const isEmpty =
      given == null ||
      (typeof given === 'string' && isNoValue(given)) ||
      (Array.isArray(given) && given.length === 0);
    return isEmpty ? [] : path;
  });
}
