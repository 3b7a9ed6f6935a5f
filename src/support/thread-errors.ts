import { type ErrorCode, TripstitchError } from './errors.js';

/** An error loses its class and its own fields on the way between threads, so a coded one travels as data. */
export interface PostedError {
  coded: { code: ErrorCode; message: string; retryable: boolean };
}

/** What to post in place of something thrown. */
export function toPosted(thrown: unknown): unknown {
  if (!(thrown instanceof TripstitchError)) return thrown;
  const { code, message, retryable } = thrown;
  return { coded: { code, message, retryable } } satisfies PostedError;
}

export function fromPosted(posted: unknown): unknown {
  const coded = (posted as Partial<PostedError> | undefined)?.coded;
  return coded ? new TripstitchError(coded.code, coded.message, coded) : posted;
}
