import type { Step, Verdict } from '../linking/decisions.js';
import { NOTABLE_MOVE } from '../linking/published-pairs.js';
import { counted, percent } from '../support/wording.js';
import type { PairAnswer } from './answers.js';

/** A score moves a little whenever the pool does, which is not worth a step. */
const NOTABLE_DRIFT = 0.01;

function knownText(verdict: Verdict): string {
  if (verdict.kind === 'apart' || verdict.basis === 'identifier')
    return 'Identifier: a shared one counts as proof, this surely';
  if (verdict.source === 'login') return 'Login: both have the same one, which outranks the model';
  if (verdict.source === 'manual') return 'Ruling: a reviewer confirmed the pair, which outranks the model';
  return 'Rulings and logins join them through other cookies, which outranks the model';
}

function textOf(step: Step, before: number | undefined, verdict: Verdict): string {
  switch (step.kind) {
    case 'shortlist':
      return 'Its score when the cookies were last matched';
    case 'rivals':
      return step.bestRival < 0.001
        ? 'Rivals: neither has another likely candidate'
        : `Rivals: weighed against their other candidates, of which the best scores ${percent(step.bestRival)}`;
    case 'clustering': {
      const [first, second] = step.groups;
      return first * second === 1
        ? 'Clustering: the two were joined on this pair alone'
        : `Clustering: the mean of the ${counted(first * second, 'pair')} that joined ${counted(first, 'cookie')} to ${second}`;
    }
    case 'calibration':
      return 'Calibration: how often such pairs proved right, by hidden logins';
    case 'known':
      return knownText(verdict);
    case 'different_logins':
      return 'Logins: theirs differ, which outranks the model';
    case 'published':
      return before !== undefined && Math.abs(step.probability - before) < NOTABLE_MOVE
        ? `As published: a move of under ${100 * NOTABLE_MOVE} points is not published again`
        : 'As last published: the linker is catching up';
  }
}

/** The way from a pair's score to the probability of its verdict, in words. */
export function describeSteps(score: number | undefined, verdict: Verdict | undefined): PairAnswer['steps'] {
  const steps: PairAnswer['steps'] =
    score === undefined ? [] : [{ kind: 'score', text: 'The score of this pair alone', probability: score }];
  if (verdict === undefined) return steps;
  for (const step of verdict.steps ?? []) {
    const { kind, probability } = step;
    const before = steps.at(-1)?.probability;
    if (kind === 'shortlist' && before !== undefined && Math.abs(probability - before) < NOTABLE_DRIFT)
      continue;
    steps.push({ kind, text: textOf(step, before, verdict), probability });
  }
  return steps;
}
