import { counted } from '../../support/wording.js';
import { mappingWarnings, mergeFindings, type PathFindings } from './mapping-check.js';
import type { Located, Note, Outcome, RefusalReason, SetAsideReason } from './outcome.js';

export const SET_ASIDE: Record<SetAsideReason, string> = {
  placeholder_cookie: 'the cookie id is a placeholder',
  placeholder_login: 'the login is a placeholder',
  crawler: "the user agent is a crawler's",
  no_consent: 'there is no consent and no cookie, as in a cookieless or anonymous mode',
  unread_consent:
    'FIELD does not allow tracking, but is not read; to erase such cookies, set --mapping consent=FIELD',
  not_a_visit:
    'it is a heartbeat, an image or script, an excluded hit, a deleted row, or a call that ties no cookie to a page or a login',
  repeat: "another file has the same event, as with a warehouse's tracks or an intraday table",
  no_cookie: 'it has no cookie, or only a login, as with a call from a server or a first request',
};

export const NOTED: Record<Note, string> = {
  scrubbed: 'personal data was removed from the URL or another field',
  placeholder_login: 'the login is a placeholder, and was left out',
  invalid_login: 'the login is too long, rounded by a spreadsheet or not text, and was left out',
  invalid_text: 'a field holds a list or an object, and was left out',
  invalid_number: 'passengers or searchLevel is not a whole number, and was left out',
  invalid_date: 'departureDate or returnDate is not a date, and was left out',
  invalid_attributes: 'attributes is not a map, and was left out',
  ambiguous_url_date:
    'a date in the URL may be day or month first, and was left out; see dateOrder in --site-rules',
  untidy_id:
    'an id ends in .0 or is in quotes, as pandas and SQL exports write them, so 1042.0 is not 1042; --tidy-ids makes them one',
  placeholder_identifier: 'an identifier is a placeholder, and was left out',
  invalid_identifier:
    'identifiers is not a map from short names to text of up to 256 characters, and what did not fit was left out',
  invalid_ip: "ip is not a visitor's address, and was left out",
  invalid_conversion: 'conversion is not a plain number such as 1234.50, and was left out',
  device_clock: "the device's clock is wrong, so the time was taken from the server's",
  ignored_consent: 'FIELD is not read; if it is consent to profiling, set --mapping consent=FIELD',
  unknown_consent: 'consent is neither a yes nor a no that is known, and is taken for a refusal',
  unknown_consent_category:
    'its choices leave out analytics, or one of --consent-categories, and are taken for a refusal; set that flag to the names that your banner uses',
  long_list: 'an attribute has more values than fit, and the last ones were left out',
};

export interface Count {
  count: number;
  /** The first few lines where it happened. */
  lines: number[];
  /** The file of those lines, when the input has several. */
  file?: string;
  /** About the first of them. */
  message: string;
}

const LINES_KEPT = 5;

/** Puts a field's name into a message. It comes from the data, and must not be able to drive a terminal. */
export function naming(message: string, field: string = 'a field'): string {
  return message.replaceAll('FIELD', () => field.replace(/\p{Cc}/gu, '?'));
}

function bump<Key>(
  counts: Map<Key, Count>,
  key: Key,
  message: string,
  { line, file, field }: { line?: number; file?: string; field?: string },
): void {
  let entry = counts.get(key);
  if (entry === undefined)
    counts.set(key, (entry = { count: 0, lines: [], file, message: naming(message, field) }));
  entry.count++;
  if (line !== undefined && file === entry.file && entry.lines.length < LINES_KEPT) entry.lines.push(line);
}

function mergeCounts<Key>(counts: Map<Key, Count>, others: Map<Key, Count>): void {
  for (const [key, other] of others) {
    const own = counts.get(key) ?? { ...other, count: 0, lines: [] };
    const lines = other.file === own.file ? other.lines : [];
    counts.set(key, {
      count: own.count + other.count,
      lines: [...own.lines, ...lines].sort((a, b) => a - b).slice(0, LINES_KEPT),
      file: own.file,
      message: lines[0] < own.lines[0] ? other.message : own.message,
    });
  }
}

function describe(verb: string, counts: Map<string, Count>): string[] {
  return [...counts].map(([reason, { count, lines, file, message }]) => {
    const more = `${file === undefined ? '' : ` of ${file}`}${count > lines.length ? ' and others' : ''}`;
    const where = lines.length === 0 ? '' : ` at line${count > 1 ? 's' : ''} ${lines.join(', ')}${more}`;
    return `${verb} ${count.toLocaleString('en')} record${count > 1 ? 's' : ''} (${reason})${where}: ${message}`;
  });
}

/** Counts outcomes by reason. */
export class Tally {
  events: number = 0;
  identifies: number = 0;
  /** The events that refuse consent. */
  withoutConsent: number = 0;
  readonly paths: PathFindings = new Map();
  readonly setAside: Map<SetAsideReason, Count> = new Map();
  readonly refused: Map<RefusalReason, Count> = new Map();
  readonly notes: Map<Note, Count> = new Map();

  add(outcome: Outcome & Partial<Pick<Located, 'line' | 'file' | 'paths'>>): void {
    if (outcome.paths) mergeFindings(this.paths, outcome.paths);
    if (outcome.kind === 'refused') return bump(this.refused, outcome.reason, outcome.message, outcome);
    if (outcome.kind === 'set_aside')
      return bump(this.setAside, outcome.reason, SET_ASIDE[outcome.reason], outcome);
    if (outcome.kind === 'event') this.events++;
    else this.identifies++;
    if (outcome.kind === 'event' && outcome.event.consent === false) this.withoutConsent++;
    if (outcome.notes) for (const note of outcome.notes) bump(this.notes, note, NOTED[note], outcome);
  }

  /** Adds another tally, which may have lost its methods on the way from a worker thread. */
  merge(other: Omit<Tally, 'add' | 'merge' | 'warnings'>): void {
    this.events += other.events;
    this.identifies += other.identifies;
    this.withoutConsent += other.withoutConsent;
    mergeFindings(this.paths, other.paths);
    mergeCounts(this.setAside, other.setAside);
    mergeCounts(this.refused, other.refused);
    mergeCounts(this.notes, other.notes);
  }

  /** A line for each thing that the user should know. */
  warnings(): string[] {
    return [
      ...mappingWarnings(this.paths),
      ...describe('refused', this.refused),
      ...describe('set aside', this.setAside),
      ...describe('kept', this.notes),
      ...(this.withoutConsent > 0 ? [`consent is refused in ${counted(this.withoutConsent, 'record')}`] : []),
    ];
  }
}
