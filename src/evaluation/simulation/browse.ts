import type { ClickEvent } from '../../input/events/event.js';
import { hashText } from '../../support/hash.js';
import { DAY_MS } from '../../profiles/trip.js';
import { type Random, seededRandom } from '../../support/random.js';
import { between, exponential, pick, pickPopular } from './chance.js';
import type { Visit } from './people.js';
import { PLACES } from './places.js';
import type { Search } from './sites.js';

function isoDate(day: number): string {
  return new Date(day * DAY_MS).toISOString().slice(0, 10);
}

/** People try nearby dates and other places, so a search seldom repeats the plan exactly. */
function varySearch(random: Random, { trip, cookie }: Visit): Search {
  const crawler = cookie.kind === 'crawler';
  const from = crawler ? pick(random, PLACES) : trip.from;
  let to = crawler || random() < 0.2 ? pickPopular(random, PLACES) : trip.to;
  while (to === from) to = pick(random, PLACES);
  const shift = crawler ? between(random, 0, 180) : random() < 0.45 ? between(random, -1, 3) : 0;
  const departure = trip.departureDay + shift;
  const nights = trip.nights + (random() < 0.25 ? between(random, 1, 2) : 0);
  const returnDate = trip.nights === 0 ? undefined : isoDate(departure + nights);
  return {
    from,
    to,
    departureDate: isoDate(departure),
    returnDate,
    passengers: trip.passengers,
    cabin: trip.cabin,
  };
}

/** The page views of one visit, in time order. */
export function browse(visit: Visit): ClickEvent[] {
  const { cookie, site, place } = visit;
  const random = seededRandom(visit.seed);
  const events: ClickEvent[] = [];
  let timestamp = visit.time;

  function view(path: string, searchLevel: number): ClickEvent {
    const event: ClickEvent = {
      cookieId: cookie.cookieId,
      timestamp,
      url: `https://${site.host}${path}`,
      site: site.host,
      userAgent: cookie.userAgent,
      browser: cookie.device.browser,
      os: cookie.device.os,
      city: place.city,
      country: place.country,
      language: cookie.language,
      productType: site.productType,
      searchLevel,
    };
    if (cookie.device.model !== undefined) event.device = cookie.device.model;
    if (visit.userKey !== undefined) event.userKey = visit.userKey;
    events.push(event);
    timestamp += 1000 + Math.floor(exponential(random, cookie.kind === 'crawler' ? 500 : 60_000));
    return event;
  }

  if (random() < 0.4) view(site.landing(cookie.language), 0);
  for (let count = 0; count < visit.searches; count++) {
    const search = varySearch(random, visit);
    const offer = (hashText(search.to.airport) & 0xfff0) + between(random, 0, 15);
    const depth = cookie.kind === 'crawler' ? 1 : pickPopular(random, [1, 2, 2, 3]);
    for (let level = 1; level <= depth; level++) {
      const event = view(site.page(search, level, offer), level);
      event.destination = search.to.airport;
      event.departureDate = search.departureDate;
      if (search.returnDate !== undefined) event.returnDate = search.returnDate;
      if (site.productType !== 'car') event.passengers = search.passengers;
      if (site.productType === 'flight') {
        event.origin = search.from.airport;
        event.cabin = search.cabin;
      }
    }
  }
  return events;
}
