// A logistic regression of five weights, held near their starting values as firmly as logins are few.
import { logOddsOf, type Terms } from '../../linking/people/judge.js';
import { type Calibration, UNCALIBRATED } from '../../linking/people/prior.js';
import { sigmoid } from '../../support/ml/forest.js';
import { expected } from '../../support/ml/table.js';
import type { Lesson } from '../pairs/coverage.js';

/** A pair that a rehearsal linked, and what its hidden logins say of that. */
export interface Claim extends Lesson {
  logOdds: number;
  /** The claims of one person tend to come true or fail together. */
  person: number;
}

/** How far each weight is expected to lie from its starting value, as a standard deviation. */
const SPREAD: Calibration = { shift: 0.4, login: 0.4, evidence: 0.15, pairs: 0.25, rivals: 0.3 };
const NAMES = Object.keys(SPREAD) as (keyof Calibration)[];
const STEPS = 25;

/** How many of the claims tell as much as one independent claim would, and what they tell together of their log-odds. */
export function informationIn(claims: readonly Claim[]): { redundancy: number; information: number } {
  const misses = new Map<number, number>();
  let information = 1;
  for (const { logOdds, label, weight, person } of claims) {
    const [chance, outcome] = [sigmoid(logOdds), expected(label, logOdds)];
    misses.set(person, (misses.get(person) ?? 0) + weight * (outcome - chance));
    information += weight * (chance * (1 - chance) - outcome * (1 - outcome));
  }
  information = Math.max(information, 1);
  const spread = [...misses.values()].reduce((sum, miss) => sum + miss * miss, 0);
  const redundancy = Math.max(1, spread / information);
  return { redundancy, information: information / redundancy };
}

/** Solves a system whose matrix is positive definite. Each row ends with its right-hand side. */
function solve(rows: number[][]): number[] {
  rows.forEach((pivot, at) => {
    for (const row of rows.filter((other) => other !== pivot)) {
      const factor = row[at] / pivot[at];
      pivot.forEach((value, column) => (row[column] -= factor * value));
    }
  });
  return rows.map((row, at) => row[rows.length] / row[at]);
}

type Merged = Claim & { terms: Terms };

function fitWeights(claims: readonly Merged[], redundancy: number): Calibration {
  const weights = { ...UNCALIBRATED };
  const inputs = claims.map(({ terms }) => NAMES.map((name) => (name === 'shift' ? 1 : terms[name])));
  for (let step = 0; step < STEPS; step++) {
    const rows = NAMES.map((name) => [
      ...NAMES.map((other) => (other === name ? SPREAD[name] ** -2 : 0)),
      (weights[name] - UNCALIBRATED[name]) / SPREAD[name] ** 2,
    ]);
    claims.forEach(({ terms, label, weight }, at) => {
      const logOdds = logOddsOf(terms, weights);
      const chance = sigmoid(logOdds);
      const miss = (weight / redundancy) * (chance - expected(label, logOdds));
      // The floor keeps a step from overshooting where the model is sure and wrong.
      const curvature = Math.max((weight / redundancy) * chance * (1 - chance), 0.2 * Math.abs(miss));
      const input = inputs[at];
      for (let a = 0; a < input.length; a++) {
        for (let b = 0; b < input.length; b++) rows[a][b] += curvature * input[a] * input[b];
        rows[a][input.length] += miss * input[a];
      }
    });
    const moves = solve(rows);
    NAMES.forEach((name, at) => (weights[name] -= moves[at]));
    if (moves.every((move) => Math.abs(move) < 1e-3)) break;
  }
  return weights;
}

/**
 * The weights under which the claims come true as often as they say, and the standard error of their log-odds.
 */
export function fitCalibration(claims: readonly Merged[]): { calibration: Calibration; error: number } {
  const rough = fitWeights(claims, 1);
  const { redundancy, information } = informationIn(
    claims.map((claim) => ({ ...claim, logOdds: logOddsOf(claim.terms, rough) })),
  );
  return { calibration: fitWeights(claims, redundancy), error: (information + SPREAD.shift ** -2) ** -0.5 };
}
