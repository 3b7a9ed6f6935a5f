import type { ScoredCookie, Step, Verdict } from '../linking/decisions.js';
import { NOTABLE_MOVE } from '../linking/published-pairs.js';
import { counted, grouped } from '../support/wording.js';
import type { PairAnswer } from './answers.js';

function knownText(verdict: Verdict): string {
  if (verdict.kind === 'apart' || verdict.basis === 'identifier')
    return 'Identifier: a shared one counts as proof, this surely';
  if (verdict.source === 'login') return 'Login: both have the same one, which outranks the model';
  if (verdict.source === 'manual') return 'Ruling: a reviewer confirmed the pair, which outranks the model';
  return 'Rulings and logins join them through other cookies, which outranks the model';
}

/** To two digits, since it is an estimate. */
function about(value: number): string {
  return value < 10 ? String(Number(value.toPrecision(2))) : grouped(Number(value.toPrecision(2)));
}

function evidenceText({ groups: [first, second], ratio }: Step & { kind: 'evidence' }): string {
  const pairs =
    first * second === 1
      ? 'this pair as it was last matched'
      : `the mean of the ${counted(first * second, 'pair')} between ${counted(first, 'cookie')} and ${second}`;
  return `Evidence: ${pairs}${ratio === undefined ? '' : `, which is ${about(ratio)} times as likely of one person as of two`}`;
}

function priorText({ priorOdds, cookiesPerPerson, loginOdds }: Step & { kind: 'prior' }): string {
  const login =
    loginOdds === undefined || loginOdds > 0.9
      ? ''
      : `, and an anonymous cookie is a login's ${about(loginOdds)} times as readily`;
  return `Prior: 1 in ${about(1 / priorOdds)} pairs is one person, people have about ${about(cookiesPerPerson)} cookies${login}`;
}

function textOf(step: Step, before: number | undefined, verdict: Verdict): string {
  switch (step.kind) {
    case 'evidence':
      return evidenceText(step);
    case 'prior':
      return priorText(step);
    case 'rivals':
      return step.cookies.length === 0
        ? 'Rivals: neither has another likely candidate'
        : 'Rivals: weighed against their other candidates';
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
    const cookies: ScoredCookie[] = 'cookies' in step ? step.cookies : [];
    steps.push({
      kind,
      text: textOf(step, before, verdict),
      probability,
      ...(cookies.length > 0 && { cookies }),
    });
  }
  return steps;
}
