import { pathStart, percentDecode } from '../events/url.js';
import { isObject } from '../events/raw-event.js';

export interface Parameter {
  name: string;
  value: string;
}

/** A URL, decoded and taken apart. */
export interface UrlParts {
  host: string;
  /** Of the path, and then of a fragment that is a path. */
  segments: string[];
  /** Of the query and the fragment, followed by those packed inside their values. */
  parameters: Parameter[];
}

const MAX_PARAMETERS = 400;
const MAX_DEPTH = 4;

function decode(text: string): string {
  const once = percentDecode(text.includes('+') ? text.replaceAll('+', ' ') : text);
  return percentDecode(once).trim();
}

function addJson(name: string, value: unknown, found: Parameter[], depth: number): void {
  if (found.length >= MAX_PARAMETERS || depth > MAX_DEPTH) return;
  if (Array.isArray(value) || isObject(value)) {
    for (const [key, inner] of Object.entries(value))
      addJson(name ? `${name}.${key}` : key, inner, found, depth + 1);
  } else if (typeof value === 'string' && value.startsWith('{')) {
    addJson(name, parseJson(value), found, depth + 1);
  } else if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') {
    found.push({ name, value: String(value) });
  }
}

function parseJson(value: string): unknown {
  try {
    return JSON.parse(value.startsWith('eyJ') ? Buffer.from(value, 'base64').toString() : value);
  } catch {
    return undefined;
  }
}

/** Adds what a value holds when it is JSON, or a list such as `from:LHR,to:JFK`. */
function addPacked({ name, value }: Parameter, found: Parameter[]): void {
  if (/^(?:[[{]|eyJ)/.test(value)) return addJson(name, parseJson(value), found, 0);
  if (!/^[a-z]\w{0,30}[:=](?!\/)/i.test(value)) return;
  for (const item of value.split(/[,;|&](?=[a-z]\w{0,30}[:=])/i, 20)) {
    const at = item.search(/[:=]/);
    found.push({ name: `${name}.${item.slice(0, at)}`, value: item.slice(at + 1) });
  }
}

function addQuery(query: string, found: Parameter[]): void {
  for (const item of query.split(/&(?:amp;)?|;(?=[a-z]\w{0,30}=)|\?/i, MAX_PARAMETERS)) {
    const at = item.indexOf('=');
    if (at > 0 && at < item.length - 1)
      found.push({ name: decode(item.slice(0, at)), value: decode(item.slice(at + 1)) });
  }
}

function addPath(text: string, parts: UrlParts): void {
  const equals = text.indexOf('=');
  const mark = text.indexOf('?');
  // Parameters may also start within the path, as in `results/type=R;from=LON`.
  const end =
    equals >= 0 && (mark < 0 || equals < mark)
      ? text.lastIndexOf('/', equals)
      : mark < 0
        ? text.length
        : mark;
  for (const segment of text.slice(0, Math.max(end, 0)).split('/', 40)) {
    const decoded = decode(segment);
    // A segment may name its own value, as in `arrival:2025-03-01`.
    const [, name, value] = (decoded.includes(':') && /^([a-z][a-z_-]{2,30}):([^/]+)$/i.exec(decoded)) || [];
    if (name !== undefined && !/^[A-Z]{3}$/.test(name)) parts.parameters.push({ name, value });
    if (decoded !== '') parts.segments.push(decoded);
  }
  const query = text.slice(end + 1);
  if (query !== '')
    addQuery(end === mark ? query : query.replace(/\/(?=[a-z]\w{0,30}=)/gi, '&'), parts.parameters);
}

export function partsOf(url: string): UrlParts {
  const start = pathStart(url);
  const parts: UrlParts = { host: url.slice(0, start), segments: [], parameters: [] };
  for (const half of url.slice(start).split('#', 2)) addPath(half, parts);
  for (const parameter of parts.parameters.slice()) addPacked(parameter, parts.parameters);
  return parts;
}
