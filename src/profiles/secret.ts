// The one rule for the secret of a store: a state folder, or a deployment. Under another secret, one person's
// logins would pass for two people's, and every cookie that showed both for a shared device.
import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { keyedHash } from '../input/events/user-key.js';
import { TripstitchError } from '../support/errors.js';

export const secretRecordSchema = z.object({
  salt: z.string().min(1),
  /** `keyedHash(salt, secret)`. */
  fingerprint: z.string().min(1),
  /** Only if the store made it. One that the user gave is never stored. */
  secret: z.string().min(1).optional(),
});

/** What a store keeps of its secret. */
export type SecretRecord = z.infer<typeof secretRecordSchema>;

export interface SettledSecret {
  /** To be used as `userKeySecret`. Undefined is the public key, which only an earlier release's store has. */
  secret: string | undefined;
  record: SecretRecord;
}

export function fits({ salt, fingerprint }: SecretRecord, secret: string | undefined): boolean {
  return keyedHash(salt, secret) === fingerprint;
}

/** Whether the store's secret is one that the user must give. */
export function needsSecret(record: SecretRecord): boolean {
  return !fits(record, record.secret);
}

function refusal(record: SecretRecord, given: string | undefined): string {
  if (record.secret !== undefined) return 'made a secret of its own: unset TRIPSTITCH_USER_KEY_SECRET';
  if (fits(record, undefined)) return 'was made with no secret: unset TRIPSTITCH_USER_KEY_SECRET';
  return `was made with ${given === undefined ? 'a' : 'another'} user-key secret: give the same TRIPSTITCH_USER_KEY_SECRET as then`;
}

/**
 * The secret that a store is to use, and the record that it must keep before it stores any hash.
 *
 * @param recorded `new` for an empty store, and `unrecorded` for one that an earlier release filled without a record.
 * @param given The user's secret.
 * @param store What an error calls the store, such as "the state".
 */
export function settleSecret(
  recorded: SecretRecord | 'new' | 'unrecorded',
  given: string | undefined,
  store: string,
): SettledSecret {
  if (typeof recorded === 'string') {
    const own = recorded === 'new' && given === undefined ? randomBytes(32).toString('hex') : undefined;
    const [salt, secret] = [randomBytes(16).toString('hex'), given ?? own];
    return { secret, record: { salt, fingerprint: keyedHash(salt, secret), ...(own && { secret: own }) } };
  }
  const secret = given ?? recorded.secret;
  if (fits(recorded, secret)) return { secret, record: recorded };
  throw new TripstitchError('TRIPSTITCH_SETTINGS', `${store} ${refusal(recorded, given)}`);
}
