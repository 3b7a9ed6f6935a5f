import { memoise } from '../../support/memo.js';
import { pathStart, percentDecode } from '../events/url.js';
import type { SiteRule, SiteRules } from '../../settings/input-maps.js';
import { cabinOf } from './cabin.js';
import { findDates } from './date-texts.js';
import type { UrlTrip } from './general-rules.js';
import type { UrlParts } from './parameters.js';
import { placeOf } from './places.js';

export interface CompiledRule extends SiteRule {
  expressions: RegExp[];
}

/** A field stops at the character that follows it in the pattern, so matching never has to search far. */
function compile(pattern: string): RegExp {
  const pieces = pattern.split(/\{(\w+)\}/);
  const escape = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  const source = pieces.map((piece, at) => {
    if (at % 2 === 0) return escape(piece);
    const stop = escape(pieces[at + 1].slice(0, 1)).replace('-', '\\-');
    const date = String.raw`\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}|`;
    return `(?<${piece}>${piece.endsWith('Date') ? date : ''}[^/?&#${stop}]{1,120})`;
  });
  return new RegExp(source.join(''));
}

/** Finds a site's rule. A rule for a domain also serves its subdomains. */
export function ruleFinder(rules: SiteRules): (site: string) => CompiledRule | null {
  const compiled = new Map(
    Object.entries(rules).map(([site, rule]) => [
      site.toLowerCase(),
      { ...rule, expressions: (rule.patterns ?? []).map(compile) },
    ]),
  );
  return memoise(20_000, (site: string) => {
    const labels = site.toLowerCase().split('.');
    return labels.map((_, at) => compiled.get(labels.slice(at).join('.'))).find(Boolean) ?? null;
  });
}

/** The fields that a rule finds. Those that it does not find are absent. */
export function tripByRule(rule: CompiledRule, url: string, { parameters }: UrlParts): UrlTrip {
  const rest = percentDecode(url.slice(pathStart(url)));
  const matched = rule.expressions.map((expression) => expression.exec(rest)?.groups).find(Boolean);
  const values = (field: keyof NonNullable<SiteRule['parameters']>): string[] => {
    const names = [rule.parameters?.[field] ?? []].flat();
    const given = names.flatMap(
      (name) => parameters.find((parameter) => parameter.name === name)?.value ?? [],
    );
    return given.length > 0 ? given : matched?.[field] === undefined ? [] : [matched[field]];
  };
  const place = (value: string | undefined): string | undefined =>
    value && (placeOf(value)?.text ?? value.slice(0, 120));
  const [cabin] = values('cabin');
  const counts = values('passengers').flatMap((value) => value.match(/\d+/g) ?? []);
  const passengers = counts.reduce((total, count) => total + Number(count), 0);
  const trip: UrlTrip = {
    origin: place(values('origin')[0]),
    destination: place(values('destination')[0]),
    out: findDates(values('departureDate')[0] ?? '')[0]?.text,
    back: findDates(values('returnDate')[0] ?? '')[0]?.text,
    passengers: passengers > 0 && passengers < 1000 ? passengers : undefined,
    cabin: cabin && (cabinOf(cabin, 'cabin') ?? cabin.slice(0, 120)),
  };
  return Object.fromEntries(Object.entries(trip).filter(([, value]) => value !== undefined));
}
