import type { EventOutcome, Note } from '../events/event-outcome.js';
import type { PathFindings } from './mapping-check.js';

export { type EventOutcome, type Note, NOTES } from '../events/event-outcome.js';

// These lists are closed, so they can be used as metric labels.

/** Why a sound record is not used. */
export const SET_ASIDE_REASONS = [
  'placeholder_cookie',
  'placeholder_login',
  'crawler',
  'no_consent',
  'unread_consent',
  'not_a_visit',
  'no_cookie',
  'repeat',
] as const;

/** Why a record cannot be read. */
export const REFUSAL_REASONS = [
  'empty_record',
  'invalid_json',
  'invalid_encoding',
  'not_a_record',
  'server_log',
  'wrong_field_count',
  'missing_cookie_id',
  'invalid_cookie_id',
  'missing_timestamp',
  'invalid_timestamp',
  'timestamp_out_of_range',
  'ambiguous_date',
  'record_too_large',
  'nested_too_deeply',
  'url_too_long',
  'field_too_long',
  'too_many_attributes',
  'too_many_identifiers',
] as const;

/** With these, the record was not read far enough to know whether it refuses consent. */
export const UNREAD_REASONS: ReadonlySet<string> = new Set<RefusalReason>([
  'invalid_json',
  'invalid_encoding',
  'not_a_record',
  'wrong_field_count',
  'record_too_large',
  'nested_too_deeply',
]);

export type SetAsideReason = (typeof SET_ASIDE_REASONS)[number];
export type RefusalReason = (typeof REFUSAL_REASONS)[number];

export interface Refusal {
  kind: 'refused';
  reason: RefusalReason;
  /** One line. It holds no id, URL or other personal data, so it may be logged. */
  message: string;
  site?: string;
}

export type Outcome =
  | EventOutcome
  | { kind: 'identify'; cookieId: string; userKey: string; timestamp?: number; site?: string; notes?: Note[] }
  | { kind: 'set_aside'; reason: SetAsideReason; site?: string; field?: string }
  | Refusal;

/** The file that records come from. It can be posted to a worker thread. */
export interface Origin {
  /** On disk. */
  path: string;
  /** Its name within the archive at `path`, or empty text. */
  member: string;
  /** Its name in messages, when the input has several. */
  file?: string;
  /** Those of its Hive partition. */
  columns?: Record<string, string>;
  /** The table of a Segment warehouse that it is named after. */
  table?: string;
}

/** An outcome, and the line of its file where the record starts (for Parquet and Avro, its row). */
export type Located = Outcome & {
  line: number;
  /** The record's number, in a JSON document, whose lines do not tell records apart. */
  place?: number;
  /** Which it is, from 0, where a line or a row holds several. */
  turn?: number;
  /** Set on a refusal. */
  origin?: Origin;
  /** Set when the input has several files. */
  file?: string;
  /** How the mapping has fared so far. It rides on the last outcome of a batch, and so reaches every tally. */
  paths?: PathFindings;
};

export function refuse(reason: RefusalReason, message: string): Refusal {
  return { kind: 'refused', reason, message };
}

export function locate(outcome: Outcome, line: number): Located {
  const located = outcome as Located;
  located.line = line;
  return located;
}
