// A login is hashed under its store's secret, so nothing that should repeat may be drawn by it. A person is
// known to folds and samples by the id of their oldest cookie instead.
import { unitHash } from '../support/hash.js';
import type { SetAsideReason } from '../profiles/set-aside.js';

export interface Aged {
  cookieId: string;
  firstSeen: number;
}

export function isOlder(one: Aged, other: Aged): boolean {
  return one.firstSeen === other.firstSeen ? one.cookieId < other.cookieId : one.firstSeen < other.firstSeen;
}

export function oldestOf<One extends Aged>(cookies: readonly One[]): One {
  return cookies.reduce((oldest, one) => (isOlder(one, oldest) ? one : oldest));
}

/** By login, its oldest cookie that is not set aside. */
export function oldestByLogin(
  cookies: Iterable<Aged & { login?: string; setAside?: SetAsideReason }>,
): Map<string, Aged> {
  const oldest = new Map<string, Aged>();
  for (const one of cookies) {
    if (one.login === undefined || one.setAside !== undefined) continue;
    const known = oldest.get(one.login);
    if (known === undefined || isOlder(one, known)) oldest.set(one.login, one);
  }
  return oldest;
}

/** A person's place in [0, 1), which assigns them to folds. Another `lot` gives an independent place. */
export function placeOf({ cookieId }: Aged, lot: string = 'fold'): number {
  return unitHash(`${lot}/${cookieId}`);
}
