// The tables that `match` writes. A new column goes after the others.
import type { Cell } from '../input/files/csv.js';
import { isoText } from '../input/events/iso-text.js';
import type { Shortlist } from '../scoring/scorer.js';
import { type Linked, RANKED_CANDIDATES } from './match-all.js';
import type { Table } from './tables.js';

function matchesTable({ pairs }: Linked): Table {
  return {
    name: 'matches',
    columns: { cookieId: 'STRING', matchedCookieId: 'STRING', probability: 'DOUBLE', basis: 'STRING' },
    rows: pairs.map((pair) => [pair.cookieId, pair.matchedCookieId, pair.probability, pair.basis]),
  };
}

function candidatesTable({ linker, shortlists }: Linked): Table {
  function* rows(): Generator<Cell[]> {
    for (const shortlist of shortlists.filter(({ login }) => login === undefined)) {
      const ranked = linker.ranked(shortlist).slice(0, RANKED_CANDIDATES);
      for (let at = 0; at < ranked.length; at++) yield [shortlist.cookieId, ranked[at].cookieId, at + 1];
    }
  }
  const columns = { cookieId: 'STRING', candidateCookieId: 'STRING', rank: 'INT32' } as const;
  return { name: 'candidates', columns, rows: rows() };
}

/** A traveller is the owner of its oldest cookie with a login, or else of its oldest cookie. */
function byStanding(a: Shortlist, b: Shortlist): number {
  const anonymous = Number(a.login === undefined) - Number(b.login === undefined);
  return anonymous || a.firstSeen - b.firstSeen || (a.cookieId < b.cookieId ? -1 : 1);
}

function* travellerRows({ memberships, shortlists, pairs }: Linked): Generator<Cell[]> {
  const anchors = new Map<string, Shortlist>();
  memberships.forEach(({ travellerId }, at) => {
    const anchor = anchors.get(travellerId);
    if (anchor === undefined || byStanding(shortlists[at], anchor) < 0)
      anchors.set(travellerId, shortlists[at]);
  });
  const confidences = new Map(Array.from(anchors.values(), ({ cookieId }) => [cookieId, 1]));
  const linksToAnchors = pairs.filter(
    (pair) => confidences.has(pair.cookieId) || confidences.has(pair.matchedCookieId),
  );
  for (const { cookieId, matchedCookieId, probability } of linksToAnchors)
    confidences.set(confidences.has(cookieId) ? matchedCookieId : cookieId, probability);
  for (const [at, { cookieId, travellerId }] of memberships.entries()) {
    const { firstSeen, lastSeen } = shortlists[at];
    yield [cookieId, travellerId, isoText(firstSeen), isoText(lastSeen), confidences.get(cookieId) ?? 0];
  }
}

function travellersTable(linked: Linked): Table {
  return {
    name: 'travellers',
    columns: {
      cookieId: 'STRING',
      travellerId: 'STRING',
      firstSeen: 'TIMESTAMP',
      lastSeen: 'TIMESTAMP',
      confidence: 'DOUBLE',
    },
    rows: travellerRows(linked),
  };
}

export function resultTables(linked: Linked, { candidates = true }: { candidates?: boolean } = {}): Table[] {
  return [matchesTable(linked), ...(candidates ? [candidatesTable(linked)] : []), travellersTable(linked)];
}
