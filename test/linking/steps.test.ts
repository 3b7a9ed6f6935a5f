import { expect, test } from 'vitest';
import { describeSteps } from '../../src/api/steps.js';
import { Linker } from '../../src/linking/linker.js';
import { peopleModel, shortlist } from './support.js';

/** The traveller abc, a doubtful d, and cookies with logins. */
function linkerOf(fields = {}) {
  const linker = new Linker(
    { ...peopleModel(), trainedOn: { cookies: 12 }, ...fields },
    { maxTravellerCookies: 25 },
  );
  const scored = [
    shortlist('a', { b: 0.99, c: 0.3 }),
    shortlist('b', { c: 0.9 }),
    shortlist('c', { d: 0.1 }),
    shortlist('d'),
  ];
  const known = Object.entries({ x: 'one', y: 'one', z: 'two' }).map(([id, login]) =>
    shortlist(id, {}, { login }),
  );
  for (const one of [...scored, ...known, shortlist('w')]) linker.update(one);
  linker.rule({ kind: 'link', cookieId: 'w', otherCookieId: 'x' });
  linker.settle();
  return linker;
}

const WEIGHED = ['evidence', 'prior', 'rivals', 'calibration'];
const paper = { prior: undefined, calibration: undefined };

test.each([
  ['bc', {}, WEIGHED],
  ['ac', {}, WEIGHED],
  ['cd', {}, WEIGHED],
  ['xy', {}, ['known']],
  ['wx', {}, ['known']],
  ['wy', {}, ['known']],
  ['xz', {}, ['different_logins']],
  ['bc', paper, ['evidence']],
  ['cd', paper, ['evidence']],
])('the steps of %s under %j end at its probability', ([a, b], model, kinds) => {
  const { steps, probability } = linkerOf(model).verdict(a, b);
  expect(steps!.map(({ kind }) => kind)).toEqual(kinds);
  expect(steps!.at(-1)!.probability).toBe(probability);
});

test('a link shows its prior and its evidence, and names the cookies for it and against it', () => {
  const [, evidence, prior, rivals] = describeSteps(0.3, linkerOf().verdict('a', 'c'));
  expect(evidence.text).toMatch(/2 pairs between 2 cookies and 1, which is \d+ times as likely/);
  expect(evidence.cookies).toEqual([{ cookieId: 'b', score: 0.9 }]);
  expect(prior.text).toContain('1 in 12 pairs is one person');
  expect(rivals.cookies).toEqual([{ cookieId: 'd', score: 0.1 }]);
  expect(prior.probability).toBeGreaterThan(evidence.probability);
  expect(rivals.probability).toBeLessThan(prior.probability);
});

test('a move too small to publish is a step of its own', () => {
  const linker = linkerOf();
  const { probability } = linker.verdict('b', 'c');
  linker.update(shortlist('b', { c: 0.91 }));
  expect(linker.settle().matches).toEqual([]);
  expect(describeSteps(0.91, linker.verdict('b', 'c')).at(-1)).toMatchObject({
    kind: 'published',
    probability,
    text: expect.stringContaining('under 2 points'),
  });
});
