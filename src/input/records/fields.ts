import { textOfBytes } from '../events/binary.js';
import { percentDecode } from '../events/url.js';
import { type Fields, isObject } from '../events/raw-event.js';
import { foldName } from '../../settings/field-names.js';
import { pathsIn, piecesOf } from './paths.js';
import { type PathTable, type Route, Shape } from './shape.js';

/** What databases, R, pandas and GA4 write for no value. Letter case matters: NAN is an airport. */
const NO_VALUE = new Set([
  '',
  '-',
  'null',
  'NULL',
  'None',
  'NaN',
  'NaT',
  '<NA>',
  '(none)',
  'nan',
  'NA',
  'N/A',
  'n/a',
  '#N/A',
  '\\N',
  'undefined',
  '(not set)',
]);

/** A first character clears most texts sooner than a look-up does. */
const NO_VALUE_STARTS = Uint8Array.from(
  { length: 128 },
  (_, code) => +[...NO_VALUE].some((text) => text.charCodeAt(0) === code),
);

export function isNoValue(text: string): boolean {
  return (
    text.length <= 9 && (text === '' || NO_VALUE_STARTS[text.charCodeAt(0) & 127] === 1) && NO_VALUE.has(text)
  );
}

export function textOf(value: unknown): string {
  if (value instanceof Date) return value.toJSON() ?? '';
  return ['string', 'number', 'bigint', 'boolean'].includes(typeof value) ? `${value as string}` : '';
}

/** The texts in a list, or in one that was saved with commas between them. */
export function textsOf(value: unknown): string[] {
  return (Array.isArray(value) ? value.map(textOf) : textOf(value).split(',')).filter((text) => text !== '');
}

const AVRO_BRANCH =
  /^(?:string|bytes|int|long|float|double|boolean|array|map|null)$|^\w+(?:\.\w+)*\.[A-Z]\w*$/;

/** Takes a value out of the wrapper, such as `{"string": "a"}`, that Avro's JSON encoding puts around a union. */
export function unwrap(value: unknown): unknown {
  if (!isObject(value)) return value;
  if (value instanceof Uint8Array) return textOfBytes(value);
  const keys = Object.keys(value);
  if (keys.length !== 1 || !AVRO_BRANCH.test(keys[0])) return value;
  const inner = value[keys[0]];
  const wrapsObject = keys[0] === 'map' || keys[0].includes('.');
  return wrapsObject && !isObject(inner) ? value : inner instanceof Uint8Array ? textOfBytes(inner) : inner;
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

/** One cookie of a Cookie header, which may be in quotes, or one parameter of a URL. */
function parameter(text: string, name: string): string | undefined {
  const pair = text.split(/[?&#]|;(?:\s|%(?:25)?20|\+)*/).find((one) => one.startsWith(`${name}=`));
  return pair && percentDecode(pair.slice(name.length + 1)).replace(/^"(.*)"$/, '$1');
}

export function child(parent: unknown, step: string): unknown {
  const value = nested(parent);
  if (typeof value === 'string') return parameter(value, step);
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
  const key = folded && Object.keys(value).find((name) => foldName(name) === folded);
  return key ? value[key] : undefined;
}

interface ViewOptions {
  /** The outermost envelope that the record came in. */
  envelope?: Fields;
  /** The table of a Segment warehouse that it came from. */
  table?: string;
  /** Gathers the folded paths that are asked for. One that ends in `*` is a prefix. */
  paths?: Set<string>;
}

/** A record whose values are found by path, whether it is nested or was flattened into a table. */
export class RecordView {
  readonly record: Fields;
  readonly options: ViewOptions;
  /** Whether a template met a number that JSON had rounded. */
  hasLostDigits: boolean = false;
  readonly shape: Shape;
  /** Columns of JSON text, which many paths may go into. */
  private parsed: Map<string, unknown> | undefined;

  private outer: RecordView | undefined;

  constructor(record: Fields, options: ViewOptions = {}) {
    this.record = record;
    this.options = options;
    this.shape = Shape.of(record);
  }

  /** A view of another form of the same record. */
  of(record: Fields): RecordView {
    return new RecordView(record, this.options);
  }

  /** As `get`, for the paths of a mapping, which may also start at the record's envelope. */
  mapped(paths: string | readonly string[]): unknown {
    const value = this.get(paths);
    const { envelope } = this.options;
    if (value !== undefined || envelope === undefined) return value;
    this.outer ??= new RecordView(envelope);
    const outerValue = this.outer.get(paths);
    this.hasLostDigits ||= this.outer.hasLostDigits;
    return outerValue;
  }

  has(name: string): boolean {
    return this.shape.folded.has(foldName(name));
  }

  /** The first value, among those at the paths, that is neither null nor empty. A path may be a template. */
  get(paths: string | readonly string[]): unknown {
    const asked = this.options.paths;
    if (asked) for (const path of pathsIn(paths)) asked.add(foldName(path));
    if (typeof paths === 'string') return this.one(paths);
    for (const path of paths) {
      const value = this.one(path);
      if (value !== undefined) return value;
    }
    return undefined;
  }

  /** Gives `target` the value at each name's paths, if there is one. The table must be a constant. */
  fill<Name extends string>(target: Partial<Record<Name, unknown>>, table: PathTable<Name>): void {
    const entries = this.options.paths
      ? (Object.entries(table) as [Name, string[]][])
      : this.shape.within(table);
    for (const entry of entries) target[entry[0]] = this.get(entry[1]);
  }

  /** The keys that start with a prefix, each as the rest of its folded name, with their values. */
  withPrefix(prefix: string): [string, unknown][] {
    const start = foldName(prefix);
    this.options.paths?.add(`${start}*`);
    const found: [string, unknown][] = [];
    for (const [name, keys] of this.shape.folded) {
      const value = name.startsWith(start) ? this.own(keys) : undefined;
      if (value != null && value !== '') found.push([name.slice(start.length), value]);
    }
    return found;
  }

  private one(path: string): unknown {
    const route = this.shape.routeOf(path);
    const value = route.isTemplate ? this.join(piecesOf(path)) : unwrap(this.at(route));
    return value === null || value === '' ? undefined : value;
  }

  /** Of keys that spell one name, the first that has a value counts. */
  private own(keys: readonly string[]): unknown {
    let value: unknown;
    for (let at = 0; at < keys.length && value == null; at++) value = this.record[keys[at]];
    return value;
  }

  private at({ whole, first, steps }: Route): unknown {
    let value = this.own(whole);
    if (value !== undefined || first.length === 0) return value;
    value = this.own(first);
    if (typeof value === 'string' && steps.length > 1) {
      const parsed = (this.parsed ??= new Map());
      if (!parsed.has(value)) parsed.set(value, nested(value));
      value = parsed.get(value);
    }
    for (let at = 1; at < steps.length && value != null; at++) {
      const next = child(value, steps[at]);
      // A key with dots or brackets in it may have been written without quotes.
      if (next === undefined && at + 1 < steps.length) return child(value, steps.slice(at).join('.'));
      value = next;
    }
    return value;
  }

  /** With a piece missing, an id would be that of many visitors, so there is no value. */
  private join(pieces: string[]): string | undefined {
    const texts = pieces.map((piece, at) => {
      if (at % 2 === 0) return piece;
      const given = this.get(piece);
      const value = given instanceof Date ? given.getTime() : given;
      const isExact = typeof value === 'string' || typeof value === 'bigint' || Number.isSafeInteger(value);
      if (typeof value === 'number' && !isExact) this.hasLostDigits = true;
      const text = isExact ? `${value as string}`.trim() : '';
      return isNoValue(text) ? undefined : text;
    });
    return texts.includes(undefined) ? undefined : texts.join('');
  }
}
