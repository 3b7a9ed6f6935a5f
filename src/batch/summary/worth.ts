// What linking gives, beside what logins alone would.
import type { ProfileList } from '../../profiles/packed.js';
import type { Shortlist } from '../../scoring/scorer.js';
import type { Linked } from '../match-all.js';
import { type Bookings, type Journeys, journeysOf, visitorsOf } from './journeys.js';

export interface Worth extends Journeys {
  cookies: number;
  travellers: number;
  /** Were cookies joined by their trusted logins and nothing else. */
  loginsOnly: { travellers: number; bookings: Bookings };
}

export function worthOf(
  profiles: ProfileList,
  { shortlists, pairs, memberships }: Omit<Linked, 'linker'>,
): Worth {
  const linkedByLogin = new Set(
    pairs.filter(({ basis }) => basis === 'login').map(({ cookieId }) => cookieId),
  );
  const trusted = new Set(
    shortlists.filter(({ cookieId }) => linkedByLogin.has(cookieId)).map(({ login }) => login),
  );
  const isJoined = ({ login, setAside }: Shortlist): boolean => trusted.has(login) && !setAside;
  const visitors = visitorsOf(profiles);
  const journeys = journeysOf(visitors, memberships);
  const { count, value } = journeys.bookings;
  const byLogin = (): { cookieId: string; travellerId: string }[] =>
    shortlists.map((list) => ({
      cookieId: list.cookieId,
      travellerId: isJoined(list) ? `login:${list.login}` : `cookie:${list.cookieId}`,
    }));
  return {
    cookies: memberships.length,
    travellers: new Set(memberships.map(({ travellerId }) => travellerId)).size,
    ...journeys,
    loginsOnly: {
      travellers: trusted.size + shortlists.filter((list) => !isJoined(list)).length,
      bookings:
        count === 0 && value === 0 ? { ...journeys.bookings } : journeysOf(visitors, byLogin()).bookings,
    },
  };
}
