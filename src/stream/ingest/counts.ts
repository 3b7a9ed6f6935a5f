import type { ClickEvent } from '../../input/events/event.js';
import { type Meter, type MetricName, VIEWS } from './metrics.js';

/** Counts for one batch, reported once it has succeeded. A metric costs too much to touch for every event. */
export class Counts {
  private readonly name: MetricName;
  private readonly counts: Map<string, number> = new Map();

  constructor(name: MetricName) {
    this.name = name;
  }

  add(label: string, times: number = 1): void {
    this.counts.set(label, (this.counts.get(label) ?? 0) + times);
  }

  has(label: string): boolean {
    return this.counts.has(label);
  }

  report(meter: Meter): void {
    for (const [label, times] of this.counts) meter(this.name, times, label);
  }
}

export function reportViews(events: readonly ClickEvent[], meter: Meter): void {
  const seen = {
    url: 0,
    site: 0,
    trip: 0,
    location: 0,
    device: 0,
    product: 0,
    language: 0,
    attributes: 0,
    login: 0,
  };
  for (const event of events) {
    if (event.url !== undefined) seen.url++;
    if (event.site !== undefined) seen.site++;
    if ((event.origin ?? event.destination ?? event.departureDate) !== undefined) seen.trip++;
    if ((event.city ?? event.country) !== undefined) seen.location++;
    if ((event.userAgent ?? event.browser ?? event.os) !== undefined) seen.device++;
    if ((event.productType ?? event.productName) !== undefined) seen.product++;
    if (event.language !== undefined) seen.language++;
    if (event.attributes !== undefined) seen.attributes++;
    if (event.userKey !== undefined) seen.login++;
  }
  for (const view of VIEWS) meter('ingest_view_events_total', seen[view], view);
}
