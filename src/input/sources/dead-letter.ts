import { isUtf8 } from 'node:buffer';
import { LIMITS } from '../events/limits.js';
import { placeholderTest } from '../events/placeholders.js';
import { DEFAULT_PLACEHOLDERS } from '../../settings/placeholders.js';
import { REDACTED } from '../events/personal-names.js';
import { Scrubber } from '../events/scrub.js';
import { hashUserId } from '../events/user-key.js';
import type { InputSettings } from '../../settings/groups/input.js';
import { foldName } from '../../settings/field-names.js';
import { isSnowplowLine, SNOWPLOW_COLUMNS } from './vendors.js';

/** A JSON string, which the end of a record that was cut short may leave open. */
const STRING = String.raw`"[^"\\]*(?:\\[^]?[^"\\]*)*(?:"|$)`;
/** A key, with any wrapper that Avro or GA4 puts before its value. */
const KEY = String.raw`"key"\s*:\s*"([^"\\]{1,128})"\s*,\s*"value"\s*:\s*(?:\{(?:\s*"\w+"\s*:\s*null\s*,)*\s*"\w+"\s*:\s*)?|"([^"\\]{1,128})"\s*:\s*(?:\{\s*"(?:string|long|int)"\s*:\s*)?`;
const JSON_VALUE = new RegExp(String.raw`(${KEY})(${STRING}|-?\d[\d.eE+-]*)|${STRING}`, 'g');

const ADDRESS_KEYS = /^(?:ip|requestip|contextip|useripaddress|street|address)$/;

function unquote(token: string): string {
  if (token[0] !== '"') return token;
  try {
    return JSON.parse(token) as string;
  } catch {
    return token
      .replace(/^"|"$/g, '')
      .replace(/\\u0026/g, '&')
      .replaceAll('\\/', '/');
  }
}

/** Works on the text rather than on a parsed record, since a dead letter is often one that would not parse. */
class DeadLetterScrubber {
  private readonly settings: Partial<InputSettings>;
  private readonly scrubber: Scrubber;
  private readonly idKeys: Set<string>;
  private readonly loginKeys: Set<string>;

  constructor(settings: Partial<InputSettings>) {
    const mapped = (...fields: string[]): string[] =>
      fields
        .flatMap((field) => settings.mapping?.[field] ?? [])
        .flatMap((path) => [path, path.split('.').at(-1) ?? path]);
    const ids = ['cookieId', 'userKey', 'anonymousId', 'domain_userid', 'user_pseudo_id', 'timestamp'];
    this.settings = settings;
    this.scrubber = new Scrubber(settings.personalParameters);
    this.idKeys = new Set([...ids, ...mapped('cookieId', 'userKey', 'timestamp')].map(foldName));
    this.loginKeys = new Set(['userId', ...mapped('userId')].map(foldName));
  }

  text(text: string): string {
    if (/^\s*[[{]/.test(text)) return this.json(text);
    if (!isSnowplowLine(text)) return text.replace(/[^\t\r\n]+/g, (part) => this.scrubber.text(part));
    const cells = text.split('\t').map((cell, at) => {
      if (at === SNOWPLOW_COLUMNS.user_id) return this.login(cell);
      return at === SNOWPLOW_COLUMNS.user_ipaddress ? '' : this.text(cell);
    });
    return cells.join('\t');
  }

  /** Each run of text keeps its length, so that Avro's length prefixes still hold. */
  binary(bytes: Buffer): Buffer {
    const text = bytes.toString('latin1').replace(/[ -~\x80-\xff]{6,}/g, (run) => {
      const scrubbed = this.scrubber.text(run);
      return scrubbed === run
        ? run
        : scrubbed.replaceAll(REDACTED, '').padEnd(run.length).slice(0, run.length);
    });
    return Buffer.from(text, 'latin1');
  }

  private json(text: string): string {
    return text.replace(
      JSON_VALUE,
      (whole, before: string = '', listed?: string, key?: string, token: string = whole) => {
        const value = unquote(token);
        const scrubbed = this.value(listed ?? key ?? '', value);
        return scrubbed === value ? whole : before + JSON.stringify(scrubbed);
      },
    );
  }

  private value(key: string, value: string): string {
    const name = foldName(key);
    if (this.loginKeys.has(name) && !this.idKeys.has(name)) return this.login(value);
    if (this.idKeys.has(name) && !this.loginKeys.has(name)) return value;
    if (ADDRESS_KEYS.test(name) || this.scrubber.isPersonal(key, value)) return REDACTED;
    return this.scrubber.text(value);
  }

  /** The reader takes a hash for itself, so the record keeps its login when it is replayed. */
  private login(value: string): string {
    const userId = value.trim();
    const isNobody =
      userId === '' || placeholderTest(this.settings.placeholderIds ?? DEFAULT_PLACEHOLDERS)(userId);
    return isNobody ? value : hashUserId(userId, this.settings.userKeySecret);
  }
}

/** Removes personal data from a record that could not be read, keeping it fit to be replayed where possible. */
export function scrubDeadLetter(bytes: Buffer, settings: Partial<InputSettings> = {}): Buffer {
  const scrubber = new DeadLetterScrubber(settings);
  const kept = bytes.subarray(0, LIMITS.recordLength);
  // Avro is full of control characters, and text has none but white space.
  if (kept.some((byte) => byte < 9)) return scrubber.binary(kept);
  const encoding = isUtf8(kept) ? 'utf8' : 'latin1';
  return Buffer.from(scrubber.text(kept.toString(encoding)), encoding);
}
