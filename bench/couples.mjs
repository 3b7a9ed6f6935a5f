// How often two people who plan one trip, or share one search, become one traveller. The data is synthetic.
//
// usage: node bench/couples.mjs [PEOPLE]
import { linkAll } from '../dist/batch/match-all.js';
import { browse } from '../dist/evaluation/simulation/browse.js';
import { planVisits } from '../dist/evaluation/simulation/people.js';
import { profilesOf, simulate, SIMULATION_DEFAULTS } from '../dist/evaluation/simulation/simulate.js';
import { DAY_MS } from '../dist/profiles/trip.js';
import { hashPair } from '../dist/support/hash.js';
import { train } from '../dist/training/train.js';

const people = Number(process.argv[2] ?? 2000);
const mix = { ...SIMULATION_DEFAULTS, sharedDeviceShare: 0, officeShare: 0, crawlerShare: 0 };

/** The second person's visits, given the first's. Each has devices and habits of their own. */
const KINDS = {
  // They live in one town, and search the trip that the first is planning.
  couples: (first, own) =>
    own.map((visit) => ({
      ...visit,
      place: first[0].place,
      cookie: { ...visit.cookie, language: first[0].cookie.language },
      trip: (first.findLast(({ time }) => time <= visit.time) ?? first[0]).trip,
    })),
  // The second opens the pages of one visit of the first, an hour later.
  friends: ([shared], own) => [
    ...own,
    {
      ...own[0],
      seed: shared.seed,
      site: shared.site,
      trip: shared.trip,
      searches: 1,
      time: shared.time + 3_600_000,
    },
  ],
};

const twos = Object.entries(KINDS).flatMap(([kind, visitsOf], turn) =>
  Array.from({ length: people / 20 }, (_, at) => {
    const time = mix.start + (at % mix.days) * DAY_MS;
    const [first, own] = [0, 1].map((side) =>
      planVisits({ seed: hashPair(100 + 2 * turn + side, at), time, today: Math.ceil(time / DAY_MS) }, mix),
    );
    return { kind, sides: [first, visitsOf(first, own)] };
  }),
);
const events = [...simulate({ people }).events, ...twos.flatMap(({ sides }) => sides.flat().flatMap(browse))];
const { model, scored } = await train(profilesOf(events.sort((a, b) => a.timestamp - b.timestamp)), {
  siameseBudgetMs: 0,
});

const rows = [0.5, 0.9, 0.99].map((threshold) => {
  const { linker } = linkAll(scored, model, { threshold, maxTravellerCookies: 25 });
  const idsOf = (visits) => visits.map(({ cookie }) => linker.membership(cookie.cookieId).travellerId);
  const merged = twos.filter(({ sides }) => idsOf(sides[0]).some((id) => idsOf(sides[1]).includes(id)));
  const counts = Object.keys(KINDS).map((name) => [name, merged.filter(({ kind }) => kind === name).length]);
  return { threshold, of: people / 20, ...Object.fromEntries(counts) };
});
console.table(rows);
