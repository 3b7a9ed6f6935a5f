import { memoise } from './memo.js';
import { isPersonalValue, type Sensitivity, sensitivityOf } from './personal-names.js';
import { percentDecode } from './url.js';

/** Stands where personal data was. */
export const REDACTED = 'redacted';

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

/** A word of a path that announces a booking reference, which a surname often follows. */
const PATH_REFERENCE =
  /(\/(?:[a-z]{1,12}[-_]?)?(?:bookings?|reservations?|confirmations?|orders?|pnr|itinerary|itineraries|trips?|manage|check-?in|retrieve|tickets?|boarding-?pass)(?:\/(?:view|details?|ref|show|confirm|edit))?\/)([a-z\d-]{5,40})(?=[/?#;]|$)(\/[\p{L}'%-]{2,40}(?=[/?#;]|$))?/giu;
const PAGE_AFTER_REFERENCE =
  /^\/(?:view|edit|details?|summary|seats?|bags|baggage|extras|pay(?:ment)?|cancel|change|receipt|confirm(?:ation)?|check-?in|passengers|itinerary|status|redacted)$/i;
const PATH_SECRET =
  /(\/(?:[a-z]{1,12}[-_])?(?:reset|password|verify|activate|unsubscribe|magic-?link|invite|auth|login)(?:[-_][a-z]{1,12})?\/)(?=[a-z._~-]{0,64}\d)[\w.~-]{12,}/gi;
const PATH_PERSON =
  /(\/(?:users?|profiles?|members?|customers?|guests?|passengers?|travell?ers?)\/)\p{L}{2,30}(?:[._+]|%20|(?<=\p{Lu}\p{Ll}+)-)\p{L}{2,30}(?<!\.(?:html?|php|aspx?|jsp))(?=[/?#;]|$)/gu;
const PATH_PAIR = /(?<=\/)([A-Za-z_-]{3,32})\/(?=([^/?#&=]+))/g;

/** Anything, other than a parameter's name, that one of the patterns above needs. Most URLs have none of it. */
const SUSPECT_VALUE = /[@+( "']|%(?!2[Ff]|2[Cc])|eyJ|\d[.-]\d{3}[.-]\d{4}/;
const SUSPECT_PATH =
  /booking|reserv|confirm|order|pnr|itiner|trips?\/|manage|check-?in|retrieve|ticket|pass|reset|verify|activate|unsubscribe|magic|invite|auth|login|user|profile|member|customer|guest|travell?er|name|mail|phone|tel\/|mobile|token|secret|key|loc|otp/i;

function isReference(text: string): boolean {
  if (/^\d{4}-\d\d-\d\d$|^[A-Za-z]{3}-[A-Za-z]{3}\b|^(?:step|page|v)-?\d+$/.test(text)) return false;
  return (
    /^[A-Z]{6}$/.test(text) || (/\d/.test(text) && !/^\d{0,3}-?[a-z]{4,}-|^[a-z]{4,}-?\d{1,4}$/.test(text))
  );
}

/** Removes emails, phone numbers, names, booking references and credentials, and leaves all else as it was. */
export class Scrubber {
  private readonly sensitivity: (name: string) => Sensitivity;

  constructor(moreNames: readonly string[] = []) {
    const more = new Set(moreNames.map((name) => name.toLowerCase()));
    this.sensitivity = memoise(20_000, (given: string) => {
      const name = percentDecode(given);
      return more.has(name.toLowerCase()) ? 'always' : sensitivityOf(name);
    });
  }

  url(url: string): string {
    return this.isPlainlyClean(url) ? url : this.text(url);
  }

  /** The value without its personal parts, or undefined if the whole attribute is personal. */
  attribute(name: string, value: string): string | undefined {
    if (this.isPersonal(name, value) || (name.includes('@') && this.text(name) !== name)) return undefined;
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
      result = result.replace(PARAMETER, (_, name: string, value: string) =>
        this.isPersonal(name, value) ? `${name}=${REDACTED}` : `${name}=${this.value(value, depth)}`,
      );
    }
    if (result.includes('/') && SUSPECT_PATH.test(result)) result = this.path(result);
    if (result.includes('%')) {
      result = result.replace(/[^/?&#=]+/g, (part) =>
        part.includes('%') ? this.encoded(part, depth) : part,
      );
    }
    if (result.includes(':')) result = result.replace(PAIR, (...parts: string[]) => this.pair(parts));
    if (result.includes('@')) result = result.replace(EMAIL, REDACTED);
    if (result.includes('eyJ')) {
      result = result.replace(WEB_TOKEN, REDACTED).replace(BASE64_JSON, (encoded) => {
        const json = Buffer.from(encoded, 'base64').toString();
        return this.text(json, depth + 1) === json ? encoded : REDACTED;
      });
    }
    return result.replace(PHONE, REDACTED);
  }

  /** A value may be a URL with a query of its own, or a list such as `a=1;b=2`. */
  private value(value: string, depth: number): string {
    if (!value.includes('=')) return value;
    return value.replace(/[^;,]+/g, (item) => (item.includes('=') ? this.text(item, depth + 1) : item));
  }

  private encoded(part: string, depth: number): string {
    const decoded = percentDecode(part);
    if (decoded === part) return part;
    const scrubbed = this.text(decoded, depth + 1);
    return scrubbed === decoded ? part : encodeURIComponent(Buffer.from(scrubbed).toString());
  }

  private pair([whole, name, separator, value]: string[]): string {
    const quote = /^["']/.test(value) ? value[0] : '';
    const inner = quote ? value.slice(1, value.endsWith(quote) ? -1 : undefined) : value;
    return this.isPersonal(name, inner) ? `${name}${separator}${quote}${REDACTED}${quote}` : whole;
  }

  private path(text: string): string {
    let result = text
      .replace(PATH_REFERENCE, (whole, before: string, reference: string, after: string = '') => {
        if (!isReference(reference)) return whole;
        return (
          before + REDACTED + (after === '' || PAGE_AFTER_REFERENCE.test(after) ? after : `/${REDACTED}`)
        );
      })
      .replace(PATH_SECRET, `$1${REDACTED}`)
      .replace(PATH_PERSON, `$1${REDACTED}`);
    // `/lastname/Smith`. Words such as `login` and `password` also name pages, whose next segment is no value.
    for (const { 0: before, 1: name, 2: value, index } of [...result.matchAll(PATH_PAIR)].reverse()) {
      const isPage =
        /^(?:login|user|auth|pass|passport|e?mail|token)$|password|^(?:ref|booking|reservation|confirmation|order|code|ticket)$/i.test(
          name,
        ) && /^[A-Za-z_.-]+$|^[A-Z]{3}-|^\d{4}-/.test(value);
      if (isPage || !this.isPersonal(name, value)) continue;
      const start = index + before.length;
      result = result.slice(0, start) + REDACTED + result.slice(start + value.length);
    }
    return result;
  }

  private isPlainlyClean(url: string): boolean {
    if (SUSPECT_VALUE.test(url) || SUSPECT_PATH.test(url)) return false;
    for (const [, name] of url.matchAll(/([^?&#;/,=:]+)[=:]/g))
      if (this.sensitivity(name) !== 'never') return false;
    return true;
  }
}
