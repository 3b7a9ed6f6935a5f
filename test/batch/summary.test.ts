import { expect, test } from 'vitest';
import { journeysOf } from '../../src/batch/summary/journeys.js';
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
  expect(journeysOf(profiles, memberships)).toEqual({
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
