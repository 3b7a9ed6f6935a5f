import { unitHash } from '../../hash.js';
import { Committee, type Members } from '../../ml/committee.js';
import { trainLinear } from '../../ml/linear.js';
import { TableBuilder } from '../../ml/table.js';
import { ANONYMOUS_COLUMNS, anonymousRivals, anonymousRow } from '../rescoring/anonymous-rivals.js';
import type { Cookie } from '../graph.js';
import { judgeLogins } from '../rescoring/judge.js';
import { eachLoginRow, LOGIN_COLUMNS } from '../rescoring/login-rivals.js';
import { type Column, isTaken } from '../rescoring/rivals.js';
import type { RivalsPart } from '../part.js';
import { SCORE_FLOOR } from '../../matching/scorer.js';
import { type People, type Plan, trainCommittee } from '../../matching/training/folds.js';
import { type Rehearsal, type Round } from './rehearsal.js';

function fit(rows: TableBuilder<People>, columns: Record<string, Column>, plan: Plan, seed: number): Members {
  const monotone = Object.values(columns).map(({ direction }) => direction);
  const halfway = Object.values(columns).map((column) => column.halfway ?? 0);
  const positives = rows.labels.reduce((sum, label) => sum + label, 0);
  return trainCommittee(
    rows,
    plan.rivalFolds,
    (table) => trainLinear(table, { monotone, halfway, lambda: 3 }),
    {
      trees: 32,
      maxDepth: 4,
      leaves: Math.round(Math.min(10, Math.max(3, Math.sqrt(positives) / 12))),
      learningRate: 0.15,
      lambda: 5,
      minHessian: 1,
      featureShare: 0.6,
      sampleRows: 8000,
      monotone,
      seed,
    },
  );
}

/** How many of the faintest edges were true, against what their scores promised. Fainter candidates go alike. */
function faintFactors(rehearsal: Rehearsal, plan: Plan): RivalsPart['faint'] {
  const { graph } = rehearsal;
  const [free, taken] = [
    { found: 2, promised: 2 },
    { found: 2, promised: 2 },
  ];
  rehearsal.play(plan.rivalPeople, (cookie, own, { hidden }) => {
    for (const { other, score } of graph.edges(cookie)) {
      const login = other.login ?? hidden.get(other);
      if (login === undefined || score > 3 * SCORE_FLOOR) continue;
      const sums = isTaken(graph, other) ? taken : free;
      sums.found += Number(login === own);
      sums.promised += score;
    }
  });
  const factor = ({ found, promised }: typeof free): number =>
    Number(Math.min(10, found / promised).toPrecision(3));
  return { free: factor(free), taken: factor(taken) };
}

/** Fits the second stage: first which login a cookie belongs to, then, knowing that, which anonymous cookies. */
export function trainRivalStage(rehearsal: Rehearsal, plan: Plan, seed: number): RivalsPart {
  const { graph } = rehearsal;
  const withLogins = new TableBuilder<People>(Object.keys(LOGIN_COLUMNS).length);
  rehearsal.play(plan.rivalPeople, (cookie, own) => {
    eachLoginRow(graph, cookie, (login, row) =>
      withLogins.add(row, login === own, [cookie.person, unitHash(login)]),
    );
  });
  const login = fit(withLogins, LOGIN_COLUMNS, plan, seed);

  const committee = new Committee(login);
  const withOthers = new TableBuilder<People>(Object.keys(ANONYMOUS_COLUMNS).length);
  const visit = (cookie: Cookie, own: string, { hidden, claims }: Round): void => {
    for (const other of anonymousRivals(graph, cookie, claims)) {
      if (!hidden.has(other)) continue;
      const row = anonymousRow(graph, [cookie, other], [claims.of(cookie), claims.of(other)]);
      withOthers.add(row, hidden.get(other) === own, [cookie.person, other.person], 0.5);
    }
  };
  rehearsal.play(plan.rivalPeople, visit, (cookie) => judgeLogins(committee, graph, cookie));
  return {
    login,
    anonymous: fit(withOthers, ANONYMOUS_COLUMNS, plan, seed),
    faint: faintFactors(rehearsal, plan),
  };
}
