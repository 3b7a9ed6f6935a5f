import { TripstitchError } from '../support/errors.js';
import type { Outcome } from '../input/sources/outcome.js';
import { applyToProfile, type Content, type Delivery, deliveryOf, repeatsAmong } from '../profiles/apply.js';
import { admit, type ConsentTimes, isRefused, noConsentTimes } from '../profiles/consent.js';
import { capProfile, emptyProfile, mergeProfile, type Profile } from '../profiles/profile.js';
import type { Directory } from './directory.js';
import { type Match, matchesAmong } from './matches.js';
import { type SearchedTrip, tripsOf } from './trips.js';

export const MOST_RESOLVED_EVENTS = 1000;

export interface ResolveRequest {
  /** One cookie's latest events, in any supported source. */
  events: readonly unknown[];
  /** By default, the linker's threshold. */
  minProbability?: number;
}

export interface ResolveAnswer {
  /** Null if the cookie is new and like nobody, or may not be profiled. */
  travellerId: string | null;
  /** Best first. */
  matches: Match[];
  trips: SearchedTrip[];
}

export type Resolver = Pick<
  Directory,
  'read' | 'isErased' | 'consentOf' | 'profiles' | 'membership' | 'pairsOf' | 'foresee'
>;

function badRequest(message: string): TripstitchError {
  return new TripstitchError('TRIPSTITCH_BAD_REQUEST', message);
}

function deliveriesOf(outcomes: readonly Outcome[]): Delivery[] {
  const deliveries = outcomes.flatMap((outcome, at) => {
    if (outcome.kind === 'refused') throw badRequest(`events/${at}: ${outcome.message}`);
    return outcome.kind === 'set_aside' ? [] : [deliveryOf(outcome)];
  });
  if (deliveries.some(({ cookieId }) => cookieId !== deliveries[0].cookieId))
    throw badRequest('the events are of several cookies: send one request for each');
  return deliveries;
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

/** Says whose cookie this is, from the events in a request. It stores nothing, and changes no later result. */
export async function resolve(
  directory: Resolver,
  { events, minProbability }: ResolveRequest,
): Promise<ResolveAnswer> {
  if (events.length > MOST_RESOLVED_EVENTS) throw badRequest(`send at most ${MOST_RESOLVED_EVENTS} events`);
  if (minProbability !== undefined && !(minProbability >= 0 && minProbability <= 1))
    throw badRequest('minProbability must be from 0 to 1');
  const nobody: ResolveAnswer = { travellerId: null, matches: [], trips: [] };
  const outcomes = events.map((record) => directory.read(record));
  const deliveries = deliveriesOf(outcomes);
  const isUnwelcome = outcomes.some(
    (outcome) => outcome.kind === 'set_aside' && ['no_consent', 'crawler'].includes(outcome.reason),
  );
  if (deliveries.length === 0 || isUnwelcome) return nobody;
  const [{ cookieId }] = deliveries;
  if (await directory.isErased(cookieId)) return nobody;

  const consent = { ...noConsentTimes(), ...(await directory.consentOf(cookieId)) };
  const { refusedAt } = consent;
  let held: Profile | undefined = (await directory.profiles([cookieId])).at(0);
  const profile = profileAfter(deliveries, held, consent);
  if (profile === undefined) return nobody;
  if (consent.refusedAt > refusedAt && (held?.firstSeen ?? Infinity) <= consent.refusedAt) held = undefined;

  const own = held && (await directory.membership(cookieId));
  const isDecided = own && profile.events === held?.events && loginsOf(profile) === loginsOf(held);
  const pairs = await (isDecided ? directory.pairsOf(cookieId) : directory.foresee(profile, minProbability));
  const likely = matchesAmong(pairs, cookieId, minProbability);
  const others = await directory.profiles(likely.map((match) => match.cookieId));
  const matches = likely.filter((match) => others.some((other) => other.cookieId === match.cookieId));
  const best = matches.length > 0 ? await directory.membership(matches[0].cookieId) : undefined;
  return {
    travellerId: (best ?? own)?.travellerId ?? null,
    matches,
    trips: tripsOf(held ? [held, ...others] : others),
  };
}
