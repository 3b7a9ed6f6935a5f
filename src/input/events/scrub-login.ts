import { memoise } from '../../support/memo.js';
import type { ClickEvent } from './event.js';
import { REDACTED } from './personal-names.js';
import { isHashedUserId } from './user-key.js';

const TEXT_FIELDS = [
  'url',
  'site',
  'userAgent',
  'device',
  'city',
  'productType',
  'productName',
  'origin',
  'destination',
  'cabin',
] as const;

/** Whether an id is too unusual to be a count, a code or a place's id by chance. */
export function isDistinctive(id: string): boolean {
  if (/^[\d.-]+$/.test(id)) return id.length >= 7;
  if (/[a-z][_-]\d/i.test(id)) return true;
  return id.length >= (/[\d@]/.test(id) ? 5 : 8);
}

function isSought(id: string): boolean {
  return !isHashedUserId(id) && isDistinctive(id);
}

/** Finds a user id as a whole word: as it is, percent-encoded or in base64. */
const patternOf = memoise(1000, (id: string): RegExp | null => {
  if (!isSought(id)) return null;
  const bytes = Buffer.from(id);
  const encoded = encodeURIComponent(bytes.toString());
  const base64 = bytes.toString('base64').replace(/=+$/, '');
  const spellings = [id, encoded, encodeURIComponent(encoded), base64, bytes.toString('base64url')];
  const any = [...new Set(spellings)].map((text) => text.replace(/\W/g, '\\$&')).join('|');
  return new RegExp(String.raw`(?<=^|[^a-z\d]|%(?:25)?[\da-f]{2})(?:${any})(?![a-z\d])`, 'gi');
});

export function withoutLogin(text: string, userId: string): string {
  const pattern = patternOf(userId);
  return pattern ? text.replace(pattern, REDACTED) : text;
}

/** Removes an event's own user id from wherever else it stands, and says whether it stood anywhere. */
export function scrubLogin(event: ClickEvent, userId: string): boolean {
  if (!isSought(userId)) return false;
  // Most events do not hold the id, and a pattern for each login would cost more than reading them.
  const clues = [
    /^[a-z\d]*/.exec(userId.toLowerCase())?.[0] ?? '',
    btoa(encodeURIComponent(userId).slice(0, 3)),
  ];
  let isFound = false;
  const scrubbed = (text: string): string | undefined => {
    if (text.length < userId.length) return text;
    const mayHold = text.toLowerCase().includes(clues[0]) || text.includes(clues[1]);
    const rest = mayHold ? withoutLogin(text, userId) : text;
    isFound ||= rest !== text;
    return rest === REDACTED ? undefined : rest;
  };
  for (const field of TEXT_FIELDS) event[field] &&= scrubbed(event[field]);
  if (event.attributes) {
    const kept = Object.entries(event.attributes).flatMap(([name, text]) => {
      const rest = scrubbed(text);
      return rest === undefined ? [] : [[name, rest] as const];
    });
    event.attributes = kept.length > 0 ? Object.fromEntries(kept) : undefined;
  }
  return isFound;
}
