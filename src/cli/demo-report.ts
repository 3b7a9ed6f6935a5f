import type { CookieAnswer } from '../api/answers.js';
import { explainPair } from '../api/explain.js';
import { lookUpCookie } from '../api/lookup.js';
import type { Pair } from '../linking/decisions.js';
import type { Demo } from '../evaluation/simulation/demo.js';
import { layOut } from '../evaluation/report/table.js';
import { counted, grouped, percent } from '../support/wording.js';
import { describeEvidence, describeTrip } from './describe.js';

const EXAMPLES = 3;
const REASONS = 3;

function describeCookie({ cookieId, browsers, systems, cities, trips }: CookieAnswer): string {
  const [trip] = trips.toSorted((a, b) => b.events - a.events);
  const habits = `${browsers[0].value} on ${systems[0].value}, ${cities[0].value}`;
  return `  ${cookieId}  ${habits}${trip ? `: ${describeTrip({ ...trip, cabin: undefined })}` : ''}`;
}

async function describeExample(
  { directory, truth }: Demo,
  { cookieId, matchedCookieId, probability }: Pair,
): Promise<string[]> {
  const { evidence, summary } = await explainPair(directory, cookieId, matchedCookieId);
  const inFavour = evidence.filter(({ contribution }) => contribution > 0).slice(0, REASONS);
  const against = evidence.filter(({ contribution }) => contribution < 0).slice(0, 1);
  const right = truth.get(cookieId) === truth.get(matchedCookieId);
  return [
    `Match at ${percent(probability)}, which the simulator says is ${right ? 'right' : 'wrong'}`,
    describeCookie(await lookUpCookie(directory, matchedCookieId)),
    describeCookie(await lookUpCookie(directory, cookieId)),
    `  ${summary}`,
    ...[...inFavour, ...against].map(describeEvidence),
    '',
  ];
}

function describeAttribution({ attribution: { cookies, logins, tripstitch, truth } }: Demo): string[] {
  const rows = Object.entries({
    Cookies: cookies,
    'Logins alone': logins,
    tripstitch,
    'The truth': truth,
  }).map(([name, { bookings, rightChannel, beganElsewhere, rightlyElsewhere }]) => [
    name,
    percent(rightChannel / (bookings || 1)),
    grouped(beganElsewhere),
    grouped(rightlyElsewhere),
  ]);
  const header = ['Identity', 'First channel right', 'Seen to begin on another cookie', 'Rightly'];
  return [
    `Where ${counted(truth.bookings, 'booking')} began. Logins alone have the logins that were withheld from tripstitch.`,
    layOut({ header, rows }),
  ];
}

/** Examples from the sure end to the doubtful, right or wrong as they fall, and then the accuracy. */
export async function demoReport(demo: Demo): Promise<string> {
  const { trained, streamed, accuracy } = demo;
  const ranked = demo.pairs
    .filter(({ source }) => source === 'model')
    .sort((a, b) => b.probability - a.probability);
  const examples = new Set(
    Array.from({ length: EXAMPLES }, (_, at) => ranked[Math.floor(((at + 0.5) * ranked.length) / EXAMPLES)]),
  );
  const lines = [''];
  for (const pair of examples) if (pair) lines.push(...(await describeExample(demo, pair)));
  lines.push(
    `Trained on ${counted(trained.events, 'event')} of ${counted(trained.cookies, 'cookie')}, then streamed ` +
      `${counted(streamed.events, 'event')} with ${counted(streamed.cookies, 'new cookie')}.`,
    `  Precision  ${accuracy.found > 0 ? percent(accuracy.precision) : 'no links'}  (${accuracy.right.toLocaleString('en')} right of ${counted(accuracy.found, 'link')} to new cookies)`,
    `  Claimed    ${percent(accuracy.claimed)}  (their mean probability)`,
    `  Recall     ${percent(accuracy.recall)}  (of ${counted(accuracy.truePairs, 'true pair')})`,
    `  F1         ${percent(accuracy.f1)}`,
    ...demo.findings,
    '',
    ...describeAttribution(demo),
    '',
    'This data is synthetic, so these figures say nothing of yours. To measure that:',
    '  tripstitch evaluate EVENTS --labels CSV --out DIR',
  );
  return lines.join('\n');
}
