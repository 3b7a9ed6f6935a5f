import type { ClickEvent } from './event.js';

/** What was left out of, or is doubtful about, a record that is used. */
export const NOTES = [
  'scrubbed',
  'placeholder_login',
  'invalid_login',
  'invalid_text',
  'invalid_number',
  'invalid_date',
  'invalid_attributes',
  'ambiguous_url_date',
  'untidy_id',
  'placeholder_identifier',
  'invalid_identifier',
  'invalid_ip',
  'invalid_conversion',
  'long_list',
  'device_clock',
  'ignored_consent',
  'unknown_consent',
  'unknown_consent_category',
] as const;

export type Note = (typeof NOTES)[number];

/** An event as it was read. */
export interface EventOutcome {
  kind: 'event';
  event: ClickEvent;
  notes?: Note[];
  /** The field that the note `ignored_consent` is about. */
  field?: string;
  /** The paths of the record's values that nothing read, if the reader was asked for them. */
  unread?: string[];
  /** Where a refusal of consent came from. Its event does not say. */
  site?: string;
  /** Set while the dates from the URL hang on a day-month order that the site's later URLs may yet settle. */
  unsettled?: 'departureDate' | 'returnDate' | 'both';
}
