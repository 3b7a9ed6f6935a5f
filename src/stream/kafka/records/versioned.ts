import type { z } from 'zod';
import { TripstitchError } from '../../../support/errors.js';

export function refuseNewer(what: string, version: unknown, supported: number): void {
  if (!(Number(version) > supported)) return;
  const message = `${what} has format ${Number(version)}, and this release reads up to ${supported}: upgrade tripstitch`;
  throw new TripstitchError('TRIPSTITCH_FORMAT_TOO_NEW', message);
}

export function corrupt(what: string): TripstitchError {
  // The parser's own message may quote the record, and with it a cookie id.
  const message = `${what} is not in the format of docs/topics.md: check what else writes to its topic`;
  return new TripstitchError('TRIPSTITCH_RECORD_CORRUPT', message);
}

export function isCorrupt(error: unknown): error is TripstitchError {
  return error instanceof TripstitchError && error.code === 'TRIPSTITCH_RECORD_CORRUPT';
}

export interface JsonCodec<Value> {
  encode(value: Value): Buffer;
  /** Throws TRIPSTITCH_FORMAT_TOO_NEW or TRIPSTITCH_RECORD_CORRUPT. */
  decode(bytes: Buffer): Value;
}

/** JSON objects with a `version` field. `what` names one in errors, as in "a control record". */
export function versionedJson<Value extends object>(
  what: string,
  version: number,
  shape: z.ZodType<Value>,
): JsonCodec<Value> {
  return {
    encode: (value) => Buffer.from(JSON.stringify({ version, ...value })),
    decode(bytes) {
      let json: { version?: unknown } | null;
      try {
        json = JSON.parse(bytes.toString()) as typeof json;
      } catch {
        throw corrupt(what);
      }
      refuseNewer(what, json?.version, version);
      const parsed = shape.safeParse(json);
      if (!parsed.success) throw corrupt(what);
      return parsed.data;
    },
  };
}
