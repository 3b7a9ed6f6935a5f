import type { Note, Outcome, RefusalReason, SetAsideReason } from './outcome.js';

const SET_ASIDE: Record<SetAsideReason, string> = {
  placeholder_cookie: 'the cookie id is a placeholder',
  placeholder_login: 'the login is a placeholder',
  crawler: "the user agent is a crawler's",
  no_consent: 'there is no consent, and no cookie',
  not_a_visit: 'it is a heartbeat, or a call that names no page and no login',
};

export const NOTED: Record<Note, string> = {
  scrubbed: 'personal data was removed from the URL or attributes',
  placeholder_login: 'the login is a placeholder, and was left out',
  unkeyed_login:
    'the user id was hashed with a public key; set TRIPSTITCH_USER_KEY_SECRET before you store any',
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
  unkeyed_identifier:
    'an identifier or address was hashed with a public key; set TRIPSTITCH_USER_KEY_SECRET before you store any',
  invalid_identifier:
    'identifiers is not a map from short names to text of up to 256 characters, and what did not fit was left out',
  invalid_ip: "ip is not a visitor's address, and was left out",
  invalid_conversion: 'conversion is not a plain number such as 1234.50, and was left out',
  long_list: 'an attribute has more values than fit, and the last ones were left out',
};

export interface Count {
  count: number;
  /** The first few lines where it happened. */
  lines: number[];
  /** About the first of them. */
  message: string;
}

const LINES_KEPT = 5;

function bump<Key>(counts: Map<Key, Count>, key: Key, message: string, line: number | undefined): void {
  let entry = counts.get(key);
  if (entry === undefined) counts.set(key, (entry = { count: 0, lines: [], message }));
  entry.count++;
  if (line !== undefined && entry.lines.length < LINES_KEPT) entry.lines.push(line);
}

function mergeCounts<Key>(counts: Map<Key, Count>, others: Map<Key, Count>): void {
  for (const [key, other] of others) {
    const own = counts.get(key) ?? { count: 0, lines: [], message: other.message };
    counts.set(key, {
      count: own.count + other.count,
      lines: [...own.lines, ...other.lines].sort((a, b) => a - b).slice(0, LINES_KEPT),
      message: other.lines[0] < own.lines[0] ? other.message : own.message,
    });
  }
}

function describe(verb: string, counts: Map<string, Count>): string[] {
  return [...counts].map(([reason, { count, lines, message }]) => {
    const more = count > lines.length ? ' and others' : '';
    const where = lines.length === 0 ? '' : ` at line${count > 1 ? 's' : ''} ${lines.join(', ')}${more}`;
    return `${verb} ${count.toLocaleString('en')} record${count > 1 ? 's' : ''} (${reason})${where}: ${message}`;
  });
}

/** Counts outcomes by reason. */
export class Tally {
  events: number = 0;
  identifies: number = 0;
  readonly setAside: Map<SetAsideReason, Count> = new Map();
  readonly refused: Map<RefusalReason, Count> = new Map();
  readonly notes: Map<Note, Count> = new Map();

  add(outcome: Outcome & { line?: number }): void {
    if (outcome.kind === 'refused') return bump(this.refused, outcome.reason, outcome.message, outcome.line);
    if (outcome.kind === 'set_aside')
      return bump(this.setAside, outcome.reason, SET_ASIDE[outcome.reason], outcome.line);
    if (outcome.kind === 'event') this.events++;
    else this.identifies++;
    if (outcome.notes) for (const note of outcome.notes) bump(this.notes, note, NOTED[note], outcome.line);
  }

  /** Adds another tally, which may have lost its methods on the way from a worker thread. */
  merge(other: Pick<Tally, 'events' | 'identifies' | 'setAside' | 'refused' | 'notes'>): void {
    this.events += other.events;
    this.identifies += other.identifies;
    mergeCounts(this.setAside, other.setAside);
    mergeCounts(this.refused, other.refused);
    mergeCounts(this.notes, other.notes);
  }

  /** A line for each thing that the user should know. */
  warnings(): string[] {
    return [
      ...describe('refused', this.refused),
      ...describe('set aside', this.setAside),
      ...describe('kept', this.notes),
    ];
  }
}
