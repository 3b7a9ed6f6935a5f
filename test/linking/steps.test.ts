import { expect, test } from 'vitest';
import { describeSteps } from '../../src/api/steps.js';
import { Linker } from '../../src/linking/linker.js';
import { calibrated } from '../../src/support/ml/calibration.js';

const calibration = { slope: 0.8, shift: 0.3 };

function shortlist(cookieId, scores = {}, rest = {}) {
  const firstSeen = cookieId.charCodeAt(0);
  const candidates = Object.entries(scores).map(([other, score]) => ({ cookieId: other, events: 1, score }));
  return { cookieId, events: 1, firstSeen, lastSeen: firstSeen, candidates, ...rest };
}

/** The traveller abc, in which a and c were never scored, a doubtful d, and cookies with logins. */
function linkerOf(fields = {}) {
  const model: any = {
    version: 'a',
    threshold: 0.4,
    trainedOn: { cookies: 0 },
    quality: {},
    curve: [],
    ...fields,
  };
  const linker = new Linker(model, { maxTravellerCookies: 25, threshold: 0.4 });
  const scored = [
    shortlist('a', { b: 0.99 }),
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

const near = (probability) => expect.closeTo(probability, 3);
const merged = near(calibrated(calibration, 0.45));

test.each([
  ['bc', { calibration }, { shortlist: 0.9, rivals: 0.9, clustering: 0.45, calibration: merged }],
  ['ac', { calibration }, { clustering: 0.45, calibration: merged }],
  ['cd', { calibration }, { shortlist: 0.1, rivals: 0.1, calibration: near(calibrated(calibration, 0.1)) }],
  ['xy', { calibration }, { known: 1 }],
  ['wx', { calibration }, { known: 1 }],
  ['wy', { calibration }, { known: 1 }],
  ['xz', { calibration }, { different_logins: 0 }],
  ['bc', {}, { shortlist: 0.9, rivals: 0.9, clustering: 0.45 }],
  ['ac', {}, { clustering: 0.45 }],
  ['cd', {}, { shortlist: 0.1, rivals: 0.1 }],
  ['wy', {}, { known: 1 }],
])('the steps of %s under %j end at its probability', ([a, b], model, expected) => {
  const { steps, probability } = linkerOf(model).verdict(a, b);
  expect(steps!.map((step) => [step.kind, step.probability])).toEqual(Object.entries(expected));
  expect(steps!.at(-1)!.probability).toBe(probability);
});

test('a move too small to publish is a step of its own', () => {
  const linker = linkerOf();
  linker.update(shortlist('b', { c: 0.91 }));
  expect(linker.settle().matches).toEqual([]);
  expect(describeSteps(0.91, linker.verdict('b', 'c'))).toMatchObject([
    { kind: 'score', probability: 0.91 },
    { kind: 'rivals', probability: 0.91, text: expect.stringContaining('best scores 10.0%') },
    { kind: 'clustering', probability: 0.455 },
    { kind: 'published', probability: 0.45, text: expect.stringContaining('under 2 points') },
  ]);
});
