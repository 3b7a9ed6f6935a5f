import { memoise } from '../../memo.js';
import { type Fields, isObject } from '../events/raw-event.js';
import { foldName } from '../../settings/field-names.js';

const AVRO_BRANCH = /^(?:string|int|long|float|double|boolean|array|map|null)$|^\w+(?:\.\w+)*\.[A-Z]\w*$/;

/** Takes a value out of the wrapper, such as `{"string": "a"}`, that Avro's JSON encoding puts around a union. */
export function unwrap(value: unknown): unknown {
  if (!isObject(value)) return value;
  const keys = Object.keys(value);
  if (keys.length !== 1 || !AVRO_BRANCH.test(keys[0])) return value;
  const inner = value[keys[0]];
  const wrapsObject = keys[0] === 'map' || keys[0].includes('.');
  return wrapsObject && !isObject(inner) ? value : inner;
}

/** Tables hold nested values as JSON text. */
export function nested(value: unknown): unknown {
  const inner = unwrap(value);
  if (typeof inner !== 'string' || !/^\s*[[{]/.test(inner)) return inner;
  try {
    return parseKeepingDigits(inner);
  } catch {
    return inner;
  }
}

/** Parses JSON with each number as the text that was written, so that no digit of an id is lost. */
export function parseKeepingDigits(json: string): unknown {
  const parsed: unknown = JSON.parse(json);
  const quoted = json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
    token[0] === '"' ? token : `"${token}"`,
  );
  return quoted.length === json.length ? parsed : JSON.parse(quoted);
}

export function withNullForNaN(json: string): string {
  return json.replace(/"[^"\\]*(?:\\[^]?[^"\\]*)*(?:"|$)|NaN|-?Infinity/g, (token) =>
    token[0] === '"' ? token : 'null',
  );
}

function child(parent: unknown, step: string): unknown {
  const value = nested(parent);
  if (Array.isArray(value)) {
    if (/^\d+$/.test(step)) return value[Number(step)];
    // A list of keys and values, as GA4 keeps its parameters, with the value in one of several typed slots.
    const entry: unknown = value.find((item) => isObject(item) && item.key === step);
    const slots = isObject(entry) ? entry.value : undefined;
    return isObject(slots) ? Object.values(slots).find((slot) => slot != null) : slots;
  }
  if (!isObject(value)) return undefined;
  if (Object.hasOwn(value, step)) return value[step];
  const folded = foldName(step);
  const key = Object.keys(value).find((name) => foldName(name) === folded);
  return key === undefined ? undefined : value[key];
}

const stepsOf = memoise(10_000, (path: string) =>
  path.split(/[.[\]]+/).filter((step) => step !== '' && step !== '$'),
);

/** A record whose values are found by path, whether it is nested or was flattened into a table. */
export class RecordView {
  readonly record: Fields;
  private readonly folded = new Map<string, unknown>();

  constructor(record: Fields) {
    this.record = record;
    for (const key of Object.keys(record)) {
      const name = foldName(key);
      if (this.folded.get(name) == null) this.folded.set(name, record[key]);
    }
  }

  has(name: string): boolean {
    return this.folded.has(foldName(name));
  }

  /** The first value, among those at the paths, that is neither null nor empty. */
  get(paths: string | readonly string[]): unknown {
    for (const path of typeof paths === 'string' ? [paths] : paths) {
      let value = Object.hasOwn(this.record, path) ? this.record[path] : this.folded.get(foldName(path));
      const steps = stepsOf(path);
      if (value === undefined && steps.length > 1) {
        value = this.folded.get(foldName(steps[0]));
        for (let at = 1; at < steps.length && value != null; at++) value = child(value, steps[at]);
      }
      value = unwrap(value);
      if (value != null && value !== '') return value;
    }
    return undefined;
  }
}
