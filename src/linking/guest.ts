// A guest is a cookie that is judged once, for a request, and leaves no trace in the linker.
import { SCORE_FLOOR, type Shortlist } from '../scoring/scorer.js';
import { SmallMap } from '../support/small-map.js';
import type { GroupingRules } from './clustering/grouping.js';
import { type CandidateGraph, Cookie } from './graph.js';
import type { Beliefs } from './rescoring/beliefs.js';

function guestOf(shortlist: Shortlist, graph: CandidateGraph): Cookie {
  const guest = new Cookie(shortlist.cookieId);
  guest.shortlist = shortlist;
  guest.login = guest.linkable ? shortlist.login : undefined;
  const siblings = [...graph.withLogin(guest.login ?? '')].filter(({ id }) => id !== guest.id);
  // Nobody has been judged against a login that is new to the pool, so behaviour decides, and the login only guards.
  if (siblings.length > 0) guest.siblings = new Set([...siblings, guest]);
  return guest;
}

/** Runs `visit` while the guest has edges and beliefs. It stands in for any cookie that has its id. */
export function withGuest<Result>(
  shortlist: Shortlist,
  graph: CandidateGraph,
  beliefs: Beliefs,
  crowdOf: (guest: Cookie) => Cookie['crowd'],
  visit: (guest: Cookie) => Result,
): Result {
  const guest = guestOf(shortlist, graph);
  const held = graph.get(guest.id);
  try {
    for (const candidate of shortlist.candidates) {
      const other = graph.get(candidate.cookieId);
      if (other?.shortlist === undefined || candidate.score < SCORE_FLOOR) continue;
      guest.lists = [...guest.lists, other];
      // The score has just been made, so it counts even if the index is a few events behind the linker.
      (other.listedBy ??= new SmallMap()).set(guest, { ...candidate, events: other.shortlist.events });
      other.cachedEdges = undefined;
      other.cachedEdges = graph.edges(other).filter((edge) => edge.other !== held);
    }
    guest.crowd = crowdOf(guest);
    guest.cachedEdges = undefined;
    beliefs.judgeLogins(guest);
    beliefs.judgeAnonymous(guest, (other) => other !== held && other.linkable);
    return visit(guest);
  } finally {
    beliefs.drop(guest);
    for (const other of guest.lists) {
      other.listedBy?.delete(guest);
      other.cachedEdges = undefined;
    }
  }
}

/** The linker's rules, in which the guest may be linked down to `threshold` and the cookie that it stands for is absent. */
export function rulesFor(
  guest: Cookie,
  rules: GroupingRules,
  beliefs: Beliefs,
  threshold: number,
): GroupingRules {
  const present = (cookies: Iterable<Cookie>): Cookie[] =>
    [...cookies].filter((cookie) => cookie === guest || (cookie.id !== guest.id && cookie.linkable));
  const suitors = new Set(present(beliefs.likely(guest, threshold)));
  return {
    ...rules,
    threshold,
    ruled: (cookie) => present(rules.ruled(cookie)),
    siblings: (cookie) => present(rules.siblings(cookie)),
    proven: (cookie) => present(rules.proven(cookie)),
    likely: (cookie) =>
      cookie === guest
        ? [...suitors]
        : [...present(rules.likely(cookie)), ...(suitors.has(cookie) ? [guest] : [])],
  };
}
