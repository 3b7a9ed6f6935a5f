import { expect, test } from 'vitest';
import { profilesOf } from '../../src/evaluation/simulation/simulate.js';
import { Shard } from '../../src/index/shard.js';
import { viewsNamed } from '../../src/index/signals/views.js';
import { hashText } from '../../src/support/hash.js';
import { seededRandom } from '../../src/support/random.js';
import { shardOf } from '../support/shard.js';

const VIEWS = viewsNamed(['site', 'city']);

function profileOf(cookieId: string, sites: number, fields = {}) {
  const visit = (site: number) => ({ cookieId, timestamp: 1e12 + site, site: `site ${site}`, ...fields });
  return profilesOf(Array.from({ length: sites }, (_, site) => visit(site)))[0];
}

test('holds what a Map would through growth, change and removal, in bounded memory', () => {
  const random = seededRandom(1);
  const draw = (below: number) => Math.floor(random() * below);
  const shard = shardOf(VIEWS);
  const expected = new Map();
  for (let step = 0; step < 12_000; step++) {
    const cookieId = `cookie ${draw(300)}`;
    if (random() < 0.2) {
      shard.remove(cookieId);
      expected.delete(cookieId);
      continue;
    }
    const fields = { userKey: random() < 0.5 ? `login ${draw(40)}` : undefined };
    expected.set(cookieId, profileOf(cookieId, 1 + draw(12), fields));
    shard.insert(shard.pack(expected.get(cookieId)));
  }

  const fresh = shardOf(VIEWS, [...expected.values()]);
  const contents = (one: Shard) =>
    [...expected.keys()].map((cookieId) => {
      const { data, login, ...entry } = one.get(cookieId);
      const named = (slots) => Array.from(slots, (slot: number) => one.records.cookieId(slot)).sort();
      const siblings = login && named(one.slotsWithLogin(login));
      return { ...entry, slot: 0, data: [...data], siblings, holders: one.postings.holders(data.at(4)) };
    });
  expect(shard.size).toBe(expected.size);
  expect(contents(shard)).toEqual(contents(fresh));
  expect(contents(Shard.attach(structuredClone(shard.share()), undefined))).toEqual(contents(fresh));
  const pages = (one: Shard) => one.share().records.pages.length;
  expect(pages(shard)).toBeLessThanOrEqual(pages(fresh) + 1);
  expect(shard.records.slots).toBeLessThanOrEqual(300);
});

test('tells apart ids and logins with one hash, and keeps any text as it is', () => {
  const seen = new Map<number, string>();
  let twins: string[] = [];
  for (let at = 0; twins.length === 0; at++) {
    const text = `${at.toString(36)}-${at}`;
    if (seen.has(hashText(text))) twins = [seen.get(hashText(text)), text];
    seen.set(hashText(text), text);
  }
  const texts = [...twins, '旅行 🧳', 'half \ud83d', '\0'];
  const own = shardOf(
    VIEWS,
    texts.map((text) => profileOf(text, 1, { userKey: text })),
  );
  const shard = Shard.attach(own.share(), undefined);
  expect(texts.map((text) => [shard.get(text).cookieId, shard.get(text).login])).toEqual(
    texts.map((text) => [text, text]),
  );
  expect(texts.map((text) => shard.slotsWithLogin(text))).toEqual(texts.map((_, slot) => [slot]));
  own.remove(twins[0]);
  expect(twins.map((text) => own.slotOf(text))).toEqual([undefined, 1]);
});

test('a login on more than a thousand cookies has no fold, and gets one when it shrinks', () => {
  const profiles = Array.from({ length: 1002 }, (_, at) => profileOf(`c${at}`, 1, { userKey: 'nobody' }));
  const shard = shardOf(VIEWS, profiles);
  const folds = () => [...new Set(Array.from(shard.entries(), ({ person }) => person))];
  expect(folds()).toEqual([NaN]);
  for (const cookieId of ['c7', 'c8']) shard.remove(cookieId);
  expect(folds()).toEqual([shardOf(VIEWS, [profiles[0]]).get('c0').person]);
});
