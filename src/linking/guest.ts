// A guest is a cookie that is judged once, for a request, and leaves no trace in the linker.
import { SCORE_FLOOR, type Shortlist } from '../scoring/scorer.js';
import { SmallMap } from '../support/small-map.js';
import type { GroupingRules } from './clustering/grouping.js';
import { type CandidateGraph, Cookie } from './graph.js';

/** Runs `visit` while the guest is in the graph, and any cookie that has its id is not. */
export function withGuest<Result>(
  shortlist: Shortlist,
  graph: CandidateGraph,
  visit: (guest: Cookie) => Result,
): Result {
  const guest = new Cookie(shortlist.cookieId);
  const held = graph.get(guest.id) ?? new Cookie(guest.id);
  const { shortlist: heldShortlist, login: heldLogin } = held;
  try {
    held.shortlist = undefined;
    graph.setLogin(held, undefined);
    guest.shortlist = shortlist;
    graph.setLogin(guest, guest.linkable ? shortlist.login : undefined);
    for (const candidate of shortlist.candidates) {
      const other = graph.get(candidate.cookieId);
      if (other?.shortlist === undefined || candidate.score < SCORE_FLOOR) continue;
      guest.lists = [...guest.lists, other];
      // The score has just been made, so it counts even if the index is a few events behind the linker.
      (other.listedBy ??= new SmallMap()).set(guest, { ...candidate, events: other.shortlist.events });
    }
    guest.crowd = graph.screen.crowdOf(guest);
    for (const cookie of [held, guest]) graph.outdateEdges(cookie);
    return visit(guest);
  } finally {
    for (const other of guest.lists) other.listedBy?.delete(guest);
    graph.setLogin(guest, undefined);
    held.shortlist = heldShortlist;
    graph.setLogin(held, heldLogin);
    for (const cookie of [held, guest]) graph.outdateEdges(cookie);
  }
}

/** The linker's rules, but that the guest's group may merge down to `threshold`, with the `suitors` too. */
export function rulesFor(
  guest: Cookie,
  suitors: readonly Cookie[],
  threshold: number,
  rules: GroupingRules,
): GroupingRules {
  return {
    ...rules,
    likely: (cookie) =>
      cookie === guest ? suitors : [...rules.likely(cookie), ...(suitors.includes(cookie) ? [guest] : [])],
    threshold: (first, second) =>
      first.includes(guest) || second.includes(guest) ? threshold : rules.threshold(first, second),
  };
}
