// Where visits come from, and what they buy. It adds no event and has its own random stream, so browsing is the same without it.
import type { ClickEvent } from '../../input/events/event.js';
import { hashPair } from '../../support/hash.js';
import { seededRandom } from '../../support/random.js';
import { between, pick } from './chance.js';
import type { Visit } from './people.js';

/** Advertising brings people, who mostly come back by other ways. A repeat makes a channel likelier. */
const FIRST_CHANNELS = ['paid_search', 'paid_search', 'metasearch', 'metasearch', 'social', 'organic_search'];
const LATER_CHANNELS = ['direct', 'direct', 'direct', 'email', 'organic_search', 'paid_search'];

const CHECKOUT_LEVEL = 3;
/** The chance that a visit which reaches a checkout books. */
const BOOKS = { first: 0.3, later: 0.8 };

/** Returns the channel of a visit, and makes its last checkout a booking if it books. */
export function addCommerce(visit: Visit, events: readonly ClickEvent[]): string {
  const random = seededRandom(hashPair(visit.seed, -1));
  const channel = pick(random, visit.isFirst ? FIRST_CHANNELS : LATER_CHANNELS);
  const checkout = events.findLast(({ searchLevel }) => searchLevel === CHECKOUT_LEVEL);
  if (checkout && random() < (visit.isFirst ? BOOKS.first : BOOKS.later))
    checkout.conversion = between(random, 60, 400) * visit.trip.passengers;
  return channel;
}
