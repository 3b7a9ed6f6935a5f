import { isUtf8 } from 'node:buffer';
import { isIP } from 'node:net';
import { hashAddress } from '../events/address.js';
import { identifierHasher } from '../events/identifiers.js';
import { LIMITS } from '../events/limits.js';
import { placeholderTest } from '../events/placeholders.js';
import { REDACTED } from '../events/personal-names.js';
import { Scrubber, withoutEmails } from '../events/scrub.js';
import { withoutLogin } from '../events/scrub-login.js';
import { hashUserId } from '../events/user-key.js';
import type { InputSettings } from '../../settings/groups/input.js';
import { entryOf, foldName } from '../../settings/field-names.js';
import { readId, tidyId } from '../records/ids.js';
import { lastKeysIn, pathsIn, personalNames } from '../records/paths.js';
import { isSnowplowLine, SNOWPLOW_COLUMNS } from '../vendors/snowplow.js';

/** A JSON string, which the end of a record that was cut short may leave open. */
const STRING = String.raw`"[^"\\]*(?:\\[^]?[^"\\]*)*(?:"|$)`;
/** A key, with any wrapper that Avro or GA4 puts before its value. */
const KEY = String.raw`"key"\s*:\s*"([^"\\]{1,128})"\s*,\s*"value"\s*:\s*(?:\{(?:\s*"\w+"\s*:\s*null\s*,)*\s*"\w+"\s*:\s*)?|"([^"\\]{1,128})"\s*:\s*(?:\{\s*"(?:string|long|int)"\s*:\s*)?`;
const JSON_VALUE = new RegExp(String.raw`(${KEY})(${STRING}|-?\d[\d.eE+-]*)|${STRING}`, 'g');

/** A map or a list, up to its end or to where the record was cut. */
const COLLECTION = String.raw`\{(?:${STRING}|\{(?:${STRING}|[^"{}])*\}?|[^"{}])*|\[(?:${STRING}|[^"\]])*`;

const LOGINS_SOUGHT = 16;

const ADDRESS_KEYS = /^(?:ip|requestip|contextip|useripaddress)$/;
const PRIVATE_KEYS = /^(?:adid|gaid|idf[av])$|(?:advertising|android)id$|(?:apple|android)idf[av]$/;
/** The end of the name of an identifier's usual types, as the key of an entry in an Avro map. */
const AVRO_TYPE = /(?:mail|[a-z_]Id|_id|[hH]ash|sha256|md5|phone|idf[av]|gaid)(?=[^])/g;

/** Blanks the text that follows such a key. Avro writes twice a text's length before it, seven bits to a byte. */
function withoutAvroIdentifiers(bytes: Buffer): Buffer {
  const copy = Buffer.from(bytes);
  for (const { 0: key, index } of bytes.toString('latin1').matchAll(AVRO_TYPE)) {
    const at = index + key.length;
    const isLong = bytes[at] >= 128;
    const length = (isLong ? bytes[at] - 128 + 128 * bytes[at + 1] : bytes[at]) / 2;
    const start = at + (isLong ? 2 : 1);
    const value = bytes.subarray(start, start + length);
    // A key has its own length in front, which tells it from the same letters inside a URL.
    const isKey = [...bytes.subarray(Math.max(at - 33, 0), index)].some(
      (byte, back, { length: count }) => byte === 2 * (count - back - 1 + key.length),
    );
    if (isKey && Number.isInteger(length) && value.every((byte) => byte >= 32 && byte < 127))
      copy.fill(' ', Math.min(start, copy.length), Math.min(start + length, copy.length));
  }
  return copy;
}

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
  private readonly addressKeys: Set<string>;
  /** The type of identifier that a mapping takes from each key. */
  private readonly identifierKeys: Map<string, string>;
  private readonly identifiers: RegExp;
  private readonly logins = new Set<string>();
  private hasher: ReturnType<typeof identifierHasher> | undefined;

  constructor(settings: Partial<InputSettings>) {
    const mapped = (...fields: string[]): string[] =>
      fields.flatMap((field) => [
        ...pathsIn(settings.mapping?.[field]),
        ...lastKeysIn(settings.mapping?.[field]),
      ]);
    const ids = ['cookieId', 'anonymousId', 'domain_userid', 'user_pseudo_id', 'timestamp'];
    this.settings = settings;
    this.scrubber = new Scrubber(personalNames(settings));
    this.idKeys = new Set([...ids, ...mapped('cookieId', 'timestamp')].map(foldName));
    this.loginKeys = new Set(
      ['userId', 'userKey', 'identified_id', 'distinct_id', 'previousId', ...mapped('userId', 'userKey')].map(
        foldName,
      ),
    );
    this.addressKeys = new Set(mapped('ip').map(foldName));
    this.identifierKeys = new Map(
      Object.keys(settings.mapping ?? {}).flatMap((field) => {
        const entry = entryOf(field);
        return entry?.field === 'identifiers' ? mapped(field).map((key) => [foldName(key), entry.name]) : [];
      }),
    );
    const maps = ['identifiers', ...mapped('identifiers')].map((key) => key.replace(/\W/g, '\\$&'));
    this.identifiers = new RegExp(String.raw`("(?:${maps.join('|')})"\s*:\s*)(${COLLECTION})`, 'gi');
  }

  /** The whole of a record's text. A login may also stand in its URL, under any name. */
  record(text: string): string {
    const scrubbed = this.text(text);
    const logins = [...this.logins].slice(0, LOGINS_SOUGHT);
    const without = (value: string): string => logins.reduce(withoutLogin, value);
    if (logins.length === 0) return scrubbed;
    return /^\s*[[{]/.test(text) ? this.values(scrubbed, (_, value) => without(value)) : without(scrubbed);
  }

  private text(text: string): string {
    if (/^\s*[[{]/.test(text)) return this.json(text);
    if (!isSnowplowLine(text)) return text.replace(/[^\t\r\n]+/g, (part) => this.scrubber.text(part));
    const cells = text.split('\t').map((cell, at) => {
      if (at === SNOWPLOW_COLUMNS.user_id) return this.login(cell);
      return at === SNOWPLOW_COLUMNS.user_ipaddress ? (this.address(cell) ?? '') : this.text(cell);
    });
    return cells.join('\t');
  }

  /** Each run of text keeps its length, so that Avro's length prefixes still hold. */
  binary(bytes: Buffer): Buffer {
    const text = withoutAvroIdentifiers(bytes)
      .toString('latin1')
      .replace(/[ -~\x80-\xff]{6,}/g, (run) => {
        // The byte that gives an address's length may itself be a letter or a digit.
        const isAddress = isIP(run.slice(1)) > 0 && run.charCodeAt(0) === 2 * (run.length - 1);
        const scrubbed = isAddress ? run[0] : this.scrubber.text(run);
        return scrubbed === run
          ? run
          : scrubbed.replaceAll(REDACTED, '').padEnd(run.length).slice(0, run.length);
      });
    return Buffer.from(text, 'latin1');
  }

  private json(text: string): string {
    const hashed = text.replace(
      this.identifiers,
      (_, key: string, map: string) => key + this.values(map, (type, value) => this.identifier(type, value)),
    );
    return this.values(hashed, (key, value) => this.value(key, value));
  }

  private values(json: string, change: (key: string, value: string) => string): string {
    return json.replace(
      JSON_VALUE,
      (whole, before: string = '', listed?: string, key?: string, token: string = whole, at: number = 0) => {
        const value = unquote(token);
        const isKey = before === '' && /^\s*:/.test(json.slice(at + whole.length, at + whole.length + 9));
        const scrubbed = isKey ? this.scrubber.text(value) : change(listed ?? key ?? '', value);
        return scrubbed === value ? whole : before + JSON.stringify(scrubbed);
      },
    );
  }

  private value(key: string, value: string): string {
    const name = foldName(key);
    if (this.loginKeys.has(name) && !this.idKeys.has(name))
      return this.login(value, name !== 'distinctid' && name !== 'previousid');
    if (this.idKeys.has(name) && !this.loginKeys.has(name)) return withoutEmails(value);
    if (/^i1_[0-9a-f]{32}$/.test(value)) return value;
    const entry = entryOf(key);
    const type = entry?.field === 'identifiers' ? entry.name : this.identifierKeys.get(name);
    if (type !== undefined) return this.identifier(type, value);
    if (name === 'identifiers')
      return /^\s*\{/.test(value) ? this.values(value, (own, one) => this.identifier(own, one)) : REDACTED;
    if (ADDRESS_KEYS.test(name) || this.addressKeys.has(name)) return this.address(value) ?? REDACTED;
    if (PRIVATE_KEYS.test(name) || this.scrubber.isPersonal(key, value)) return REDACTED;
    // An envelope may hold its record as text.
    return /^\s*\{\s*"/.test(value) ? this.json(value) : this.scrubber.text(value);
  }

  private address(value: string): string | undefined {
    return this.settings.useIp ? hashAddress(value, this.settings.userKeySecret) : undefined;
  }

  private identifier(type: string, value: string): string {
    const { placeholderIds = [], userKeySecret } = this.settings;
    this.hasher ??= identifierHasher(placeholderIds, userKeySecret);
    return this.hasher(type, tidyId(value.trim())) ?? '';
  }

  /** The reader takes a hash for itself, so the record keeps its login when it is replayed. Some keys may hold a cookie instead. */
  private login(value: string, isSurely: boolean = true): string {
    const userId = readId(value);
    // Its hash would pass for a sound login.
    if (typeof userId !== 'string') return '';
    const isNobody = userId === '' || placeholderTest(this.settings.placeholderIds)(tidyId(userId));
    if (isNobody) return value;
    if (isSurely) this.logins.add(userId);
    return hashUserId(this.settings.tidyIds ? tidyId(userId) : userId, this.settings.userKeySecret);
  }
}

/** Removes personal data from a record that could not be read, keeping it fit to be replayed where possible. */
export function scrubDeadLetter(bytes: Buffer, settings: Partial<InputSettings> = {}): Buffer {
  const scrubber = new DeadLetterScrubber(settings);
  const kept = bytes.subarray(0, LIMITS.recordLength);
  // Avro is full of control characters, and text has none but white space.
  if (kept.some((byte) => byte < 9)) return scrubber.binary(kept);
  const encoding = isUtf8(kept) ? 'utf8' : 'latin1';
  return Buffer.from(scrubber.record(kept.toString(encoding)), encoding);
}
