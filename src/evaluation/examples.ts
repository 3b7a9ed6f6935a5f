import { withValues } from '../api/compared-values.js';
import type { Scorer } from '../scoring/scorer.js';
import type { TextBagName } from '../profiles/bags.js';
import type { Profile } from '../profiles/profile.js';
import { tripOf } from '../profiles/trip.js';
import { counted } from '../support/wording.js';
import { judge, pairKey } from './measures.js';
import type { Answer } from './method-run.js';
import type { CookieSummary, Example } from './results.js';
import type { Trial } from './trial.js';

const VALUES_SHOWN = 3;

interface Case {
  cookieId: string;
  matchedCookieId: string;
  probability?: number;
}

/** The tokens that the other bag has too, then the most used. */
function leading(bag: Map<string, number> | undefined, other?: Map<string, number>): string[] {
  const shared = (token: string): number => (other?.has(token) ? 1 : 0);
  return [...(bag ?? [])]
    .sort((a, b) => shared(b[0]) - shared(a[0]) || b[1] - a[1])
    .slice(0, VALUES_SHOWN)
    .map(([token]) => token);
}

function tripText(token: string): string {
  const { origin, destination, departureDate, returnDate, passengers } = tripOf(token);
  const join = (separator: string, ...parts: unknown[]): string => parts.filter(Boolean).join(separator);
  return join(
    ', ',
    join(' → ', origin, destination),
    join(' to ', departureDate, returnDate),
    passengers && counted(passengers, 'passenger'),
  );
}

function summarise({ cookieId, events, firstSeen, lastSeen, bags }: Profile, other: Profile): CookieSummary {
  const top = (bag: TextBagName): string[] => leading(bags[bag], other.bags[bag]);
  return {
    cookieId,
    events,
    firstSeen: new Date(firstSeen).toISOString(),
    lastSeen: new Date(lastSeen).toISOString(),
    device: [bags.browser, bags.os, bags.device].flatMap((bag) => leading(bag).slice(0, 1)).join(', '),
    cities: top('city'),
    sites: top('site'),
    trips: [...new Set(top('trip').map(tripText))],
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
      const explanation = scorer.explain(cookieId, matchedCookieId);
      const evidence = withValues(explanation?.evidence ?? [], [a, b]);
      return { outcome, probability, cookies: [summarise(a, b), summarise(b, a)], ...explanation, evidence };
    }),
  );
}
