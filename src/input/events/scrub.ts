import { memoise } from '../../support/memo.js';
import { withoutAddresses } from './address.js';
import { PathScrubber } from './scrub-path.js';
import { withoutPostal } from './postal.js';
import { BASE64_TEXT, UrlScreen } from './url-screen.js';
import {
  isPersonalValue,
  mayBeAirport,
  REDACTED,
  type Sensitivity,
  sensitivityOf,
} from './personal-names.js';
import { percentDecode } from './url.js';

/** Layers of encoding and of URLs within URLs. What lies deeper is removed unread. */
const MAX_DEPTH = 5;

// Every repeat that could be tried from many starts is bounded, so that time is linear in the text's length.

const CREDENTIALS = /(?<=:\/\/)[^/?#\s"]{1,512}@/g;
/** Not `logo@2x.png`, nor a map's `@48.85,2.35`. */
const EMAIL = /[\p{L}\p{N}._+'-]{1,64}@(?!\dx\.)(?:[\p{L}\p{N}-]{1,63}\.){1,8}\p{L}{2,24}/gu;
const WEB_TOKEN = /\beyJ[\w-]{5,4096}\.[\w-]{2,8192}\.[\w-]*/g;
const BASE64_JSON = /\beyJ[\w+-]{12,}={0,2}/g;
const PHONE = new RegExp(
  [
    String.raw`(?<![\p{L}\p{N},.])\+[1-9](?!\d?\d?\.\d{4,}[,;&])(?:[ .()+-]{0,2}\d){8,14}`,
    String.raw`\(\d{3}\)[ +-]?\d{3}[ .+-]\d{4}`,
    String.raw`(?<![\w.-])[2-9]\d\d([.-])\d{3}\1\d{4}(?![\w.-])`,
    String.raw`(?<![\w.:/-])0[1-9](?: ?\d){8,9}(?<= \d{2,7})`,
  ].join('|') + String.raw`(?!\d)`,
  'gu',
);

const PARAMETER = /(?<=^|[?&#;/,\s])([^?&#;/,=\s]{1,128})=([^&#]*)/g;
/** `lastName:Smith` and `"lastName":"Smith"`. */
const PAIR = /(?<![\w-])([A-Za-z][\w-]{0,63})(["']? ?: ?)("[^"]{0,512}"?|'[^']{0,512}'?|[^,;|&#/:"'{}[\]]+)/g;

const WHOLE_EMAIL = new RegExp(`^${EMAIL.source}$`, 'u');
const BASE64_VALUE = new RegExp(`(?<=[=/])${BASE64_TEXT.source}`, 'g');

export function isEmail(text: string): boolean {
  return text.includes('@') && WHOLE_EMAIL.test(text);
}

export function withoutEmails(text: string): string {
  return text.includes('@') ? text.replace(EMAIL, REDACTED) : text;
}

/** Whether a short text has a sign without which it can hold no address, number or parameter. */
function maySayMore(text: string): boolean {
  if (text.length < 6) return false;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    // A space, or one of % + = @
    if (code <= 64 && (code === 32 || code === 37 || code === 43 || code === 61 || code === 64)) return true;
  }
  return false;
}

/** Removes addresses of every kind, phone numbers, names, user ids, booking references and credentials, and leaves all else as it was. */
export class Scrubber {
  private readonly sensitivity: (name: string) => Sensitivity;
  private readonly paths: PathScrubber;
  private readonly screen: UrlScreen;
  private readonly scrubbedField = memoise(20_000, (text: string) => {
    const scrubbed = this.text(text);
    return scrubbed === text || /[\p{L}\p{N}]/u.test(scrubbed.replaceAll(REDACTED, '')) ? scrubbed : null;
  });

  constructor(moreNames: readonly string[] = []) {
    const more = new Set(moreNames.map((name) => name.toLowerCase()));
    this.sensitivity = memoise(20_000, (given: string) => {
      const name = percentDecode(given);
      return more.has(name.toLowerCase()) ? 'always' : sensitivityOf(name);
    });
    this.paths = new PathScrubber(this.sensitivity);
    this.screen = new UrlScreen({
      isPlainName: (name) => this.sensitivity(name) === 'never',
      announces: (segment) => this.paths.announces(segment),
      isPlainPath: memoise(5000, (path: string) => this.paths.scrub(path) === path),
    });
  }

  url(url: string): string {
    return this.screen.clears(url) ? url : this.text(url);
  }

  /** The text of a field such as `productName` without its personal parts, or undefined if it has no others. */
  field(text: string): string | undefined {
    return maySayMore(text) ? (this.scrubbedField(text) ?? undefined) : text;
  }

  /** The value without its personal parts, or undefined if the whole attribute is personal. */
  attribute(name: string, value: string): string | undefined {
    if (this.isPersonal(name, value) || (/[@.:]/.test(name) && this.text(name) !== name)) return undefined;
    const scrubbed = /^\w*$/.test(value) && !value.startsWith('eyJ') ? value : this.text(value);
    return scrubbed === REDACTED && value !== REDACTED ? undefined : scrubbed;
  }

  isPersonal(name: string, value: string): boolean {
    const sensitivity = this.sensitivity(name);
    return sensitivity !== 'never' && isPersonalValue(sensitivity, percentDecode(value));
  }

  text(text: string, depth: number = 0): string {
    if (depth > MAX_DEPTH) return REDACTED;
    let result = text.includes('@') ? text.replace(CREDENTIALS, '') : text;
    if (result.includes('=')) {
      result = result.replace(
        PARAMETER,
        (_, name: string, value: string) => `${name}=${this.value(name, value, depth)}`,
      );
    }
    if (result.includes('/')) result = this.paths.scrub(result);
    if (result.includes('%')) {
      result = result.replace(/[^/?&#=]+/g, (part) =>
        part.includes('%') ? this.encoded(part, depth) : part,
      );
    }
    result = withoutAddresses(result);
    if (result.includes(':')) result = result.replace(PAIR, (...parts: string[]) => this.pair(parts));
    result = withoutPostal(withoutEmails(result)).replace(BASE64_VALUE, (encoded) =>
      isEmail(Buffer.from(percentDecode(encoded), 'base64').toString()) ? REDACTED : encoded,
    );
    if (result.includes('eyJ')) {
      result = result.replace(WEB_TOKEN, REDACTED).replace(BASE64_JSON, (encoded) => {
        const json = Buffer.from(encoded, 'base64').toString();
        return this.text(json, depth + 1) === json ? encoded : REDACTED;
      });
    }
    return result.replace(PHONE, REDACTED);
  }

  /** A value may be a URL with a query of its own, or a list such as `a=1;b=2`. */
  private value(name: string, value: string, depth: number): string {
    if (!value.includes('=')) return this.isPersonal(name, value) ? REDACTED : value;
    const [own, ...others] = value.split(/(?=[;?][\w.-]{1,128}=)/);
    const inner = (item: string): string => (item.includes('=') ? this.text(item, depth + 1) : item);
    const first = this.isPersonal(name, own) ? REDACTED : own.replace(/[^,]+/g, inner);
    return first + others.map(inner).join('');
  }

  private encoded(part: string, depth: number): string {
    const decoded = percentDecode(part);
    if (decoded === part) return part;
    const scrubbed = this.text(decoded, depth + 1);
    return scrubbed === decoded ? part : encodeURIComponent(Buffer.from(scrubbed).toString());
  }

  private pair([whole, name, separator, value]: string[]): string {
    if (name === name.toUpperCase() && separator === ':' && mayBeAirport(name)) return whole;
    const quote = /^["']/.test(value) ? value[0] : '';
    const inner = quote ? value.slice(1, value.endsWith(quote) ? -1 : undefined) : value;
    return this.isPersonal(name, inner) ? `${name}${separator}${quote}${REDACTED}${quote}` : whole;
  }
}
