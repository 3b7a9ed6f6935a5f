// Shortlists drawn at random, with a model in which every column counts, so that any input left unloaded shows.
import { ANONYMOUS_COLUMNS } from '../../src/linking/rescoring/anonymous-rivals.js';
import { LOGIN_COLUMNS } from '../../src/linking/rescoring/login-rivals.js';
import type { Shortlist } from '../../src/matching/scorer.js';
import { DAY_MS } from '../../src/profiles/trip.js';
import { seededRandom } from '../../src/random.js';

export const SETTINGS = { maxTravellerCookies: 10, identifierTypes: ['email=proof:3'] };

export const range = (length: number) => Array.from({ length }, (_, at) => at);

function committee(columns: typeof LOGIN_COLUMNS, bias: number) {
  const all = Object.values(columns);
  const weights = all.map(({ direction }, at) =>
    at === 0 ? 0.6 : (direction || (at % 2 ? 0.3 : -0.3)) * 0.4,
  );
  const linear = {
    bias,
    weights,
    halfway: all.map(({ halfway = 1 }, at) => (at === 0 ? 0 : halfway)),
    typical: weights,
  };
  return [{ heldOut: [0, 0], linear, forest: { width: all.length, baseline: 0, trees: [] } }];
}

export function inventedModel(version = 'a', threshold = 0.3) {
  const rivals = {
    login: committee(LOGIN_COLUMNS, -1.6),
    anonymous: committee(ANONYMOUS_COLUMNS, -1.5),
    faint: { free: 1, taken: 1 },
  };
  const calibration = { slope: 1.1, shift: 0 };
  return {
    version,
    threshold,
    rivals,
    calibration,
    verified: true,
    trainedOn: { cookies: 500 },
    quality: { recall: 0.9 },
    curve: [],
  };
}

/** Under the paper's method scores stand as they are. */
export const PLAIN_MODEL = {
  version: 'plain',
  threshold: 0.5,
  verified: true,
  trainedOn: { cookies: 0 },
  quality: {},
  curve: [],
};

export function shortlistOf(
  cookieId: string,
  scores: Record<string, number> = {},
  rest: Partial<Shortlist> = {},
): Shortlist {
  const candidates = Object.entries(scores).map(([other, score]) => ({ cookieId: other, events: 1, score }));
  const firstSeen = cookieId.charCodeAt(0);
  return { cookieId, events: 1, firstSeen, lastSeen: firstSeen, candidates, ...rest };
}

/** No id is a part of another, and each holds characters that a careless encoding would trip on. */
export const idAt = (at: number) => `<é ${at}\n>`;

/** Cookies stand in a row and list their neighbours. Some are in a knot, a burst, or a login too large to trust. */
export function inventedPool(seed: number, size: number) {
  const random = seededRandom(seed);
  const below = (most: number) => Math.floor(random() * most);
  const events = range(size).map(() => 1);
  function draw(at: number): Shortlist {
    if (random() < 0.15) events[at]++;
    const isKnot = at < 32;
    const others = isKnot ? range(32) : range(below(4)).map(() => (at + size - 6 + below(13)) % size);
    const candidates = [...new Set(others)]
      .filter((other) => other !== at)
      .map((other) => ({
        cookieId: idAt(other),
        events: events[other],
        score: isKnot ? 0.8 + 0.1 * random() : 0.02 + 0.97 * random() ** 3,
      }))
      .sort((a, b) => b.score - a.score);
    const isBurst = at >= 40 && at < 75;
    const firstSeen = (isBurst ? 100 + random() / 10 : (at * 37) % 365) * DAY_MS;
    const logins = [`near ${at >> 2}`, `near ${at >> 2}`, 'junk', `strangers ${at % 5}`];
    return {
      cookieId: idAt(at),
      events: events[at],
      firstSeen,
      lastSeen: firstSeen + (random() < 0.2 ? 20 * DAY_MS : 0),
      look: isBurst ? 99 : at % 7,
      login: logins[below(7)],
      setAside: random() < 0.03 ? 'crawler' : undefined,
      identifiers: random() < 0.15 ? [`email=${below(size / 12)}`] : undefined,
      candidates,
    };
  }
  return { random, below, draw };
}

export function nameOf({ cookieId, matchedCookieId }: { cookieId: string; matchedCookieId: string }) {
  return [cookieId, matchedCookieId].sort().join('');
}
