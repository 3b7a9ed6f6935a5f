import { Committee, type Members } from '../../support/ml/committee.js';
import { logit } from '../../support/ml/forest.js';
import { expected, TableBuilder } from '../../support/ml/table.js';
import {
  ANONYMOUS_COLUMNS,
  anonymousRivals,
  anonymousRow,
} from '../../linking/rescoring/anonymous-rivals.js';
import { NO_CHANCES } from '../../linking/rescoring/claims.js';
import { type Judge, judgeLogins } from '../../linking/rescoring/judge.js';
import { eachLoginRow, LOGIN_COLUMNS } from '../../linking/rescoring/login-rivals.js';
import { type Column, isTaken } from '../../linking/rescoring/rivals.js';
import type { RivalsPart } from '../../linking/part.js';
import { SCORE_FLOOR } from '../../scoring/scorer.js';
import type { Coverage } from '../pairs/coverage.js';
import { type People, type Plan, trainCommittee, trainLinears } from '../pairs/folds.js';
import type { Rehearsal } from './rehearsal.js';

const NO_JUDGE: Judge = { loginChances: () => NO_CHANCES, anonymousChances: () => new Map() };

/** Where logins are sparse the lessons are few and unsure, so it departs from the first column, the pair's own score, only for good reason. */
function fit(
  rows: TableBuilder<People>,
  columns: Record<string, Column>,
  { isSparse }: Coverage,
  plan: Plan,
  seed: number,
): Members {
  const monotone = Object.values(columns).map(({ direction }) => direction);
  const halfway = Object.values(columns).map((column) => column.halfway ?? 0);
  const positives = rows.labels.reduce((sum, label) => sum + label, 0);
  return trainCommittee(
    rows,
    plan.rivalFolds,
    trainLinears(rows, plan.rivalFolds, {
      monotone,
      halfway,
      ...(isSparse ? { lambda: 10, prior: [1] } : { lambda: 3 }),
    }),
    {
      trees: 32,
      maxDepth: 4,
      leaves: Math.round(Math.min(10, Math.max(3, Math.sqrt(positives) / 12))),
      learningRate: 0.15,
      lambda: 5,
      minGain: isSparse ? 8 : undefined,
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
  rehearsal.play(plan.rivalPeople, NO_JUDGE, (players, round) => {
    for (const cookie of players) {
      for (const { other, score } of graph.edges(cookie)) {
        if (score > 3 * SCORE_FLOOR) continue;
        const lesson = round.lessonOn(cookie, other);
        if (lesson === undefined) continue;
        const sums = isTaken(graph, other) ? taken : free;
        sums.found += lesson.weight * expected(lesson.label, logit(score));
        sums.promised += lesson.weight * score;
      }
    }
  });
  const factor = ({ found, promised }: typeof free): number =>
    Number(Math.min(10, found / promised).toPrecision(3));
  return { free: factor(free), taken: factor(taken) };
}

/** Which login an anonymous cookie belongs to, if any. */
function fitLogins(rehearsal: Rehearsal, plan: Plan, seed: number): Members {
  const rows = new TableBuilder<People>(Object.keys(LOGIN_COLUMNS).length);
  // Where few log in, true claims weigh little. They are learnt from at full weight, and the odds set right after.
  const boost = 1 / rehearsal.memberWeight;
  rehearsal.play(plan.rivalPeople, NO_JUDGE, (players, round) => {
    for (const cookie of players) {
      eachLoginRow(rehearsal.graph, cookie, (login, row) => {
        const { label, weight } = round.lessonOnLogin(cookie, login);
        rows.add(row, label, [cookie.person, rehearsal.placeOf(login)], label ? weight * boost : weight);
      });
    }
  });
  const members = fit(rows, LOGIN_COLUMNS, rehearsal.coverage, plan, seed);
  for (const { linear } of members) linear.bias -= Math.log(boost);
  return members;
}

/** Which anonymous cookies belong together, given their login chances. */
function fitAnonymous(rehearsal: Rehearsal, logins: Members, plan: Plan, seed: number): Members {
  const { graph } = rehearsal;
  const committee = new Committee(logins);
  const judge: Judge = { ...NO_JUDGE, loginChances: (_, cookie) => judgeLogins(committee, graph, cookie) };
  const rows = new TableBuilder<People>(Object.keys(ANONYMOUS_COLUMNS).length);
  rehearsal.play(plan.rivalPeople, judge, (players, round, { claims }) => {
    for (const cookie of players) {
      for (const other of anonymousRivals(graph, cookie, claims)) {
        const lesson = round.teaches(other) ? round.lessonOn(cookie, other) : undefined;
        if (lesson === undefined) continue;
        const row = anonymousRow(graph, [cookie, other], [claims.of(cookie), claims.of(other)]);
        rows.add(row, lesson.label, [cookie.person, other.person], lesson.weight);
      }
    }
  });
  return fit(rows, ANONYMOUS_COLUMNS, rehearsal.coverage, plan, seed);
}

/** Fits the second stage, which weighs a pair's score against those of its rivals. */
export function trainRivalStage(rehearsal: Rehearsal, plan: Plan, seed: number): RivalsPart {
  const login = fitLogins(rehearsal, plan, seed);
  return {
    login,
    anonymous: fitAnonymous(rehearsal, login, plan, seed),
    faint: faintFactors(rehearsal, plan),
  };
}
