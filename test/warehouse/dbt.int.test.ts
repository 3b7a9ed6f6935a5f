// The dbt package, built by dbt on DuckDB from two daily runs, against the simulator's truth.
import { createHash } from 'node:crypto';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { beforeAll, expect, test, vi } from 'vitest';
import { attributionOf, firstTouches, loginsAlone } from '../../src/evaluation/simulation/attribution.js';
import { jsonLines } from '../../src/evaluation/simulation/output.js';
import { simulateStream } from '../../src/evaluation/simulation/simulate.js';
import { output, ROOT, tempFolder } from '../support/cli.js';
import { matchInProcess, rowsIn } from '../support/match.js';
import { smallModel } from '../support/world.js';

const DAY_MS = 86_400_000;
const FIRST_RUN = Date.UTC(2025, 0, 26);
const START = Date.UTC(2025, 0, 27);
const stream = [...simulateStream({ seed: 11, people: 300, days: 30, loginShare: 0.15 })];
const SECOND_RUN = stream.at(-1)!.event.timestamp + 1;
const people = new Map(stream.map(({ cookie }) => [cookie.cookieId, cookie.personId]));

// Twenty pairs of strangers, whom a login makes one traveller each only in the second run.
const twins = Array.from({ length: 40 }, (_, at) => `twin-${at}`);
const sighting = (cookieId: string, timestamp: number, fields = {}, channel?: string): any => ({
  event: { cookieId, timestamp, ...fields },
  channel,
});
const all = [
  ...stream,
  ...twins.map((id, at) => sighting(id, FIRST_RUN - DAY_MS - at * 3_600_000)),
  ...twins.map((id, at) => sighting(id, START + DAY_MS + at, { userKey: `twins-${at >> 1}` })),
  sighting('lone', START + 1, {}, 'social'),
  sighting('lone', START + 2, {}, 'email'),
  sighting('lone', START + 3, {}, 'direct'),
  sighting('lone', START + 4, { conversion: 100 }),
  sighting('lone', START + 5, { conversion: -40 }),
].sort((a, b) => a.event.timestamp - b.event.timestamp);
const bookings = all.filter(({ event }) => event.conversion >= 0);

let before: Map<string, string>, now: Map<string, string>, summary;
const tables: Record<string, any[]> = {};

beforeAll(async () => {
  const folder = tempFolder();
  cpSync(join(ROOT, 'dbt'), folder, {
    recursive: true,
    filter: (path) => !/dbt_packages|\.duckdb/.test(path),
  });
  const cwd = join(folder, 'example');
  writeFileSync(join(cwd, 'events.jsonl'), [...jsonLines(all)].join(''));
  const [model, state, out] = [await smallModel(), tempFolder(), join(cwd, 'results')];
  async function matchDay(from: number, to: number) {
    const clock = vi.spyOn(Date, 'now').mockReturnValue(to);
    const events = all
      .map(({ event }) => event)
      .filter(({ timestamp }) => from <= timestamp && timestamp < to);
    await matchInProcess(events, model, { state, out }).finally(() => clock.mockRestore());
    return new Map(rowsIn(out, 'travellers').map(([cookieId, travellerId]) => [cookieId, travellerId]));
  }
  before = await matchDay(0, FIRST_RUN);
  now = await matchDay(FIRST_RUN, SECOND_RUN);
  summary = JSON.parse(readFileSync(join(out, 'summary.json'), 'utf8'));

  const vars = JSON.stringify({ tripstitch_holdout_share: 0.5, tripstitch_holdout_start: '2025-01-27' });
  for (const command of [['deps'], ['build', '--vars', vars]])
    await output(join(ROOT, '.tools/dbt/bin/dbt'), command, { cwd });
  const database = await DuckDBInstance.create(join(cwd, 'example.duckdb'), { access_mode: 'READ_ONLY' });
  const connection = await database.connect();
  for (const name of ['events', 'identities', 'journeys', 'attribution', 'holdout', 'holdout_results'])
    tables[name] = (await connection.runAndReadAll(`from tripstitch_${name}`)).getRowObjectsJS();
  connection.closeSync();
  database.closeSync();
});

const identities = {
  cookies: () => undefined,
  logins: loginsAlone(all),
  tripstitch: (id: string) => now.get(id),
};
const under = (table: string, name: string) => tables[table].filter((row) => row.identity_name === name);

test('an event has its traveller of today, and the one that was known at its time', () => {
  expect(tables.events).toHaveLength(all.length);
  const wrong = tables.events.filter(
    (row) =>
      row.traveller_id !== now.get(row.cookie_id) ||
      row.traveller_id_then !== ((row.event_time >= FIRST_RUN && before.get(row.cookie_id)) || null),
  );
  expect(wrong).toEqual([]);
  const moved = tables.events.filter(
    (row) => row.traveller_id_then && row.traveller_id_then !== row.traveller_id,
  );
  expect(moved.length).toBeGreaterThanOrEqual(20);
});

test.each(Object.keys(identities))('under %s, each booking begins where the simulator works out', (name) => {
  const expected = [...firstTouches(all, identities[name])]
    .filter(([{ event }]) => event.conversion! >= 0)
    .map(([{ event }, first]) =>
      [event.cookieId, event.timestamp, first.event.cookieId, first.channel].join(),
    );
  const journeys = under('journeys', name);
  const found = journeys.map((row) =>
    [row.booking_cookie_id, +row.booked_at, row.first_cookie_id, row.first_channel].join(),
  );
  expect(found.sort()).toEqual(expected.sort());
  expect(journeys.some((row) => row.devices > 1)).toBe(name !== 'cookies');

  for (const { touch, channel, bookings: count } of under('attribution', name))
    expect(Number(count)).toBe(journeys.filter((row) => row[`${touch}_channel`] === channel).length);
  const total = under('attribution', name).reduce((sum, row) => sum + row.booking_value, 0);
  expect(total).toBe(2 * bookings.reduce((sum, { event }) => sum + event.conversion, 0));
});

test('the last touch passes over direct visits, and a refund is no booking', () => {
  expect(under('journeys', 'cookies').filter((row) => row.booking_cookie_id === 'lone')).toMatchObject([
    { first_channel: 'social', last_channel: 'email', booking_value: 100 },
  ]);
});

test('against the truth, logins beat cookies and tripstitch beats logins', () => {
  const [cookies, logins, tripstitch] = Object.values(identities).map((identity) =>
    attributionOf(stream, identity, (id) => people.get(id)),
  );
  expect(logins.rightChannel).toBeGreaterThan(cookies.rightChannel);
  expect(tripstitch.rightChannel).toBeGreaterThan(logins.rightChannel + 0.1 * logins.bookings);
  expect(tripstitch.rightlyElsewhere).toBeGreaterThan(0.9 * tripstitch.beganElsewhere);
});

test('the summary counts what SQL does', () => {
  const elsewhere = (name) =>
    under('journeys', name).filter((row) => row.first_cookie_id !== row.booking_cookie_id);
  expect(summary.bookings).toMatchObject({
    count: bookings.length,
    beganOnAnotherCookie: elsewhere('tripstitch').length,
  });
  expect(summary.loginsOnly).toMatchObject({
    travellers: new Set(under('identities', 'logins').map((row) => row.person_id)).size,
    bookings: {
      count: bookings.length,
      beganOnAnotherCookie: elsewhere('logins').length,
      valueBeganOnAnotherCookie: elsewhere('logins').reduce((sum, row) => sum + row.booking_value, 0),
    },
  });
});

test('a cookie keeps its arm when its traveller merges with one of the other arm', () => {
  const armOf = (id: string) =>
    createHash('md5').update(`holdout:${id}`).digest('hex') < '800000' ? 'holdout' : 'personalised';
  const arms = new Map(tables.holdout.map((row) => [row.cookie_id, row.arm]));
  expect(arms).toEqual(new Map([...now].map(([id, traveller]) => [id, armOf(before.get(id) ?? traveller)])));

  const mixed = twins.filter((id, at) => arms.get(id) !== arms.get(twins[at ^ 1]));
  expect(mixed.length).toBeGreaterThan(5);
  expect(twins.filter((id, at) => now.get(id) !== now.get(twins[at ^ 1]))).toEqual([]);
  const flagged = tables.holdout.filter((row) => row.is_mixed && twins.includes(row.cookie_id));
  expect(new Set(flagged.map((row) => row.cookie_id))).toEqual(new Set(mixed));

  expect(tables.holdout_results).toHaveLength(2);
  for (const { arm, bookings: count, units } of tables.holdout_results) {
    const later = bookings.filter(({ event }) => event.timestamp >= START && before.has(event.cookieId));
    expect(Number(count)).toBe(later.filter(({ event }) => arms.get(event.cookieId) === arm).length);
    expect(Number(units)).toBe(
      new Set(tables.holdout.filter((row) => row.arm === arm).map((row) => row.unit_id)).size,
    );
  }
});
