import { FNV_OFFSET, FNV_PRIME } from '../../support/hash.js';

// Kinds of character. The rest, which are 0, make up words.
const NAME_END = 1;
const SLASH = 2;
const SEPARATOR = 3;
const PERCENT = 4;
const DASH = 5;
const SUSPECT = 6;

function characterKinds(): Uint8Array {
  const kinds = new Uint8Array(256).fill(SUSPECT, 0, 33);
  const groups: [string, number][] = [
    ['=:', NAME_END],
    ['/', SLASH],
    ['?&#;,', SEPARATOR],
    ['%', PERCENT],
    ['-.', DASH],
    ['@+("\'{[|', SUSPECT],
  ];
  for (const [characters, kind] of groups)
    for (const character of characters) kinds[character.charCodeAt(0)] = kind;
  return kinds;
}

/** How base64 starts when it holds a letter and then a letter, digit or dot, as an e-mail address does. */
const BASE64_START = /[Q-Za-e][CDEFGHSTUVWXijklmnyz0-3]/;
export const BASE64_TEXT = new RegExp(
  String.raw`(?=[\w-]{0,9}[A-Z])${BASE64_START.source}[\w-]{10,340}(?:=|%3D){0,2}`,
);
const BASE64_HERE = new RegExp(BASE64_TEXT.source, 'y');

const KINDS = characterKinds();
const SLOTS = 1 << 14;

export interface ScreenRules {
  /** Whether a parameter of this name is kept, whatever its value. */
  isPlainName(name: string): boolean;
  /** Whether this segment of a path may announce a personal one. */
  announces(segment: string): boolean;
  /** Whether a path that starts with such a segment holds nothing personal after all. */
  isPlainPath(path: string): boolean;
}

/**
 * Clears most URLs of holding personal data in one pass that allocates nothing, at a tenth of the cost of
 * scrubbing them. A URL that it does not clear may still be clean.
 */
export class UrlScreen {
  private readonly rules: ScreenRules;
  private readonly bytes = Buffer.alloc(4096);
  /** The hashes of names and of segments that were found harmless. */
  private readonly names = new Int32Array(SLOTS);
  private readonly segments = new Int32Array(SLOTS);

  constructor(rules: ScreenRules) {
    this.rules = rules;
  }

  clears(url: string): boolean {
    const { names, segments, bytes } = this;
    const kinds = KINDS;
    // Bytes are read faster than characters. They number the same only in ASCII that fits.
    const { length } = url;
    if (length >= bytes.length - 8 || bytes.write(url) !== length) return false;
    // An import is read anew at every use, unless it is copied.
    const offset = FNV_OFFSET | 0;
    const prime = FNV_PRIME | 0;
    let hash = offset;
    let start = 0;
    for (let at = 0; at < length; at++) {
      const code = bytes[at];
      const kind = kinds[code];
      if (kind === 0) {
        hash = Math.imul(hash ^ code, prime);
        continue;
      }
      if (kind === SUSPECT) return false;
      if (kind === DASH) {
        if (bytes[at + 4] === code && isDigit(bytes[at + 3]) && isPhoneMiddle(url, at)) return false;
        if (code === 46 && isDigit(bytes[at + 1]) && isAddressStart(url, at)) return false;
        hash = Math.imul(hash ^ code, prime);
        continue;
      }
      if (kind === PERCENT) {
        // The slashes of a date are the one common escape that hides nothing.
        if (!isDateSlash(bytes, start, at)) return false;
        continue;
      }
      if (code === 58 && mayBeGroup(bytes, at + 1) && isAddressStart(url, at)) return false;
      if ((code === 61 || code === 47) && mayBeBase64Email(url, bytes, at + 1)) return false;
      const slot = hash & (SLOTS - 1);
      if (kind === NAME_END && (names[slot] !== hash || hash === 0)) {
        if (!this.rules.isPlainName(url.slice(start, at))) return false;
        names[slot] = hash;
      } else if (kind === SLASH && !isDigit(bytes[at - 1]) && (segments[slot] !== hash || hash === 0)) {
        if (!this.rules.announces(url.slice(start, at))) segments[slot] = hash;
        else if (!this.rules.isPlainPath(pathFrom(url, start))) return false;
      }
      hash = offset;
      start = at + 1;
    }
    return !(url.includes('J') && url.includes('eyJ'));
  }
}

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

function mayBeBase64Email(url: string, bytes: Buffer, at: number): boolean {
  if (bytes[at] < 81 || bytes[at] > 101) return false;
  let hasCapital = false;
  for (let next = at; next < at + 12; next++) {
    const code = bytes[next];
    if (KINDS[code] !== 0 && code !== 45) return false;
    hasCapital ||= code >= 65 && code <= 90;
  }
  if (!hasCapital) return false;
  BASE64_HERE.lastIndex = at;
  const found = BASE64_HERE.exec(url);
  return found !== null && Buffer.from(found[0], 'base64').includes('@');
}

/** Whether the escape at `at` is `%2F`, between digits, early in a word that starts with one. */
function isDateSlash(bytes: Buffer, start: number, at: number): boolean {
  const isSlash = bytes[at + 1] === 50 && (bytes[at + 2] | 32) === 102;
  return (
    isSlash && at - start <= 7 && isDigit(bytes[start]) && isDigit(bytes[at - 1]) && isDigit(bytes[at + 3])
  );
}

/** Whether what follows is the end of a number such as 212-555-0123. */
function isPhoneMiddle(url: string, at: number): boolean {
  return /^\d{3}.\d{4}/.test(url.slice(at + 1, at + 9));
}

/** Whether another colon follows as soon as it would in an IPv6 address. */
function mayBeGroup(bytes: Buffer, at: number): boolean {
  for (let next = at; next <= at + 4; next++) if (bytes[next] === 58) return true;
  return false;
}

/** Whether the dot or colon at `at` may be the first in an IP address. */
function isAddressStart(url: string, at: number): boolean {
  return /^(?:\.\d{1,3}\.\d{1,3}\.\d|(?::[\da-f]{1,4}){0,6}::|(?::[\da-f]{1,4}){7})/i.test(
    url.slice(at, at + 40),
  );
}

function pathFrom(url: string, start: number): string {
  const query = url.indexOf('?', start);
  return url.slice(Math.max(start - 1, 0), query < 0 ? url.length : query);
}
