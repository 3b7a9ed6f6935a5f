import { beforeAll, describe, expect, test } from 'vitest';
import { linkAll, scoreAll } from '../../src/batch/match-all.js';
import { accuracyOf } from '../../src/evaluation/simulation/accuracy.js';
import { browse } from '../../src/evaluation/simulation/browse.js';
import { planCrowd } from '../../src/evaluation/simulation/crowds.js';
import { profilesOf, simulate, SIMULATION_DEFAULTS } from '../../src/evaluation/simulation/simulate.js';
import { intervalsAt } from '../../src/linking/intervals.js';
import { Linker } from '../../src/linking/linker.js';
import { measureModel } from '../../src/training/assess.js';
import { describeModel } from '../../src/training/describe.js';
import { train } from '../../src/training/train.js';
import { pointAt } from '../../src/support/ml/quality.js';
import { DAY_MS } from '../../src/profiles/trip.js';

const SETTINGS = { maxTravellerCookies: 25 };
const SITE = { people: 3500, loginShare: 0.15, crowdSize: 0 };
const world = simulate({ ...SITE, seed: 21 });
const profiles = profilesOf(world.events);
const accuracy = (pairs) => accuracyOf(pairs, world.truth, new Set(world.labels.keys()));

let model;
let scored;
let plain;
beforeAll(async () => {
  ({ model, scored } = await train(profiles));
  plain = accuracy(linkAll(scored, model, SETTINGS).pairs);
});

describe('where 15% of people log in', () => {
  test('the share is estimated, and printed with its interval', () => {
    const { low, estimate, high } = model.loginShare;
    expect(Math.abs(estimate - 0.15)).toBeLessThan(0.025);
    expect([low < estimate, estimate < high, high - low < 0.05]).toEqual([true, true, true]);
    expect(describeModel(model).join('\n')).toMatch(/estimated 1\d\.\d% of people log in \(90% interval/);
  });

  test('links claim the precision that they have', () => {
    expect(plain.f1).toBeGreaterThan(0.65);
    expect(Math.abs(plain.claimed - plain.precision)).toBeLessThan(0.05);
  });

  // One forecast rests on some 500 people, and is out by two or three points by chance alone.
  test('the model foretells that precision, and never promises much more', async () => {
    const errors = [model.quality.precision - plain.precision];
    for (const seed of [22, 23]) {
      const { events, truth, labels } = simulate({ ...SITE, seed });
      const other = await train(profilesOf(events), { siameseBudgetMs: 0 });
      const { pairs } = linkAll(other.scored, other.model, SETTINGS);
      errors.push(other.model.quality.precision - accuracyOf(pairs, truth, new Set(labels.keys())).precision);
    }
    expect(errors.reduce((sum, error) => sum + Math.abs(error), 0) / errors.length).toBeLessThan(0.035);
    expect(Math.max(...errors)).toBeLessThan(0.05);
  });

  test('its recall is that of the people who log in, and its interval holds that of the rest', () => {
    const hidden = scored.shortlists.map((list) => ({ ...list, login: undefined }));
    const { pairs } = linkAll({ ...scored, shortlists: hidden }, model, SETTINGS);
    const members = new Set([...world.labels.keys()].map((cookieId) => world.truth.get(cookieId)));
    const theirs = new Map([...world.truth].filter(([, person]) => members.has(person)));
    const among = pairs.filter((pair) => theirs.has(pair.cookieId) && theirs.has(pair.matchedCookieId));
    expect(Math.abs(model.quality.recall - accuracyOf(among, theirs, new Set()).recall)).toBeLessThan(0.03);
    const { low, high } = intervalsAt({ ...model.quality, threshold: 0.5 }, model).recallInterval;
    expect([low < plain.recall, plain.recall < high, high - low < 0.25]).toEqual([true, true, true]);
  });

  test('a precision is delivered or, past what the labels can show, refused', () => {
    const strict = accuracy(linkAll(scored, model, { ...SETTINGS, precision: 0.95 }).pairs);
    expect(strict.precision).toBeGreaterThan(0.93);
    expect(strict.recall).toBeGreaterThan(0.3);
    const absurd = { ...SETTINGS, precision: 0.9999 };
    expect(accuracy(linkAll(scored, model, absurd).pairs).found).toBe(0);
    expect(describeModel(model, absurd).join('\n')).toContain("can't support a precision");
  });

  test('a saved model is measured just as training measured it', () => {
    const { curve, loginShare } = measureModel(model, scored.shortlists, SETTINGS);
    expect(loginShare).toEqual(model.loginShare);
    expect(pointAt(curve, model.threshold).precision).toBeCloseTo(model.quality.precision, 6);
  });
});

describe('crowds that come after the model was trained', () => {
  const time = SIMULATION_DEFAULTS.start + 50 * DAY_MS;
  const visits = [0, 1, 2].flatMap((turn) =>
    planCrowd({ seed: 77 + turn, time, today: time / DAY_MS }, turn, 150),
  );
  const strangers = profilesOf(visits.flatMap(browse));
  const isStranger = (pair) => !world.truth.has(pair.cookieId) || !world.truth.has(pair.matchedCookieId);
  let shortlists;
  let batch;
  beforeAll(async () => {
    const crowded = await scoreAll([...profiles, ...strangers], model);
    ({ shortlists } = crowded);
    batch = linkAll(crowded, model, SETTINGS);
  });

  test('are found, link next to nobody, and cost the others little', () => {
    expect(batch.pairs.filter(isStranger).length).toBeLessThanOrEqual(15);
    expect(accuracy(batch.pairs.filter((pair) => !isStranger(pair))).f1).toBeGreaterThan(plain.f1 - 0.01);
    const { crowdCookies, distrustedLogins } = batch.linker.screening;
    expect(crowdCookies.knot + crowdCookies.burst).toBeGreaterThan(280);
    expect([crowdCookies.account, distrustedLogins.too_many_cookies]).toEqual([150, 1]);
  });

  test('end the same when they arrive one by one, with their early links retracted', () => {
    const linker = new Linker(model, SETTINGS);
    let [standing, retracted] = [0, 0];
    shortlists
      .toSorted((a, b) => a.firstSeen - b.firstSeen)
      .forEach((list, at, all) => {
        linker.update(list);
        if (at % 20 !== 0 && at < all.length - 1) return;
        retracted += linker.settle().retractions.filter(isStranger).length;
      });
    for (const { cookieId } of shortlists) standing += linker.pairsOf(cookieId).length / 2;
    expect(retracted).toBeGreaterThan(0);
    expect([standing, linker.screening]).toEqual([batch.pairs.length, batch.linker.screening]);
  });
});

test('a login on twelve strangers is distrusted, and joins none of them', () => {
  const people = new Map(
    scored.shortlists.filter(({ login }) => !login).map((list) => [world.truth.get(list.cookieId), list]),
  );
  const junk = new Set([...people.values()].filter((_, at) => at % 200 === 0).slice(0, 12));
  const shortlists = scored.shortlists.map((list) =>
    junk.has(list) ? { ...list, login: 'not_signed_in' } : list,
  );
  const { linker } = linkAll({ ...scored, shortlists }, model, SETTINGS);
  expect(linker.screening.distrustedLogins.strangers).toBe(1);
  expect(new Set([...junk].map(({ cookieId }) => linker.membership(cookieId).travellerId)).size).toBe(12);
});
