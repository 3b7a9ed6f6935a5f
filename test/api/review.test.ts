import { expect, it } from 'vitest';
import { withValues } from '../../src/api/compared-values.js';
import { Feed, FEED_LENGTH } from '../../src/engine/feed.js';
import { reviewQueue } from '../../src/api/queue.js';

it('the queue ranks travellers by the pairs at stake, and offers the weakest scored link of each', async () => {
  const link = (travellerId, [cookieId, matchedCookieId]: string, probability, source = 'model') => ({
    travellerId,
    cookieId,
    matchedCookieId,
    probability,
    source,
  });
  const links = [
    link('sure', 'ba', 0.99),
    link('certain', 'dc', 1, 'login'),
    link('doubtful', 'fe', 0.6),
    link('large', 'hg', 0.95),
    link('large', 'ig', 0.7, 'traveller'),
    link('large', 'ih', 0.7),
  ];
  const directory: any = { links: () => links, members: (id) => Array(id === 'large' ? 3 : 2) };
  expect(await reviewQueue(directory, 2)).toMatchObject({
    total: 3,
    links: [
      { cookieId: 'i', otherCookieId: 'h', cookies: 3, atStake: expect.closeTo(0.65) },
      { travellerId: 'doubtful' },
    ],
  });
});

it('the feed keeps the newest decisions when older ones are read after them', () => {
  const feed = new Feed();
  const entry = (decidedAt, type): any => ({ cookieId: 'a', matchedCookieId: 'b', type, decidedAt });
  feed.put('rejected', entry(1000, 'retraction'));
  for (let at = 0; at < 500; at++) feed.put(String(at), entry(at, 'match'));
  expect(feed.recent()).toHaveLength(FEED_LENGTH);
  expect(feed.recent().slice(0, 2)).toEqual([entry(1000, 'retraction'), entry(499, 'match')]);
});

it('each sign gets the values behind it', () => {
  const profile = (country, ...attributes): any => ({
    bags: { country: new Map([[country, 1]]), attribute: new Map(attributes.map((token) => [token, 1])) },
  });
  const features = ['country', 'attribute:tier', 'attributes', '(country+attribute:tier)', 'url', 'city'];
  const evidence = features.map((feature) => ({ feature, text: '', contribution: 1 }));
  const pair = [
    profile('FR', 'tier=gold', 'seat=aisle', 'meal=fish'),
    profile('DE', 'tier=gold', 'seat=aisle'),
  ];
  expect(withValues(evidence, pair).map(({ values }) => values)).toEqual([
    'FR versus DE',
    'tier=gold',
    'seat=aisle',
    'FR versus DE',
    undefined,
    undefined,
  ]);
  const differing = {
    feature: '(attribute:seat+attribute:tier)',
    text: 'different seat with tier',
    contribution: -1,
  };
  expect(withValues([differing], pair)).toEqual([differing]);
});
