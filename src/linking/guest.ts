// A guest is a cookie that is judged once, for a request, and leaves no trace in the linker.
import type { Shortlist } from '../scoring/scorer.js';
import type { GroupingRules } from './clustering/grouping.js';
import type { Cookie } from './cookies.js';
import type { CandidateGraph } from './graph.js';

/** Runs `visit` while the guest is in the graph, and any cookie that has its id is not. */
export function withGuest<Result>(
  shortlist: Shortlist,
  graph: CandidateGraph,
  visit: (guest: Cookie) => Result,
): Result {
  const { cookies } = graph;
  const { guest } = cookies;
  const held = cookies.find(shortlist.cookieId);
  return cookies.without(held, () => {
    // The scores have just been made, so they count even if the index is a few events behind the linker.
    const candidates = shortlist.candidates.flatMap((candidate) =>
      cookies.known([candidate.cookieId]).map((other) => ({ ...candidate, events: cookies.events(other) })),
    );
    try {
      cookies.guestId = shortlist.cookieId;
      cookies.setOwn(guest, { ...shortlist, candidates });
      graph.screen.admitGuest(shortlist.look);
      for (const cookie of [held, guest]) graph.outdateEdges(cookie);
      return visit(guest);
    } finally {
      for (const cookie of [held, guest]) graph.outdateEdges(cookie);
      cookies.setOwn(guest, undefined);
      cookies.guestId = '';
    }
  });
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
