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

/** What the real benchmark sets give where few log in. Scores that are learnt from those few are too low for the rest. */
const WHERE_FEW_LOG_IN: Calibration = { shift: 1.2, login: -0.3, evidence: 1.1, pairs: 0.15, rivals: 1.1 };
/** How far each weight is expected to lie from its starting value, as a standard deviation. */
const SPREAD = { shift: 0.4, login: 0.4, evidence: 0.15, pairs: 0.25, rivals: 0.3 };
const NAMES = Object.keys(SPREAD) as (keyof typeof SPREAD)[];
const STEPS = 25;

/** The weights before any rehearsal, on a site where this share of people log in. */
export function startFor(loginShare: number): Calibration {
  const start = { ...UNCALIBRATED };
  for (const name of NAMES) start[name] += (1 - loginShare) * (WHERE_FEW_LOG_IN[name] - UNCALIBRATED[name]);
  return start;
}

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

function fitWeights(claims: readonly Merged[], start: Calibration, redundancy: number): Calibration {
  const weights = { ...start };
  const inputs = claims.map(({ terms }) => NAMES.map((name) => (name === 'shift' ? 1 : terms[name])));
  for (let step = 0; step < STEPS; step++) {
    const rows = NAMES.map((name) => [
      ...NAMES.map((other) => (other === name ? SPREAD[name] ** -2 : 0)),
      (weights[name] - start[name]) / SPREAD[name] ** 2,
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
 * The fewer log in, the more the claims rest on the same guesses as the scores do, and so the less they count.
 */
export function fitCalibration(
  claims: readonly Merged[],
  loginShare: number,
): { calibration: Calibration; error: number } {
  const start = startFor(loginShare);
  const rough = fitWeights(claims, start, 1);
  const { redundancy, information } = informationIn(
    claims.map((claim) => ({ ...claim, logOdds: logOddsOf(claim.terms, rough) })),
  );
  return {
    calibration: fitWeights(claims, start, redundancy / loginShare),
    error: (information + SPREAD.shift ** -2) ** -0.5,
  };
}
