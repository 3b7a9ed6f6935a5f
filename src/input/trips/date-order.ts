import { type DateOrder, dateOfDay, DAY_MS, type Reading } from '../events/dates.js';
import { hasYear, readingsOfText, type TripDates } from './date-texts.js';

/** Trips are searched from a day in the past, to allow for time zones, to as far ahead as hotels sell. */
const EARLIEST_LEAD_DAYS = -1;
const LATEST_LEAD_DAYS = 550;
const FARTHEST_DAYS = 20 * 365;
/** The share of a site's evidence that one order must have. */
const AGREEMENT = 0.95;
/** With this much evidence, more is not worth waiting for. */
const SETTLED_VOTES = 50;
const MAX_SITES = 50_000;

/** One host may serve several countries, each with its own order of day and month. */
const LOCALE = /(?:\/|(?:locale|lang|language|culture)=)[a-z]{2}(?:[-_][a-z]{2}(?![\w-])|\/[a-z]{2}\/)/i;

type Votes = Record<DateOrder, number>;

/** How often a site's dates fitted one order only: by the calendar, or by the time of the event. */
interface Evidence {
  calendar: Votes;
  timing: Votes;
}

/** By site, locale and spelling. It can be posted between threads. */
export type DateEvidence = Map<string, Evidence>;

interface Choice {
  order: DateOrder | undefined;
  out: Reading | undefined;
  back: Reading | undefined;
}

export interface ResolvedDates {
  out?: Reading;
  back?: Reading;
  ambiguous?: boolean;
  /** Whether more of the site's URLs could change the answer. */
  unsettled?: boolean;
}

export interface DateContext {
  site: string;
  url: string;
  timestamp: number;
  /** An order that the user has configured. */
  order: DateOrder | undefined;
  learn: boolean;
}

/** A date with no year is the next such day from `fromDay`. */
function readings(text: string | undefined, fromDay: number): Reading[] {
  if (text === undefined) return [];
  if (hasYear(text)) return readingsOfText(text);
  const year = Number(dateOfDay(fromDay).slice(0, 4));
  const next = [year, year + 1]
    .flatMap((one) => readingsOfText(`${text} ${one}`))
    .find(({ day }) => day >= fromDay);
  return next ? [next] : [];
}

/** The ways to read both dates in one order. */
function choicesOf(outs: Reading[], backs: Reading[]): Choice[] {
  if (![...outs, ...backs].some(({ order }) => order))
    return [{ order: undefined, out: outs[0], back: backs[0] }];
  const pick = (all: Reading[], order: DateOrder): Reading | undefined =>
    all.find((one) => (one.order ?? order) === order);
  return (['dmy', 'mdy', 'ymd'] as const)
    .map((order) => ({ order, out: pick(outs, order), back: pick(backs, order) }))
    .filter(({ out, back }) => (out || outs.length === 0) && (back || backs.length === 0));
}

function agree(choices: Choice[]): boolean {
  return choices.every(
    ({ out, back }) => out?.day === choices[0].out?.day && back?.day === choices[0].back?.day,
  );
}

/** A site may use several spellings, each in its own order. */
function shapeOf(spelling: string): string {
  return `${/\D/.exec(spelling)?.[0] ?? spelling.length}${/\D\d{4}$/.test(spelling)}`;
}

function total(votes: Votes): number {
  return votes.dmy + votes.mdy + votes.ymd;
}

function leader(votes: Votes): DateOrder | undefined {
  return (['dmy', 'mdy', 'ymd'] as const).find(
    (order) => votes[order] > 0 && votes[order] >= AGREEMENT * total(votes),
  );
}

/** Reads dates such as 04/03/2025 by what each site's other URLs have shown. In doubt it reads none. */
export class DateOrders {
  private sites: DateEvidence = new Map();

  get evidence(): DateEvidence {
    return this.sites;
  }

  replace(evidence: DateEvidence): void {
    this.sites = evidence;
  }

  /** Adds what another reader has seen, and returns a copy of all that is now known of those sites. */
  add(more: DateEvidence): DateEvidence {
    const sums: DateEvidence = new Map();
    for (const [key, other] of more) {
      const own = this.evidenceOf(key);
      for (const kind of ['calendar', 'timing'] as const)
        for (const order of ['dmy', 'mdy', 'ymd'] as const) own[kind][order] += other[kind][order];
      sums.set(key, { calendar: { ...own.calendar }, timing: { ...own.timing } });
    }
    return sums;
  }

  resolve(dates: TripDates, context: DateContext): ResolvedDates {
    const today = Math.floor(context.timestamp / DAY_MS);
    const outs = readings(dates.out, today + EARLIEST_LEAD_DAYS);
    const choices = choicesOf(outs, readings(dates.back, outs[0]?.day ?? today));
    // Eight digits of an id often spell a date, but rarely one of our time.
    if (choices.every(({ out, back }) => Math.abs(((out ?? back)?.day ?? Infinity) - today) > FARTHEST_DAYS))
      return {};
    if (choices[0].order === undefined) return choices[0];
    if (context.order) return choices.find(({ order }) => order === context.order) ?? {};

    const timely = choices.filter(({ out, back }) => {
      const lead = ((out ?? back)?.day ?? NaN) - today;
      const stay = out && back ? back.day - out.day : 0;
      return lead >= EARLIEST_LEAD_DAYS && lead <= LATEST_LEAD_DAYS && stay >= 0 && stay <= 366;
    });
    const spelling = dates.out ?? dates.back ?? '';
    const locale = LOCALE.exec(context.url)?.[0].toLowerCase();
    const evidence = this.evidenceOf(`${context.site} ${locale} ${shapeOf(spelling)}`);
    if (context.learn && choices.length === 1) evidence.calendar[choices[0].order]++;
    else if (context.learn && timely.length === 1 && timely[0].order) evidence.timing[timely[0].order]++;
    if (agree(choices)) return choices[0];

    // The site comes before the event's time, since people do open old links.
    const inOrder = (order: DateOrder | undefined): Choice | undefined =>
      choices.find((choice) => choice.order === order);
    const shown = leader(evidence.calendar);
    const usual = shown ?? (total(evidence.calendar) === 0 ? leader(evidence.timing) : undefined);
    const isOftenShown = total(evidence.timing) >= 5;
    const chosen =
      inOrder(shown ?? (isOftenShown ? usual : undefined)) ??
      (timely.length > 0 && agree(timely) ? timely[0] : inOrder(usual)) ??
      // Nobody who writes dots and a full year puts the month first.
      (/^\d+\.\d+\.\d{4}$/.test(spelling) && evidence.calendar.mdy === 0 ? inOrder('dmy') : undefined);
    const unsettled = total(evidence.calendar) + total(evidence.timing) < SETTLED_VOTES;
    return { out: chosen?.out, back: chosen?.back, ambiguous: chosen === undefined, unsettled };
  }

  private evidenceOf(key: string): Evidence {
    let evidence = this.sites.get(key);
    if (evidence === undefined) {
      if (this.sites.size >= MAX_SITES) this.sites.clear();
      evidence = { calendar: { dmy: 0, mdy: 0, ymd: 0 }, timing: { dmy: 0, mdy: 0, ymd: 0 } };
      this.sites.set(key, evidence);
    }
    return evidence;
  }
}
