import type { ClickEvent } from '../input/events/event.js';
import type { Changes } from '../linking/decisions.js';
import type { Scorer, Shortlist } from '../scoring/scorer.js';
import { addEvents, capProfile, emptyProfile, HOUR_MS, type Profile } from '../profiles/profile.js';
import { DAY_MS } from '../profiles/trip.js';
import { judge, linkMeasures, mean, pairKey, type ScoredPair } from './measures.js';
import type { Replay } from './results.js';
import { type KnownCookie, profileOf, withLogin } from './sample.js';
import { idsOf, oldAndNew, Truth } from './trial.js';

/** A cookie is scored again once its events have grown by one of these factors. */
const GROWTHS = [1.5, 2, 3, 5, 10];
const SCORINGS_A_COOKIE = 5;
/** How many times, in all, the cookies that went quiet with unscored events are caught up. */
const SWEEPS = 50;

const AGES: [string, number][] = [
  ['at once', 0],
  ['1 min', 60_000],
  ['10 min', 600_000],
  ['1 hour', HOUR_MS],
  ['1 day', DAY_MS],
  ['1 week', 7 * DAY_MS],
  ['ever', Number.MAX_SAFE_INTEGER],
];

/** A method that has been trained on the history, and holds it. */
export interface Matcher {
  scorer: Scorer;
  linker: { update(shortlist: Shortlist): void; settle(): Changes };
}

/** The old cookies as they stood at `from`: no later event, and no login that was shown later. */
function historyOf(old: readonly KnownCookie[], from: number): Profile[] {
  return old.flatMap(({ events, login, since }) => {
    const past = events.filter(({ timestamp }) => timestamp < from);
    if (past.length === 0) return [];
    return since < from ? withLogin(profileOf(past), login) : profileOf(past);
  });
}

/** The cookies whose owner had an earlier one, which are all that can be matched on arrival. */
function returning(cookies: readonly KnownCookie[]): KnownCookie[] {
  const seen = new Set<string>();
  return cookies.filter(({ login }) => seen.size === seen.add(login).size);
}

/** The finest pace that keeps the cost in bounds, which busy cookies would otherwise multiply. */
function growthFor(cookies: readonly KnownCookie[]): number {
  const doublings = mean(cookies.map(({ events }) => Math.log2(events.length)));
  return GROWTHS.find((growth) => doublings / Math.log2(growth) <= SCORINGS_A_COOKIE) ?? Math.max(...GROWTHS);
}

function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
}

function timing(
  waits: { ms: number; events: number }[],
  cookies: number,
): Pick<Replay, 'timeToMatch' | 'matchedWithin'> {
  const times = waits.map(({ ms }) => ms);
  const medianEvents = quantile(
    waits.map(({ events }) => events),
    0.5,
  );
  return {
    timeToMatch:
      waits.length > 0
        ? { medianMs: quantile(times, 0.5), p90Ms: quantile(times, 0.9), medianEvents }
        : undefined,
    matchedWithin: AGES.map(([label, ms]) => ({
      label,
      ms,
      share: times.filter((time) => time <= ms).length / (cookies || 1),
    })),
  };
}

/** Trains on the time before the first new cookie, then takes the remaining events one by one. */
export async function replay(
  cookies: readonly KnownCookie[],
  train: (history: Profile[]) => Promise<Matcher>,
): Promise<Replay> {
  const [old, fresh] = oldAndNew(cookies);
  const from = fresh[0].profile.firstSeen;
  const truth = new Truth(cookies, idsOf(fresh));
  const history = historyOf(old, from);
  const { scorer, linker } = await train(history);
  const profiles = new Map(history.map((profile) => [profile.cookieId, profile]));
  const scoredAt = new Map(history.map(({ cookieId, events }) => [cookieId, events]));
  const standing = new Map<string, ScoredPair>();
  const everLinked: ScoredPair[] = [];
  const waits = new Map<string, { ms: number; events: number }>();

  const decide = (due: Profile[], now: number): void => {
    for (const profile of due) {
      capProfile(profile);
      scorer.upsert(profile);
      scoredAt.set(profile.cookieId, profile.events);
    }
    for (const shortlist of scorer.shortlist(due.map(({ cookieId }) => cookieId))) linker.update(shortlist);
    const { matches, retractions } = linker.settle();
    for (const pair of retractions) standing.delete(pairKey(pair));
    for (const pair of matches) {
      if (!standing.has(pairKey(pair))) everLinked.push(pair);
      standing.set(pairKey(pair), pair);
      if (!truth.same(pair.cookieId, pair.matchedCookieId)) continue;
      for (const cookieId of [pair.cookieId, pair.matchedCookieId].filter((id) => !waits.has(id))) {
        const { firstSeen, events } = profiles.get(cookieId) as Profile;
        waits.set(cookieId, { ms: now - firstSeen, events });
      }
    }
  };

  const events: ClickEvent[] = cookies
    .flatMap((cookie) => cookie.events.filter(({ timestamp }) => timestamp >= from))
    .sort((a, b) => a.timestamp - b.timestamp);
  const behind = (quietSince: number): Profile[] =>
    [...profiles.values()].filter(
      (one) => one.lastSeen <= quietSince && scoredAt.get(one.cookieId) !== one.events,
    );
  const growth = growthFor(fresh);
  const sweepEvery = Math.ceil(events.length / SWEEPS);
  events.forEach((event, at) => {
    const { cookieId, timestamp: now } = event;
    const profile = profiles.get(cookieId) ?? emptyProfile(cookieId);
    profiles.set(cookieId, profile);
    addEvents(profile, [event]);
    if (profile.events >= growth * (scoredAt.get(cookieId) ?? 0)) decide([profile], now);
    if (at === events.length - 1) decide(behind(now), now);
    else if (at > 0 && at % sweepEvery === 0) decide(behind(events[at - sweepEvery].timestamp), now);
  });

  const { precision, recall, f1 } = linkMeasures(judge(standing.values(), truth), truth.pairs);
  const linked = judge(everLinked, truth);
  const expected = [...idsOf(returning(cookies))].filter((cookieId) => truth.tested.has(cookieId));
  const matched = expected.flatMap((cookieId) => waits.get(cookieId) ?? []);
  return {
    from: new Date(from).toISOString(),
    events: events.length,
    growth,
    precision,
    recall,
    f1,
    linked: linked.length,
    precisionWhenLinked: linkMeasures(linked, truth.pairs).precision,
    retracted: linked.filter((pair) => !standing.has(pairKey(pair))).length,
    returningCookies: expected.length,
    matchedCookies: matched.length,
    ...timing(matched, expected.length),
  };
}
