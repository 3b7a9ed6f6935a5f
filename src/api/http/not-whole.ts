import { TripstitchError } from '../../support/errors.js';

/** A part of a shared pool cannot be asked for now. */
export class NotWhole extends TripstitchError {
  /** The `reason` is worded to follow "because". */
  constructor(
    readonly reason: string,
    cause?: unknown,
  ) {
    super('TRIPSTITCH_NOT_READY', `a part of the pool is missing, because ${reason}: try again`, {
      cause,
      retryable: true,
    });
  }
}
