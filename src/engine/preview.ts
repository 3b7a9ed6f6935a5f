import type { SignedRuling } from '../linking/clustering/rulings.js';
import { matchId, type Pair } from '../linking/decisions.js';
import type { Shortlist } from '../scoring/scorer.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import { counted, grouped } from '../support/wording.js';
import { whyFewLinks } from '../training/describe.js';
import type { Model } from '../training/model.js';
import { Engine } from './engine.js';
import type { Memberships } from './memberships.js';

/** What a store has decided and given out. */
export interface Standing {
  pairs: readonly Pair[];
  memberships: Memberships;
  rulings: readonly SignedRuling[];
}

/** Says how many links and ids would change if these shortlists were linked under these settings. */
export function previewChange(
  standing: Standing,
  { model, shortlists, linking }: { model: Model; shortlists: Iterable<Shortlist>; linking: LinkingSettings },
): string {
  const engine = new Engine({ linking });
  engine.useModel(model, { shortlists });
  for (const membership of standing.memberships.values()) engine.memberships.set(membership);
  for (const ruling of standing.rulings) engine.apply(ruling);
  const { matches } = engine.settle();

  const keyOf = (pair: Pair): string => matchId(pair.cookieId, pair.matchedCookieId);
  const before = new Set(standing.pairs.map(keyOf));
  const stay = matches.filter((pair) => before.has(keyOf(pair))).length;
  let moved = 0;
  for (const { cookieId, travellerId } of standing.memberships.values())
    if ((engine.memberships.get(cookieId)?.travellerId ?? travellerId) !== travellerId) moved++;
  const lines = [
    `It would retract ${grouped(before.size - stay)} of ${counted(before.size, 'link')}, add ${grouped(matches.length - stay)}, ` +
      `and give ${grouped(moved)} of ${counted(standing.memberships.size, 'cookie')} another traveller id.`,
    whyFewLinks(model, linking),
    'Nothing was changed.',
  ];
  return lines.filter((line) => line !== undefined).join('\n');
}
