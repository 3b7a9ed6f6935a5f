import { hashPair } from '../../support/hash.js';
import { HOUR_MS } from '../../profiles/profile.js';
import { DAY_MS } from '../../profiles/trip.js';
import { seededRandom } from '../../support/random.js';
import { type Arrival, type Mix, planVisits, type Visit } from './people.js';

const ORDINARY: Mix = {
  loginShare: 0,
  singleCookieShare: 1,
  sharedDeviceShare: 0,
  officeShare: 0,
  crawlerShare: 0,
};

/** How long each kind of crowd lasts, and what its members take from the first of them besides place and device. */
const CROWDS: { lastsMs: number; shared: (first: Visit) => Partial<Visit> }[] = [
  // A sale: all search one offer.
  { lastsMs: 6 * HOUR_MS, shared: ({ trip }) => ({ trip }) },
  // A test account, signed in on every cookie.
  { lastsMs: 20 * DAY_MS, shared: ({ cookie }) => ({ userKey: `test-${cookie.cookieId}` }) },
  // A browser that keeps no cookie for more than one search.
  { lastsMs: 7 * DAY_MS, shared: () => ({ searches: 1 }) },
];

/** The visits of strangers who look alike, one each. The kinds of crowd take turns. */
export function planCrowd(arrival: Arrival, turn: number, size: number): Visit[] {
  const random = seededRandom(arrival.seed);
  const { lastsMs, shared } = CROWDS[turn % CROWDS.length];
  const visits = Array.from(
    { length: size },
    (_, at) => planVisits({ ...arrival, seed: hashPair(arrival.seed, 1000 + at) }, ORDINARY)[0],
  );
  const [first] = visits;
  return visits.map((visit) => ({
    ...visit,
    time: first.time + Math.floor(random() * lastsMs),
    cookie: {
      ...first.cookie,
      cookieId: visit.cookie.cookieId,
      personId: visit.cookie.personId,
      kind: 'crowd',
    },
    site: first.site,
    place: first.place,
    ...shared(first),
  }));
}
