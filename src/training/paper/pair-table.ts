import { TableBuilder } from '../../support/ml/table.js';
import { cookiesOf, type OnCookies } from '../../scoring/threads.js';
import { describeCookie, type FeatureName, pairRow } from './features.js';
import { CANDIDATES } from './model.js';
import { isHeldOut, type Person } from './people.js';
import { Neighbours } from './neighbours.js';
import type { Space } from './space.js';

/**
 * A row for each pair of which one cookie is among the other's candidates, tagged with whether it has a
 * held-out cookie. A false pair with only one weighs a half, so that held-out precision is that of all pairs.
 */
export async function pairTable(
  people: readonly Person[],
  space: Space,
  features: readonly FeatureName[],
  threads?: number,
  onCookies?: OnCookies,
): Promise<TableBuilder<{ heldOut: boolean }>> {
  let serial = 0;
  const cookies = people.flatMap((person) =>
    person.profiles.map((profile) => ({ ...describeCookie(profile, space), person, serial: serial++ })),
  );
  const pool = new Neighbours<(typeof cookies)[number]>(space);
  for (const cookie of cookies) pool.set(cookie);
  const table = new TableBuilder<{ heldOut: boolean }>(features.length);
  const seen = new Set<number>();
  let done = 0;
  for await (const batch of pool.withNearest(cookies, CANDIDATES, threads)) {
    onCookies?.(cookiesOf((done += batch.length), cookies.length));
    for (const [a, b] of batch.flatMap(([one, candidates]) => candidates.map((other) => [one, other]))) {
      const key = Math.min(a.serial, b.serial) * serial + Math.max(a.serial, b.serial);
      if (seen.has(key)) continue;
      seen.add(key);
      const held = Number(isHeldOut(a.person)) + Number(isHeldOut(b.person));
      table.add(pairRow(features, a, b, space), a.person === b.person, { heldOut: held > 0 }, held / 2 || 1);
    }
  }
  return table;
}
