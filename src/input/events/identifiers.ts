import { createHash } from 'node:crypto';
import { foldName } from '../../settings/field-names.js';
import { placeholdersWith, placeholderTest } from './placeholders.js';
import { keyedHash } from './user-key.js';

/** A type is stored in the clear, so it must be a name, and not a value put in a name's place. */
export function isIdentifierType(type: string): boolean {
  return /^[A-Za-z][\w -]{0,31}$/.test(type) && !/\d{5}/.test(type);
}

function digest(algorithm: string, text: string): string {
  return createHash(algorithm).update(text).digest('hex');
}

/** One spelling for each value. An e-mail address becomes the SHA-256 that mailing tools put in their links. */
function usualSpelling(value: string): string {
  if (/^[^@\s]+@[^@\s]+$/.test(value)) return digest('sha256', value.toLowerCase());
  return /^[\da-f-]{32,}$/i.test(value) ? value.toLowerCase() : value;
}

/**
 * Makes the function that hashes an identifier, or gives undefined for a placeholder. The prefix is the
 * version of the hash, and a hash is its own hash, so an event may be read any number of times.
 */
export function identifierHasher(
  placeholders: readonly string[],
  secret?: string,
): (type: string, value: string) => string | undefined {
  const isPlaceholder = placeholderTest(placeholders);
  // A tag that hashes a missing address gives everybody the hash of "" or of "undefined".
  const hashedPlaceholders = new Set(
    ['', ...placeholdersWith(placeholders)].flatMap((text) =>
      ['md5', 'sha1', 'sha256'].map((name) => digest(name, text)),
    ),
  );
  return (type, value) => {
    if (/^i1_[0-9a-f]{32}$/.test(value)) return value;
    const spelled = usualSpelling(value);
    if (isPlaceholder(value) || hashedPlaceholders.has(spelled)) return undefined;
    return `i1_${keyedHash(`\0identifier\0${foldName(type)}\0${spelled}`, secret)}`;
  };
}
