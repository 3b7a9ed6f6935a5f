import { unitHash } from '../hash.js';
import { Committee, type Members } from '../learning/committee.js';
import { TableBuilder } from '../learning/table.js';
import { judgeLogins } from '../linking/judge.js';
import {
  ANONYMOUS_COLUMNS,
  anonymousRivals,
  anonymousRow,
  eachLoginRow,
  LOGIN_COLUMNS,
} from '../linking/rivals.js';
import type { RivalsPart } from '../matching/model.js';
import { type People, type Plan, trainCommittee } from './folds.js';
import { byRound, type Rehearsal } from './rehearsal.js';

function fit(rows: TableBuilder<People>, columns: Record<string, number>, plan: Plan, seed: number): Members {
  const positives = rows.labels.reduce((sum, label) => sum + label, 0);
  return trainCommittee(rows, plan.rivalFolds, {
    trees: 48,
    maxDepth: 4,
    leaves: Math.round(Math.min(10, Math.max(3, Math.sqrt(positives) / 12))),
    learningRate: 0.18,
    lambda: 5,
    minHessian: 1,
    featureShare: 0.6,
    sampleRows: 8000,
    monotone: Object.values(columns),
    seed,
  });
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
  const chancesOf = byRound((cookie) => judgeLogins(committee, graph, cookie));
  const withOthers = new TableBuilder<People>(Object.keys(ANONYMOUS_COLUMNS).length);
  rehearsal.play(plan.rivalPeople, (cookie, own, hidden) => {
    for (const other of anonymousRivals(graph, cookie)) {
      if (!hidden.has(other)) continue;
      const row = anonymousRow(graph, [cookie, other], [chancesOf(cookie, hidden), chancesOf(other, hidden)]);
      withOthers.add(row, hidden.get(other) === own, [cookie.person, other.person], 0.5);
    }
  });
  return { login, anonymous: fit(withOthers, ANONYMOUS_COLUMNS, plan, seed) };
}
