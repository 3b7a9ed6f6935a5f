import type { ClickEvent } from '../events/event.js';
import { withoutEmails } from '../events/scrub.js';
import type { Outcome } from './outcome.js';

const FIELDS = [
  'url',
  'browser',
  'city',
  'origin',
  'destination',
  'departureDate',
  'returnDate',
  'passengers',
  'cabin',
  'userKey',
] as const satisfies (keyof ClickEvent)[];

/** Further sites are counted together. */
const MAX_SITES = 10_000;
/** Further attributes or unread fields of a site are not counted. */
const MAX_NAMES = 300;

const HOW_TO_KEEP =
  'An unread field that tells people apart, such as a screen size or a tier, helps matching: keep it with --mapping attributes.NAME=FIELD';

export interface SiteSummary {
  site: string;
  events: number;
  identifies: number;
  /** Records that refuse consent, and so erase their cookie. They are not among the events. */
  consentRefusals: number;
  /** The number of events without each field. */
  missing: Record<string, number>;
  /** The number of events with each attribute. */
  attributes: Record<string, number>;
  /** The number of events whose record had a value that nothing read, by its path. */
  unread: Record<string, number>;
  /** These three are counts by reason. */
  setAside: Record<string, number>;
  refused: Record<string, number>;
  notes: Record<string, number>;
}

function bump(counts: Record<string, number>, key: string): void {
  counts[key] = (counts[key] ?? 0) + 1;
}

/** A name comes from the data, so it may be personal, and must not be able to drive a terminal. */
function countNames(counts: Record<string, number>, names: readonly string[]): void {
  let room: number | undefined;
  for (const given of names) {
    const name = given in counts ? given : withoutEmails(given).replace(/\p{Cc}/gu, '?');
    if (name in counts || (room = (room ?? MAX_NAMES - Object.keys(counts).length) - 1) >= 0)
      bump(counts, name);
  }
}

function commonestFirst(counts: Record<string, number>): Record<string, number> {
  return Object.fromEntries(Object.entries(counts).sort((a, b) => b[1] - a[1]));
}

function sum(counts: Record<string, number>): number {
  return Object.values(counts).reduce((total, count) => total + count, 0);
}

function recordsOf(site: SiteSummary): number {
  return site.events + site.identifies + site.consentRefusals + sum(site.setAside) + sum(site.refused);
}

function listed(label: string, counts: Record<string, number>, show: (count: number) => string): string[] {
  const items = Object.entries(counts).filter(([, count]) => count > 0);
  return items.length === 0
    ? []
    : [`  ${label.padEnd(10)} ${items.map(([name, count]) => `${name} ${show(count)}`).join(', ')}`];
}

/** What was read, what was missing and what was refused, by site. */
export class Summary {
  private readonly bySite = new Map<string, SiteSummary>();

  add(outcome: Outcome): void {
    const site = this.entry(
      (outcome.kind === 'event' ? outcome.event.site : undefined) ?? outcome.site ?? '(no site)',
    );
    if (outcome.kind === 'refused') return bump(site.refused, outcome.reason);
    if (outcome.kind === 'set_aside') return bump(site.setAside, outcome.reason);
    for (const note of outcome.notes ?? []) bump(site.notes, note);
    if (outcome.kind === 'identify') {
      site.identifies++;
      return;
    }
    if (outcome.event.consent === false) {
      site.consentRefusals++;
      return;
    }
    site.events++;
    for (const field of FIELDS) if (outcome.event[field] === undefined) site.missing[field]++;
    countNames(site.attributes, Object.keys(outcome.event.attributes ?? {}));
    countNames(site.unread, outcome.unread ?? []);
  }

  /** The busiest first. */
  sites(): SiteSummary[] {
    return [...this.bySite.values()].sort(
      (a, b) => recordsOf(b) - recordsOf(a) || (a.site < b.site ? -1 : 1),
    );
  }

  text(): string {
    const number = (count: number): string => count.toLocaleString('en');
    const blocks = this.sites().map((site) => {
      const { events, identifies, missing } = site;
      const found = Object.fromEntries(FIELDS.map((field) => [field, events - missing[field]]));
      return [
        // A site's name comes from the data, and must not be able to drive a terminal.
        `${site.site.replace(/\p{Cc}/gu, '?')}: ${number(events)} of ${number(recordsOf(site))} records are events`,
        ...listed('read', { ...found, 'identify calls': identifies }, number),
        ...listed('missing', missing, number),
        ...listed('attributes', commonestFirst(site.attributes), number),
        ...listed('unread', commonestFirst(site.unread), number),
        ...listed('consent', { refusals: site.consentRefusals }, number),
        ...listed('set aside', site.setAside, number),
        ...listed('refused', site.refused, number),
        ...listed('notes', site.notes, number),
      ].join('\n');
    });
    if (this.sites().some(({ unread }) => Object.keys(unread).length > 0)) blocks.push(HOW_TO_KEEP);
    return `${blocks.join('\n\n')}\n`;
  }

  private entry(name: string): SiteSummary {
    const site = this.bySite.size >= MAX_SITES && !this.bySite.has(name) ? '(other sites)' : name;
    let entry = this.bySite.get(site);
    if (entry === undefined) {
      const missing = Object.fromEntries(FIELDS.map((field) => [field, 0]));
      this.bySite.set(
        site,
        (entry = {
          site,
          events: 0,
          identifies: 0,
          consentRefusals: 0,
          missing,
          attributes: Object.create(null) as Record<string, number>,
          unread: Object.create(null) as Record<string, number>,
          setAside: {},
          refused: {},
          notes: {},
        }),
      );
    }
    return entry;
  }
}
