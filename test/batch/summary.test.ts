import { expect, test } from 'vitest';
import { journeysOf, visitorsOf } from '../../src/batch/summary/journeys.js';
import { estimatePeople } from '../../src/batch/summary/people.js';
import { addEvents, emptyProfile } from '../../src/profiles/profile.js';

function cookie(cookieId, device, ...visits) {
  const profile = emptyProfile(cookieId);
  addEvents(
    profile,
    visits.map(([day, conversion]) => ({ cookieId, device, timestamp: day * 86_400_000, conversion })),
  );
  return profile;
}

test('a booking began where its traveller first came in the 30 days before it', () => {
  const profiles = [
    cookie('a1', 'mobile', [10]),
    cookie('a2', 'desktop', [12, 100], [60, 40], [61, -15]),
    cookie('b1', 'desktop', [10]),
    cookie('b2', 'desktop', [11, 7]),
    cookie('c1', 'desktop', [10, 0]),
    cookie('c2', 'mobile', [11]),
    cookie('d1', undefined, [10]),
    cookie('d2', 'mobile', [11]),
  ];
  const memberships = profiles.map(({ cookieId }) => ({ cookieId, travellerId: cookieId[0] }));
  expect(journeysOf(visitorsOf(profiles), memberships)).toEqual({
    cookiesWithDevice: 7,
    travellersWithSeveralCookies: 4,
    travellersWithSeveralDevices: 2,
    bookings: {
      count: 4,
      value: 132,
      beganOnAnotherCookie: 2,
      beganOnAnotherDevice: 1,
      valueBeganOnAnotherCookie: 107,
      valueBeganOnAnotherDevice: 100,
    },
  });
});

test('the estimate of people counts the pairs that were missed, and not those that are wrong', () => {
  // 1,000 cookies. 100 links, each right four times in five, found 40% of the 200 true pairs.
  const shortlists = Array.from({ length: 1000 }, (_, at) => ({ cookieId: `c${at}` }));
  const pairs = shortlists
    .slice(0, 100)
    .map(({ cookieId }) => ({ cookieId, probability: 0.8, basis: 'behaviour' }));
  const model = { verified: true, quality: { recall: 0.4 }, curve: [], trainedOn: {} };
  const { estimate, low, high } = estimatePeople({ shortlists, pairs, memberships: [] }, model, {});
  expect([estimate, low < 800, high > estimate]).toEqual([833, true, true]);
  expect(estimatePeople({ shortlists: [], pairs: [], memberships: [] }, model, {})).toEqual({
    estimate: 0,
    low: 0,
    high: 0,
  });
});

test('a member with very many cookies adds one person, and changes nothing else', () => {
  const withMember = (cookies) => {
    const logins = [
      ...Array.from({ length: 200 }, (_, at) => `pair ${at >> 1}`),
      ...Array(cookies).fill('member'),
    ];
    const shortlists = [...Array(800), ...logins].map((login, at) => ({ cookieId: `c${at}`, login }));
    const memberships = shortlists.map(({ cookieId, login }) => ({
      cookieId,
      travellerId: login ?? cookieId,
    }));
    const pairs = shortlists.flatMap(({ cookieId, login }, at) =>
      shortlists
        .slice(0, at)
        .filter((other) => login && other.login === login)
        .map(() => ({ cookieId, probability: 1, basis: 'login' })),
    );
    const model = {
      verified: true,
      loginShare: { given: true },
      trainedOn: {},
      curve: [],
      quality: { recall: 0.4 },
    };
    return estimatePeople({ shortlists, pairs, memberships }, model, { maxTravellerCookies: 25 }).estimate;
  };
  expect(withMember(40)).toBe(withMember(0) + 1);
});
