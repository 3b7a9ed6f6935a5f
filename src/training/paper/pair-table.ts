import { TableBuilder } from '../../support/ml/table.js';
import { describeCookie, type FeatureName, pairRow } from './features.js';
import { CANDIDATES } from './model.js';
import { isHeldOut, type Person } from './people.js';
import { Neighbours, withNearest } from './neighbours.js';
import type { Space } from './space.js';

/**
 * A row for each pair of which one cookie is among the other's candidates, tagged with whether it has a
 * held-out cookie. A false pair with only one weighs a half, so that held-out precision is that of all pairs.
 */
export function pairTable(
  people: readonly Person[],
  space: Space,
  features: readonly FeatureName[],
): TableBuilder<{ heldOut: boolean }> {
  let serial = 0;
  const cookies = people.flatMap((person) =>
    person.profiles.map((profile) => ({ ...describeCookie(profile, space), person, serial: serial++ })),
  );
  const pool = new Neighbours<(typeof cookies)[number]>(space);
  for (const cookie of cookies) pool.set(cookie);
  const table = new TableBuilder<{ heldOut: boolean }>(features.length);
  const seen = new Set<number>();
  for (const [a, candidates] of withNearest(pool, cookies, CANDIDATES)) {
    for (const b of candidates) {
      const key = Math.min(a.serial, b.serial) * serial + Math.max(a.serial, b.serial);
      if (seen.has(key)) continue;
      seen.add(key);
      const held = Number(isHeldOut(a.person)) + Number(isHeldOut(b.person));
      table.add(pairRow(features, a, b, space), a.person === b.person, { heldOut: held > 0 }, held / 2 || 1);
    }
  }
  return table;
}
