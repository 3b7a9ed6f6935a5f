import { memoise } from '../../support/memo.js';
import type { InputSettings } from '../../settings/groups/input.js';
import { hashAddress } from '../events/address.js';
import { identifierHasher, isIdentifierType } from '../events/identifiers.js';
import { LIMITS } from '../events/limits.js';
import { placeholderTest } from '../events/placeholders.js';
import { isObject, type RawEvent } from '../events/raw-event.js';
import { hashUserId } from '../events/user-key.js';
import { isNoValue, nested, unwrap } from '../records/fields.js';
import { readId, tidyId } from '../records/ids.js';
import type { OptionalFields } from './optional-fields.js';
import { refuse } from './outcome.js';

/** Reads the fields that point to a person, and lets none through unhashed. Its notes go to `fields`. */
export class Identity {
  readonly isPlaceholder: (id: string) => boolean;
  private readonly settings: InputSettings;
  private readonly fields: OptionalFields;
  private readonly keyOf: (userId: string) => string;
  private readonly addressOf: (text: string) => string | null;
  private readonly identifierOf: ReturnType<typeof identifierHasher>;

  constructor(settings: InputSettings, fields: OptionalFields) {
    const { placeholderIds, userKeySecret } = settings;
    this.settings = settings;
    this.fields = fields;
    this.isPlaceholder = placeholderTest(placeholderIds);
    this.keyOf = memoise(1000, (userId: string) => hashUserId(userId, userKeySecret));
    this.addressOf = memoise(20_000, (text: string) => hashAddress(text, userKeySecret) ?? null);
    this.identifierOf = identifierHasher(placeholderIds, userKeySecret);
  }

  /** An id is changed only on request, since what is already stored under its untidy spelling must still match. */
  spelling(id: string): string {
    const tidy = tidyId(id);
    if (tidy === id || this.settings.tidyIds) return tidy;
    this.fields.note('untidy_id');
    return id;
  }

  login(raw: RawEvent): string | undefined {
    if (raw.userKey === undefined && raw.userId === undefined) return undefined;
    const key = readId(raw.userKey);
    const given = key === '' ? readId(raw.userId) : key;
    if (typeof given !== 'string') return this.fields.note('invalid_login');
    if (given === '') return undefined;
    if (this.isPlaceholder(tidyId(given))) return this.fields.note('placeholder_login');
    return this.keyOf(this.spelling(given));
  }

  identifiers(value: unknown): Record<string, string> | undefined {
    if (value == null || (typeof value === 'string' && isNoValue(value.trim()))) return undefined;
    const given = nested(value);
    if (given == null) return undefined;
    if (!isObject(given)) return this.fields.invalid(given, 'invalid_identifier');
    const stated = Object.entries(given).filter(([, one]) => one != null && one !== '' && !Number.isNaN(one));
    if (stated.length > LIMITS.identifiers) {
      const message = `there are more than ${LIMITS.identifiers} identifiers`;
      this.fields.refusal = refuse('too_many_identifiers', message);
      return undefined;
    }
    const kept = stated.flatMap(([type, one]) => {
      const hash = this.identifier(type.trim(), one);
      return hash === undefined
        ? []
        : [[(/[a-z]/.test(type) ? type : type.toLowerCase()).trim(), hash] as const];
    });
    return kept.length > 0 ? Object.fromEntries(kept) : undefined;
  }

  address(value: unknown): string | undefined {
    if (value == null || !this.settings.useIp) return undefined;
    const given = unwrap(value);
    if (given == null || Number.isNaN(given)) return undefined;
    if (typeof given !== 'string' || given.length > LIMITS.textLength) return this.fields.note('invalid_ip');
    if (isNoValue(given.trim())) return undefined;
    return this.addressOf(given) ?? this.fields.note('invalid_ip');
  }

  private identifier(type: string, value: unknown): string | undefined {
    const id = readId(value);
    if (typeof id !== 'string' || !isIdentifierType(type))
      return this.fields.invalid(value, 'invalid_identifier');
    if (isNoValue(id)) return undefined;
    return this.identifierOf(type, tidyId(id)) ?? this.fields.note('placeholder_identifier');
  }
}
