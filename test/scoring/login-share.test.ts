import { expect, test } from 'vitest';
import { estimateLoginShare, Site } from '../../src/linking/login-share.js';
import { logOddsOf } from '../../src/linking/people/judge.js';
import { fitCalibration } from '../../src/training/links/calibrate.js';
import { logit, sigmoid } from '../../src/support/ml/forest.js';
import { seededRandom } from '../../src/support/random.js';

/** Candidates of labelled cookies. Half are busy, and log in twice as often; true partners are mostly busy. */
function sightings(share, anonymousKept = 1, seed = 1) {
  const random = seededRandom(seed);
  return Array.from({ length: 6000 }, (_, at) => {
    const score = random() ** 0.3;
    const same = random() < score;
    const coverage = random() < (same ? 0.8 : 0.5) ? 0.8 : 0.4;
    const hasLogin = random() < coverage * (same ? 1 : share);
    const rate = coverage * share;
    const kept = hasLogin || random() < anonymousKept;
    return kept
      ? {
          cookieId: `cookie ${at}`,
          login: `login ${at}`,
          score,
          rate: rate / (rate + anonymousKept * (1 - rate)),
          same: hasLogin ? same : undefined,
        }
      : [];
  }).flat();
}

test.each([0.05, 0.3, 1])('a login share of %f is found, though busy cookies log in more', (share) => {
  const { estimate } = estimateLoginShare(sightings(share), new Site(0.6 * share));
  expect(estimate / share).toBeGreaterThan(0.93);
  expect(estimate / share).toBeLessThan(1.07);
});

test("a sample that keeps few anonymous cookies still gives the site's share", () => {
  const inPool = 0.06 / (0.06 + 0.3 * 0.94);
  const { estimate } = estimateLoginShare(
    sightings(0.1, 0.3),
    new Site(inPool, { labelled: 1, anonymous: 0.3 }),
  );
  expect(Math.abs(estimate - 0.1)).toBeLessThan(0.015);
});

test('people with several cookies, each of which sees the others, give the share without bias', () => {
  const random = seededRandom(3);
  const seen = Array.from({ length: 4000 }, (_, person) => {
    const labelled = [0, 1, 2, 3].map(() => random() < 0.7);
    return labelled.flatMap((hasLogin, own) =>
      (hasLogin ? labelled.toSpliced(own, 1) : []).map((other) => ({
        cookieId: `${person} ${own}`,
        login: `${person}`,
        score: 0.999,
        rate: 0.14,
        same: other || undefined,
      })),
    );
  });
  expect(Math.abs(estimateLoginShare(seen.flat(), new Site(0.14)).estimate - 0.2)).toBeLessThan(0.005);
});

test('with nothing to go on, the interval is wide', () => {
  const { low, high } = estimateLoginShare([], new Site(0.1));
  expect(high / low).toBeGreaterThan(3);
});

test('a given share stands, unless more cookies than that have logins', () => {
  expect([0.2, 0.05].map((given) => estimateLoginShare([], new Site(0.1), given).estimate)).toEqual([
    0.2, 0.1,
  ]);
});

test('calibration finds odds that are too high from positives and unlabelled pairs alone', () => {
  const random = seededRandom(2);
  const termsAt = (probability) => ({
    evidence: logit(probability),
    prior: 0,
    rivals: 0,
    pairs: 0,
    login: 0,
  });
  const claims = Array.from({ length: 8000 }, (_, person) => {
    const probability = 0.25 + 0.74 * random();
    const isSeen = random() < sigmoid(logit(probability) - 1.5) && random() < 0.7;
    return { terms: termsAt(probability), logOdds: 0, label: isSeen || Math.log(0.3), weight: 1, person };
  });
  const { calibration } = fitCalibration(claims, 1);
  expect(sigmoid(logOddsOf(termsAt(0.8), calibration))).toBeCloseTo(sigmoid(logit(0.8) - 1.5), 1);
});
