import { activityOf, tally } from '../directory/activity.js';
import type { Tally } from '../directory/answers.js';
import type { Scorer } from '../matching/scorer.js';
import type { Profile } from '../profiles/profile.js';
import { tripOf } from '../profiles/trip.js';
import { judge, pairKey } from './measures.js';
import type { Answer } from './method-run.js';
import type { CookieSummary, Example } from './results.js';
import type { Trial } from './trial.js';

const VALUES_SHOWN = 3;
const REASONS_SHOWN = 4;

interface Case {
  cookieId: string;
  matchedCookieId: string;
  probability?: number;
}

/** The values that the other cookie has too, then the most used. */
function leading(own: Tally, other: Tally): Tally {
  const shared = new Set(other.map(({ value }) => value));
  return own
    .toSorted((a, b) => Number(shared.has(b.value)) - Number(shared.has(a.value)))
    .slice(0, VALUES_SHOWN);
}

function summarise(profile: Profile, other: Profile): CookieSummary {
  const { events, firstSeen = '', lastSeen = '', browsers, systems, devices } = activityOf([profile]);
  const top = (bag: 'city' | 'site' | 'trip'): Tally =>
    leading(tally(profile.bags[bag]), tally(other.bags[bag]));
  return {
    cookieId: profile.cookieId,
    events,
    firstSeen,
    lastSeen,
    device: [browsers, systems, devices].flatMap(([usual]) => usual?.value ?? []).join(', '),
    cities: top('city').map(({ value }) => value),
    sites: top('site').map(({ value }) => value),
    trips: top('trip').map(({ value, events: searches }) => ({ ...tripOf(value), events: searches })),
  };
}

/** Evenly spaced cases, so that they are typical and not the best. */
function spaced(cases: readonly Case[], count: number): Case[] {
  const taken = Math.min(count, cases.length);
  return Array.from({ length: taken }, (_, at) => cases[Math.floor(((at + 0.5) * cases.length) / taken)]);
}

export function pickExamples({ pool, truth, queries }: Trial, answer: Answer, scorer: Scorer): Example[] {
  const byProbability = (a: Case, b: Case): number => (b.probability ?? -1) - (a.probability ?? -1);
  const linked = judge(answer.linked, truth).sort(byProbability);
  const found = new Set(linked.map(pairKey));
  const chances = new Map(answer.scored.map((pair) => [pairKey(pair), pair.probability]));
  const truePairs = queries.flatMap((cookieId) =>
    truth.matchesOf(cookieId).map((matchedCookieId) => ({ cookieId, matchedCookieId })),
  );
  const missed = [...new Map(truePairs.map((pair) => [pairKey(pair), pair]))]
    .filter(([key]) => !found.has(key))
    .map(([key, pair]) => ({ ...pair, probability: chances.get(key) }))
    .sort(byProbability);
  const picked: [Example['outcome'], Case[]][] = [
    [
      'right',
      spaced(
        linked.filter(({ right }) => right),
        4,
      ),
    ],
    ['wrong', linked.filter(({ right }) => !right).slice(0, 2)],
    ['missed', spaced(missed, 2)],
  ];
  const profiles = new Map(pool.map((profile) => [profile.cookieId, profile]));
  return picked.flatMap(([outcome, cases]) =>
    cases.map(({ cookieId, matchedCookieId, probability }): Example => {
      const [a, b] = [cookieId, matchedCookieId]
        .map((id) => profiles.get(id) as Profile)
        .sort((x, y) => x.firstSeen - y.firstSeen);
      const evidence = scorer.explain(cookieId, matchedCookieId)?.evidence.slice(0, REASONS_SHOWN) ?? [];
      return { outcome, probability, cookies: [summarise(a, b), summarise(b, a)], evidence };
    }),
  );
}
