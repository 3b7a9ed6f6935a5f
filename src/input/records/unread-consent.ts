// Consent in a field that neither the source nor the mapping reads.
import { foldName } from '../../settings/field-names.js';
import type { InputSettings } from '../../settings/groups/input.js';
import { memoise } from '../../support/memo.js';
import { isTooDeep } from '../events/limits.js';
import { type Fields, isObject, type UnreadConsent } from '../events/raw-event.js';
import { isGrant, statementOf } from './consent.js';
import { child, nested, textOf } from './fields.js';
import { lastKeysIn } from './paths.js';

const MENTION = /consent|analytics[ _-]?storage|opt(?:ed)?[ _-]?out|do[ _-]?not[ _-]?track/i;
const ABOUT = 'has|is|user|visitor|cookies?|analytics?|tracking|profiling|gdpr|privacy';
const AGREES = new RegExp(
  `^(?:${ABOUT})*consent(?:s|ed)?(?:${ABOUT}|to|given|granted|status|state|flag|management)*$|analyticsstorage$`,
);
const OBJECTS = new RegExp(`^(?:${ABOUT})*(?:opt(?:ed)?out|donottrack)(?:${ABOUT}|of)*$`);
const OTHER_MATTER = /marketing|newsletter|mail|sms|push|terms/i;

/** In a vendor's record, a bare `consent` is a custom property that may be about anything. These are not. */
const NAMES_TRACKING = /cookie|analytic|track|profiling/i;
/** A longer text, such as a TCF string, is no plain answer. */
const LONGEST_ANSWER = 32;

/** Whether a field of this name agrees to tracking, objects to it, may be about something else, or is no matter. */
const senseOf = memoise(10_000, (key: string) => {
  if (!MENTION.test(key)) return 'none';
  const name = foldName(key.slice(key.lastIndexOf('.', key.search(MENTION)) + 1).slice(0, 64));
  return AGREES.test(name) ? 'agrees' : OBJECTS.test(name) ? 'objects' : 'unclear';
});

export function namesTracking({ path }: UnreadConsent): boolean {
  return NAMES_TRACKING.test(path.slice(path.lastIndexOf('.') + 1));
}

export function mentionsConsent(key: string): boolean {
  return senseOf(key) !== 'none';
}

function refuses(key: string, value: unknown, categories: readonly string[]): boolean | undefined {
  const [sense, statement] = [senseOf(key), statementOf(value)];
  // GA4 says "Unset" where a site does not use consent mode.
  if (statement === undefined || value === 'Unset') return undefined;
  if (statement === 'unknown' && textOf(value).length > LONGEST_ANSWER) return false;
  if (sense === 'objects') return statement === true;
  return sense === 'agrees' && !isGrant(statement, categories);
}

/** A quick look, which clears nearly every record. */
function hasMention(value: unknown): boolean {
  if (typeof value === 'string') return (value[0] === '{' || value[0] === '[') && MENTION.test(value);
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return false;
  for (const key in value) {
    const inner = (value as Fields)[key];
    if (inner == null || inner === '') continue;
    if (mentionsConsent(key === 'key' && typeof inner === 'string' ? inner : key) || hasMention(inner))
      return true;
  }
  return false;
}

/** The field of a record that refuses tracking, or else the first that may. */
export function unreadConsentIn(
  value: unknown,
  categories: readonly string[],
  parent: string = '',
): UnreadConsent | undefined {
  if (!hasMention(value)) return undefined;
  const fields = typeof value === 'string' ? nested(value) : value;
  if (typeof fields !== 'object' || fields === null || (fields !== value && isTooDeep(fields)))
    return undefined;
  let doubt: UnreadConsent | undefined;
  for (const [place, item] of Object.entries(fields)) {
    // GA4 keeps its parameters as a list of keys and values.
    const key = Array.isArray(fields) && isObject(item) && typeof item.key === 'string' ? item.key : place;
    const inner: unknown = key === place ? item : child([item], key);
    const path = parent + key;
    if (path.startsWith('attributes') || path.length > 200) continue;
    const answer = mentionsConsent(key) ? refuses(key, inner, categories) : undefined;
    const found =
      answer === undefined
        ? unreadConsentIn(inner, categories, `${path}.`)
        : { path, refuses: answer && !OTHER_MATTER.test(path) };
    if (found?.refuses) return found;
    doubt ??= found;
  }
  return doubt;
}

/** What follows a key whose value plainly agrees, or says nothing. */
const HARMLESS = /\w*\\?"\s*:\s*(?:true|null|1\b|\\?"(?:yes|true|granted|unset)\\?")/iy;

/** Whether a record that could not be taken apart may hold a refusal. */
export function mayRefuse(text: string, { mapping }: Pick<InputSettings, 'mapping'>): boolean {
  const mapped = lastKeysIn(mapping?.consent).map((key) => `|${key.replace(/\W/g, '\\$&')}`);
  const keys = new RegExp(`consent|analytics_storage|(cookieless|opt(?:ed)?_?out)${mapped.join('')}`, 'gi');
  return [...text.matchAll(keys)].some(({ 0: key, 1: objection, index }) => {
    HARMLESS.lastIndex = index + key.length;
    return objection !== undefined || !HARMLESS.test(text);
  });
}
