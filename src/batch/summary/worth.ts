// What linking gives, beside what logins alone would.
import type { ProfileList } from '../../profiles/packed.js';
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
  const linkedByLogin = new Set(pairs.flatMap(({ basis, cookieId }) => (basis === 'login' ? cookieId : [])));
  const trusted = new Set(
    shortlists.flatMap(({ cookieId, login }) => (linkedByLogin.has(cookieId) ? login : [])),
  );
  const byLogin = shortlists.map(({ cookieId, login, setAside }) => ({
    cookieId,
    travellerId: trusted.has(login) && !setAside ? `login:${login}` : `cookie:${cookieId}`,
  }));
  const count = (all: readonly { travellerId: string }[]): number =>
    new Set(all.map(({ travellerId }) => travellerId)).size;
  const visitors = visitorsOf(profiles);
  return {
    cookies: memberships.length,
    travellers: count(memberships),
    ...journeysOf(visitors, memberships),
    loginsOnly: { travellers: count(byLogin), bookings: journeysOf(visitors, byLogin).bookings },
  };
}
