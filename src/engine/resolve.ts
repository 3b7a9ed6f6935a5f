import { isoText } from '../input/events/iso-text.js';
import type { Outcome } from '../input/sources/outcome.js';
import { applyToProfile, type Content, type Delivery, deliveryOf, repeatsAmong } from '../profiles/apply.js';
import { admit, type ConsentTimes, isRefused, noConsentTimes } from '../profiles/consent.js';
import { capProfile, emptyProfile, mergeProfile, type Profile } from '../profiles/profile.js';
import { setAsideReason } from '../profiles/set-aside.js';
import type { ResolveSettings } from '../settings/groups/resolve.js';
import { TripstitchError } from '../support/errors.js';
import type { Directory } from './directory.js';
import { type Match, matchesAmong } from './matches.js';
import { type SearchedTrip, tripsOf } from './trips.js';

export const MOST_RESOLVED_EVENTS = 1000;
/** A wrong match shows one person another's trips, so it takes more than a link does. */
export const USUAL_MIN_PROBABILITY = 0.9;

export interface ResolveRequest {
  /** One cookie's latest events, in any supported source. */
  events: readonly unknown[];
  minProbability?: number;
}

export interface ResolveRules extends ResolveSettings {
  /** Whether a login or an identifier in the request may link. If not, a caller could guess one to see its trips. */
  trustsLogins: boolean;
}

export interface ResolveAnswer {
  /** Null if the cookie is new and like nobody, has been used by several people, or may not be profiled. */
  travellerId: string | null;
  /** Best first. */
  matches: Match[];
  /** Those that have not departed, the most recently searched first. */
  trips: SearchedTrip[];
}

function nobody(): ResolveAnswer {
  return { travellerId: null, matches: [], trips: [] };
}

function badRequest(message: string): TripstitchError {
  return new TripstitchError('TRIPSTITCH_BAD_REQUEST', message);
}

/** Empty if the events may not be profiled. */
function deliveriesOf(outcomes: readonly Outcome[]): Delivery[] {
  const deliveries = outcomes.flatMap((outcome, at) => {
    if (outcome.kind === 'refused') throw badRequest(`events/${at}: ${outcome.message}`);
    return outcome.kind === 'set_aside' ? [] : [deliveryOf(outcome)];
  });
  if (deliveries.some(({ cookieId }) => cookieId !== deliveries[0].cookieId))
    throw badRequest('the events are of several cookies: send one request for each');
  const isUnwelcome = outcomes.some(
    (outcome) =>
      outcome.kind === 'set_aside' && ['no_consent', 'unread_consent', 'crawler'].includes(outcome.reason),
  );
  return isUnwelcome ? [] : deliveries;
}

/** The profile that the cookie would have after these records. Undefined if it has not consented to one. */
function profileAfter(
  deliveries: readonly Delivery[],
  held: Profile | undefined,
  consent: ConsentTimes,
): Profile | undefined {
  let contents: Content[] = [];
  for (const { content, refusesConsent } of deliveries) {
    if (refusesConsent) return undefined;
    const admission = admit(consent, content);
    if (admission === 'erase') [held, contents] = [undefined, []];
    if (admission === 'admit') contents.push(content);
  }
  if (isRefused(consent)) return undefined;
  const profile = emptyProfile(deliveries[0].cookieId);
  if (held) mergeProfile(profile, held);
  // A site sends its events to the stream too, so those that are no later than the profile are in it already.
  const news = contents.flatMap((content) =>
    typeof content !== 'string' && content.timestamp <= profile.lastSeen ? (content.userKey ?? []) : content,
  );
  applyToProfile(profile, news, repeatsAmong([]));
  capProfile(profile);
  return profile;
}

function loginsOf(profile: Profile | undefined): number {
  return profile?.bags.login?.size ?? 0;
}

/** The date of the request, by the clock of its latest event. */
function todayOf(deliveries: readonly Delivery[]): string {
  const times = deliveries.flatMap(({ content }) => (typeof content === 'string' ? [] : content.timestamp));
  return isoText(times.length > 0 ? Math.max(...times) : Date.now()).slice(0, 10);
}

/** Says whose cookie this is, from the events in a request. It stores nothing, and changes no later result. */
export async function resolve(
  directory: Directory,
  { events, minProbability }: ResolveRequest,
  { resolveFloor, trustsLogins }: ResolveRules,
): Promise<ResolveAnswer> {
  if (events.length > MOST_RESOLVED_EVENTS) throw badRequest(`send at most ${MOST_RESOLVED_EVENTS} events`);
  if (minProbability !== undefined && !(minProbability >= 0 && minProbability <= 1))
    throw badRequest('minProbability must be from 0 to 1');
  const deliveries = deliveriesOf(events.map((record) => directory.read(record)));
  if (deliveries.length === 0 || directory.isErased(deliveries[0].cookieId)) return nobody();
  const [{ cookieId }] = deliveries;

  const [times, stored] = await Promise.all([directory.consentOf(cookieId), directory.profiles([cookieId])]);
  const consent = { ...noConsentTimes(), ...times };
  const { refusedAt } = consent;
  let held: Profile | undefined = stored.at(0);
  const profile = profileAfter(deliveries, held, consent);
  // Nobody can tell whose a shared device's trips are.
  if (profile === undefined || setAsideReason(profile) === 'shared_device') return nobody();
  if (consent.refusedAt > refusedAt && (held?.firstSeen ?? Infinity) <= consent.refusedAt) held = undefined;
  const hasNewLogin = loginsOf(profile) > loginsOf(held);
  if (!trustsLogins)
    Object.assign(profile.bags, { login: held?.bags.login, identifier: held?.bags.identifier });

  const own = held && directory.membership(cookieId);
  const least = Math.max(minProbability ?? USUAL_MIN_PROBABILITY, resolveFloor);
  const isDecided = own && profile.events === held?.events && loginsOf(profile) === loginsOf(held);
  // Only a caller who asks for it goes below the linker's threshold.
  const pairs = isDecided
    ? directory.pairsOf(cookieId)
    : await directory.foresee(profile, minProbability === undefined ? undefined : least);
  const linked = matchesAmong(pairs, cookieId);
  const others = new Map(
    (await directory.profiles(linked.map((one) => one.cookieId))).map((one) => [one.cookieId, one]),
  );
  // The new login may be another person's than theirs. To say which would confirm a guess.
  const isInDoubt = hasNewLogin && !trustsLogins && [...others.values()].some((other) => loginsOf(other) > 0);
  const stays = isInDoubt ? [] : linked.filter((match) => others.has(match.cookieId));
  const matches = stays.filter(({ probability }) => probability >= least);

  const companions = own ? directory.members(own.travellerId).filter((other) => other !== cookieId) : [];
  const keepsId = companions.length === 0 || stays.some((match) => companions.includes(match.cookieId));
  const best = matches.length > 0 ? directory.membership(matches[0].cookieId) : undefined;
  const today = todayOf(deliveries);
  const profiles = [
    ...(held ? [held] : []),
    ...matches.map((match) => others.get(match.cookieId) as Profile),
  ];
  return {
    travellerId: (best ?? (keepsId ? own : undefined))?.travellerId ?? null,
    matches,
    trips: tripsOf(profiles).filter(({ departureDate = today }) => departureDate >= today),
  };
}
