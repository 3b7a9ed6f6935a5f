import { get } from './api.js';
import { counted, moment, percent } from './dom.js';

// The lists at the side. Each row is a pair, `a` and `b`, with a `figure`, a `note` and any `ruling`.

const shareOf = (shown, total) =>
  shown < total ? `The first ${shown} of ${total.toLocaleString('en')}.` : '';

async function loadFeed() {
  const { decisions } = await get('feed');
  const rows = decisions.map(
    ({ type, cookieId, matchedCookieId, probability, basis, decidedAt, ruling }) => ({
      a: cookieId,
      b: matchedCookieId,
      kind: type,
      figure: type === 'retraction' ? 'Retracted' : percent(probability),
      note: `${basis} · ${moment(decidedAt)}`,
      ruling,
      isExample: type === 'match' && basis === 'behaviour',
    }),
  );
  return { rows, note: rows.length === 0 ? 'Matches appear here as they are made.' : '' };
}

async function loadQueue() {
  const { total, links } = await get('queue');
  const rows = links.map(({ cookieId, otherCookieId, probability, cookies }) => ({
    a: cookieId,
    b: otherCookieId,
    kind: 'match',
    figure: percent(probability),
    note: counted(cookies, 'cookie'),
  }));
  const about = `The weakest link of each traveller, with the most at stake first. ${shareOf(rows.length, total)}`;
  return { rows, note: total === 0 ? 'No link is in doubt.' : about };
}

async function loadRulings() {
  const { total, rulings } = await get('rulings', { limit: 1000 });
  const rows = rulings.map(({ cookieId, otherCookieId, ...ruling }) => ({
    a: cookieId,
    b: otherCookieId,
    ruling,
  }));
  return { rows, note: total === 0 ? 'Nobody has ruled on a pair yet.' : shareOf(rows.length, total) };
}

/** A list that is not `live` keeps its rows while somebody works through them. */
export const LISTS = {
  feed: { title: 'Live matches', load: loadFeed, live: true },
  queue: { title: 'Worth a look', load: loadQueue },
  rulings: { title: 'Rulings in force', load: loadRulings },
};
