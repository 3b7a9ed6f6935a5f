// The pairs that a stream has published, and how right they are.
import { readFile } from 'node:fs/promises';
import { parse } from 'csv-parse/sync';
import { output } from './stream-support.mjs';

export const pairKey = ({ cookieId, matchedCookieId }) =>
  JSON.stringify([cookieId, matchedCookieId].sort((a, b) => (a < b ? -1 : 1)));
export const readCsv = async (path) => parse(await readFile(path), { columns: true, bom: true });

/** Only pairs with a cookie from the `new` split count, as the others' logins were given. */
export function scorer(truth) {
  const cookies = new Map(truth.map((row) => [row.cookieId, row]));
  const pairsAmong = (rows) => {
    const sizes = new Map();
    for (const { userKey } of rows) sizes.set(userKey, (sizes.get(userKey) ?? 0) + 1);
    return [...sizes.values()].reduce((sum, size) => sum + (size * (size - 1)) / 2, 0);
  };
  const truePairs = pairsAmong(truth) - pairsAmong(truth.filter(({ split }) => split !== 'new'));
  return (keys) => {
    const ends = (key) => JSON.parse(key).map((cookieId) => cookies.get(cookieId));
    const said = new Set([...keys].filter((key) => ends(key).some((cookie) => cookie?.split === 'new')));
    const right = [...said].map(ends).filter(([a, b]) => a?.userKey === b?.userKey).length;
    return {
      said,
      precision: right / said.size,
      recall: right / truePairs,
      f1: (2 * right) / (said.size + truePairs),
    };
  };
}

export async function published({ flags, topics }) {
  const lines = await output('kcat', ['-C', '-e', '-q', '-b', flags.kafkaBrokers, '-t', topics.matches]);
  const events = lines
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const last = new Map(events.map((event) => [event.matchId, event]));
  return [...last.values()].filter(({ type }) => type === 'match').map(pairKey);
}
