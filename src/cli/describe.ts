import type {
  Activity,
  CookieAnswer,
  PairAnswer,
  RuledAnswer,
  RulingMark,
  SearchAnswer,
  SimilarAnswer,
  Tally,
} from '../api/answers.js';
import { counted, percent } from '../support/wording.js';

const TRIPS_SHOWN = 15;
const VALUES_SHOWN = 5;

export function describeTrip(trip: Activity['trips'][number]): string {
  const route = [trip.origin, (trip.origin ?? trip.destination) && '->', trip.destination];
  const dates = [trip.departureDate, trip.returnDate && `to ${trip.returnDate}`];
  const parts = [route, dates].map((words) => words.filter(Boolean).join(' '));
  return [...parts, trip.passengers && counted(trip.passengers, 'passenger'), trip.cabin]
    .filter(Boolean)
    .join(', ');
}

export function field(name: string, lines: string[]): string[] {
  return lines.map((line, at) => `  ${(at === 0 ? name : '').padEnd(11)}${line}`);
}

function shorten(items: string[], most: number): string[] {
  return items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : items;
}

function values(name: string, tally: Tally): string[] {
  const all = tally.map(({ value }) => value);
  return field(name, all.length === 0 ? [] : [shorten(all, VALUES_SHOWN).join(', ')]);
}

export function describeActivity(activity: Activity): string[] {
  const { events, firstSeen, lastSeen, logins } = activity;
  const life = firstSeen === undefined ? '' : `, ${firstSeen} to ${lastSeen}`;
  return [
    ...field('Seen', [`${counted(events, 'event')}, ${counted(logins, 'login')}${life}`]),
    ...values('Cities', activity.cities),
    ...values('Sites', activity.sites),
    ...values('Browsers', activity.browsers),
    ...values('Systems', activity.systems),
    ...field('Trips', shorten(activity.trips.map(describeTrip), TRIPS_SHOWN)),
  ];
}

export function describeRuling({ kind, by, at }: RulingMark): string {
  return [kind, by && `by ${by}`, at && `at ${at}`].filter(Boolean).join(' ');
}

export function describeMatch({
  cookieId,
  probability,
  source,
  basis,
  ruling,
}: CookieAnswer['matches'][number]): string {
  return `${cookieId}  ${percent(probability)} (${basis === 'identifier' ? basis : source}${ruling ? `: ${describeRuling(ruling)}` : ''})`;
}

/** A page of a list, and how much is left out. */
export function describePage(lines: string[], total: number, nothing: string): string[] {
  if (total === 0) return [nothing];
  return lines.length < total
    ? [...lines, `Shown: ${lines.length} of ${total}. See --limit and --offset.`]
    : lines;
}

export function describeSearch({ cookie, traveller }: SearchAnswer): string[] {
  if (cookie) {
    const matches = cookie.matches.map(describeMatch);
    const rulings = cookie.rulings.map((ruling) => `${ruling.cookieId}  ${describeRuling(ruling)}`);
    const owner = traveller && `${traveller.travellerId} (${counted(traveller.cookieIds.length, 'cookie')})`;
    return [
      `Cookie ${cookie.cookieId}`,
      ...field('Traveller', [owner ?? 'none yet: it waits to be matched']),
      ...field('Matches', matches.length > 0 ? matches : ['none']),
      ...field('Rulings', rulings),
      ...describeActivity(cookie),
    ];
  }
  if (!traveller) return [];
  return [
    `Traveller ${traveller.travellerId}`,
    ...field('Cookies', traveller.cookieIds),
    ...describeActivity(traveller),
  ];
}

export function describeEvidence({
  text,
  contribution,
  values: compared,
}: PairAnswer['evidence'][number]): string {
  return `${`${contribution < 0 ? '-' : '+'}${Math.abs(contribution).toFixed(2)}`.padStart(8)}  ${text}${compared ? ` (${compared})` : ''}`;
}

function describeVerdict({ linked, summary, travellerId, ruling }: PairAnswer): string[] {
  return [
    linked ? `Linked, as traveller ${travellerId}. ${summary}` : `Not linked. ${summary}`,
    ...(ruling ? [`Ruling: ${describeRuling(ruling)}.`] : []),
  ];
}

export function describeRuled(pair: RuledAnswer): string[] {
  const parted = (pair.overrides ?? []).map(
    ({ cookieId, otherCookieId, basis }) =>
      `This parts ${cookieId} and ${otherCookieId}, in spite of their ${basis}.`,
  );
  if (!pair.replaced) return [...describeVerdict(pair), ...parted];
  const fate = pair.ruling ? 'This replaces an earlier ruling' : 'Undone';
  return [...describeVerdict(pair), ...parted, `${fate}: ${describeRuling(pair.replaced)}.`];
}

export function describePair(pair: PairAnswer): string[] {
  const { probability, threshold, score, baseline, evidence, steps } = pair;
  const lines = describeVerdict(pair);
  if (probability !== undefined) {
    lines.push(
      `Probability ${percent(probability)}${threshold === undefined ? '' : `, threshold ${percent(threshold)}`}.`,
    );
  }
  if (score !== undefined && baseline !== undefined) {
    const start = { feature: 'baseline', text: 'A candidate, before any evidence', contribution: baseline };
    lines.push('', `The pair alone scores ${percent(score)}. Its evidence, in log-odds:`);
    lines.push(...[start, ...evidence].map(describeEvidence));
  }
  if (probability !== undefined) {
    lines.push('', 'From the score to the probability:');
    for (const { probability: after, text, cookies = [] } of steps) {
      lines.push(`${percent(after).padStart(8)}  ${text}`);
      for (const one of cookies) lines.push(`${' '.repeat(12)}${one.cookieId} scores ${percent(one.score)}`);
    }
  }
  return lines;
}

export function describeSimilar({ travellerId, similar }: SimilarAnswer): string[] {
  if (similar.length === 0)
    return [`No other traveller has anything distinctive in common with ${travellerId}.`];
  return [
    `Travellers like ${travellerId}, by cosine:`,
    ...similar.map(
      (other) =>
        `  ${other.similarity.toFixed(3)}  ${other.travellerId}  ` +
        `${counted(other.cookies, 'cookie').padEnd(11)}${other.destinations.join(', ')}`,
    ),
  ];
}
