import type { Beliefs } from '../rescoring/beliefs.js';
import type { Rulings } from './rulings.js';
import type { Pair } from '../decisions.js';
import type { CandidateGraph } from '../graph.js';
import type { Group } from './grouping.js';

/** Fills each gap with the product of the probabilities along the best path. Certain paths outrank the model. */
function close(chances: (number | undefined)[][]): number[][] {
  const paths = chances.map((row) => row.map((chance) => chance ?? 0));
  for (const [via, onward] of paths.entries()) {
    for (const row of paths) {
      for (let to = 0; to < row.length; to++) row[to] = Math.max(row[to], row[via] * onward[to]);
    }
  }
  return paths.map((row, from) => row.map((path, to) => (path === 1 ? 1 : (chances[from][to] ?? path))));
}

/** Every pair in a traveller, with its own probability and the reason why it holds. */
export function pairsWithin(group: Group, graph: CandidateGraph, beliefs: Beliefs, rulings: Rulings): Pair[] {
  const ruled = (from: number, to: number): boolean =>
    rulings.between(group[from].id, group[to].id) === 'link';
  const chances = close(
    group.map((a, from) =>
      group.map((b, to) => (from === to || ruled(from, to) ? 1 : beliefs.probability(a, b))),
    ),
  );
  return group.flatMap((newer, from) =>
    group.slice(0, from).map((older, to): Pair => {
      const login = graph.knownLogin(newer);
      const scored = chances[from][to] < 1 && graph.edges(newer).some(({ other }) => other === older);
      const sameLogin = login !== undefined && login === older.login;
      return {
        cookieId: newer.id,
        matchedCookieId: older.id,
        probability: Math.round(chances[from][to] * 1e4) / 1e4,
        source: ruled(from, to) ? 'manual' : sameLogin ? 'login' : scored ? 'model' : 'traveller',
      };
    }),
  );
}
