import { expect, test } from 'vitest';
import { replay } from '../../src/evaluation/replay.js';
import { profileOf } from '../../src/evaluation/sample.js';
import { loginOf } from '../../src/profiles/profile.js';

const MINUTE = 60_000;

/** Its first letter names its owner. */
function cookie(cookieId, minutes, since = -Infinity) {
  const events = minutes.map((minute) => ({ cookieId, timestamp: minute * MINUTE }));
  return { profile: profileOf(events), login: cookieId[0], since, events };
}

const cookies = [
  cookie('a1', [1, 105]),
  cookie('b1', [2], 150 * MINUTE),
  ...'cdefg'.split('').map((name, at) => cookie(`${name}1`, [3 + at])),
  cookie('a2', [100, 103, 130]),
  cookie('b2', [110, 111]),
  cookie('z1', [120]),
];

/** Links and retracts by a script, keyed by a cookie and its number of events, and records all that it is shown. */
function scripted(script) {
  const shown = [];
  const pairs = (others = [], cookieId) =>
    others.map((matchedCookieId) => ({ cookieId, matchedCookieId, probability: 0.9 }));
  let pending = [];
  const scorer = {
    upsert: (profile) => shown.push(structuredClone(profile)),
    shortlist: (ids) => ids.map((id) => shown.findLast(({ cookieId }) => cookieId === id)),
  };
  const linker = {
    update: (shortlist) => pending.push(shortlist),
    settle() {
      const steps = pending.map(({ cookieId, events }) => ({ cookieId, ...script[`${cookieId}@${events}`] }));
      pending = [];
      return {
        matches: steps.flatMap(({ link, cookieId }) => pairs(link, cookieId)),
        retractions: steps.flatMap(({ retract, cookieId }) => pairs(retract, cookieId)),
      };
    },
  };
  return { shown, scorer, linker };
}

test('neither training nor any decision sees a later event or login', async () => {
  const matcher = scripted({});
  let history;
  await replay(cookies, async (profiles) => {
    history = structuredClone(profiles);
    return matcher;
  });
  expect(history.map(({ lastSeen }) => lastSeen / MINUTE)).toEqual([1, 2, 3, 4, 5, 6, 7]);
  expect(history.map(loginOf)).toEqual(['a', undefined, ...'cdefg'.split('')]);
  expect(matcher.shown.map(({ lastSeen }) => lastSeen / MINUTE)).toEqual([100, 103, 105, 110, 111, 120, 130]);
  expect(matcher.shown.filter(({ bags }) => bags.login).map(({ cookieId }) => cookieId)).toEqual(['a1']);
});

test('times the first right link, and counts wrong and retracted ones', async () => {
  const script = {
    'a2@1': { link: ['c1'] },
    'a2@2': { link: ['a1'], retract: ['c1'] },
    'z1@1': { link: ['d1'] },
  };
  const result = await replay(cookies, async () => scripted(script));
  expect(result).toMatchObject({
    events: 7,
    precision: 0.5,
    recall: 0.5,
    linked: 3,
    precisionWhenLinked: 1 / 3,
    retracted: 1,
    returningCookies: 2,
    matchedCookies: 1,
    timeToMatch: { medianMs: 3 * MINUTE, medianEvents: 2 },
  });
  expect(result.matchedWithin.map(({ share }) => share)).toEqual([0, 0, 0.5, 0.5, 0.5, 0.5, 0.5]);
});
