import { dateOfDay } from '../events/dates.js';
import type { ClickEvent } from '../events/event.js';
import { pathStart } from '../events/url.js';
import type { SiteRules } from '../../settings/input-maps.js';
import type { EventOutcome } from '../events/event-outcome.js';
import { cabinInUrl } from './cabin.js';
import { DateOrders } from './date-order.js';
import { generalTrip, type UrlTrip } from './general-rules.js';
import { partsOf } from './parameters.js';
import { type CompiledRule, ruleFinder, tripByRule } from './site-rules.js';

/** With no return date such a trip is one way, and with no origin it is a stay. */
function statesItsTrip(event: ClickEvent): boolean {
  return (
    event.destination !== undefined &&
    event.departureDate !== undefined &&
    event.passengers !== undefined &&
    (event.origin !== undefined || event.returnDate !== undefined)
  );
}

/** Fills an event's absent trip fields from its URL. */
export class TripReader {
  /** Whether the URLs that are read count as evidence of their site's order of day and month. */
  learns: boolean = true;
  readonly orders = new DateOrders();
  private readonly ruleOf: ((site: string) => CompiledRule | null) | undefined;

  constructor(rules: SiteRules | undefined) {
    this.ruleOf = rules && ruleFinder(rules);
  }

  complete(outcome: EventOutcome): void {
    const { event } = outcome;
    const { url } = event;
    if (url === undefined) return;
    const rule = this.ruleOf?.(event.site ?? '') ?? undefined;
    if (rule === undefined && statesItsTrip(event)) {
      event.cabin ??= cabinInUrl(url);
      return;
    }
    if (url.length - pathStart(url) < 6) return;
    const trip = tripOf(url, rule);
    event.origin ??= trip.origin;
    event.destination ??= trip.destination;
    event.passengers ??= trip.passengers;
    event.cabin ??= trip.cabin;
    this.addDates(outcome, url, trip, rule, this.learns);
  }

  review(outcome: EventOutcome): void {
    const { event, unsettled } = outcome;
    if (unsettled === undefined || event.url === undefined) return;
    if (unsettled !== 'returnDate') event.departureDate = undefined;
    if (unsettled !== 'departureDate') event.returnDate = undefined;
    const notes = outcome.notes?.filter((note) => note !== 'ambiguous_url_date');
    outcome.notes = notes?.length ? notes : undefined;
    const rule = this.ruleOf?.(event.site ?? '') ?? undefined;
    this.addDates(outcome, event.url, tripOf(event.url, rule), rule, false);
    outcome.unsettled = undefined;
  }

  private addDates(
    outcome: EventOutcome,
    url: string,
    trip: UrlTrip,
    rule: CompiledRule | undefined,
    learn: boolean,
  ): void {
    const { event } = outcome;
    const [needsOut, needsBack] = [event.departureDate === undefined, event.returnDate === undefined];
    if ((trip.out ?? trip.back) === undefined || (!needsOut && !needsBack)) return;
    const { out, back, ambiguous, unsettled } = this.orders.resolve(trip, {
      site: event.site ?? '',
      url,
      timestamp: event.timestamp,
      order: rule?.dateOrder,
      learn,
    });
    event.departureDate ??= out?.date;
    if (back && (!out || back.day - out.day >= (trip.shortestStay ?? 0))) event.returnDate ??= back.date;
    else if (out && trip.nights) event.returnDate ??= dateOfDay(out.day + trip.nights);
    if (ambiguous) (outcome.notes ??= []).push('ambiguous_url_date');
    if (unsettled)
      outcome.unsettled = needsOut && needsBack ? 'both' : needsOut ? 'departureDate' : 'returnDate';
  }
}

function tripOf(url: string, rule: CompiledRule | undefined): UrlTrip {
  const parts = partsOf(url);
  if (rule === undefined) return generalTrip(parts);
  return { ...(rule.generalRules === false ? {} : generalTrip(parts)), ...tripByRule(rule, url, parts) };
}
