import type { SetAsideReason } from '../../profiles/set-aside.js';
import { hopefulIn, type Shortlist } from '../../scoring/scorer.js';

/** A shortlist as it leaves the thread that scores, with what stamps and metrics need of it. */
export interface Scored {
  cookieId: string;
  /** The shortlist, as JSON. */
  list: string;
  lastSeen?: number;
  bestScore?: number;
  setAside?: SetAsideReason;
}

export function scoredOf(shortlist: Shortlist): Scored {
  const { cookieId, lastSeen, setAside } = shortlist;
  return {
    cookieId,
    list: JSON.stringify(shortlist),
    lastSeen,
    bestScore: hopefulIn(shortlist)[0]?.score ?? 0,
    setAside,
  };
}
