/** Stable across releases, so that callers can branch on it. */
export type ErrorCode = `TRIPSTITCH_${Uppercase<string>}`;

/** A failure that the user can act on. Its message is one line: the cause, and what to do. */
export class TripstitchError extends Error {
  override readonly name: string = 'TripstitchError';
  readonly code: ErrorCode;
  /** Whether the same call may succeed later, unchanged. */
  readonly retryable: boolean;

  constructor(code: ErrorCode, message: string, options: { cause?: unknown; retryable?: boolean } = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.retryable = options.retryable ?? false;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
