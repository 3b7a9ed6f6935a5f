import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { assess } from '../../src/evaluation/method-run.js';
import { rowOf } from '../../src/evaluation/measures.js';
import { tablesOf } from '../../src/evaluation/report/contents.js';
import { pointAt, precisionRecallCurve, thinCurve } from '../../src/support/ml/quality.js';
import { matchInProcess } from '../support/match.js';
import { smallModel, visit } from '../support/world.js';

const model = await smallModel();
const booked = (events, conversion) => events.with(-1, { ...events.at(-1), conversion });
const EVENTS = [
  ...visit(0, 'a1'),
  ...booked(visit(0, 'a2'), 300),
  ...visit(1, 'b1', { userKey: 'bea' }),
  ...booked(visit(2, 'b2', { userKey: 'bea' }), 50),
  ...booked(visit(3, 'c1'), 7),
];

async function summaryOf(events, used, given = {}) {
  const { out, lines } = await matchInProcess(events, used, {}, given);
  const page = readFileSync(join(out, 'summary.html'), 'utf8')
    .replace(/<style>[^]*<\/style>/, '')
    .replace(/<[^>]+>/g, ' ')
    .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(Number(code)))
    .replace(/\s+/g, ' ');
  return { lines, page, json: JSON.parse(readFileSync(join(out, 'summary.json'), 'utf8')) };
}

test('it opens with cookies, logins alone and tripstitch side by side', async () => {
  const { page, json } = await summaryOf(EVENTS, model);
  expect(json).toMatchObject({
    travellers: 3,
    bookings: { count: 3, beganOnAnotherCookie: 2, valueBeganOnAnotherCookie: 350 },
    loginsOnly: {
      travellers: 4,
      bookings: { count: 3, beganOnAnotherCookie: 1, valueBeganOnAnotherCookie: 50 },
    },
  });
  expect(page).toMatch(/cookies In 5 cookies, logins alone see 4 people and tripstitch sees 3; /);
  expect(page).toContain(
    'People 5 4 3 Conversion per person 60.0% 75.0% 100.0% Bookings that began on another cookie 0 1 2 Their value 0 50 350',
  );
});

test.each([
  ['by default', model, {}, '--login-share'],
  ['when a precision is out of reach', model, { precision: 0.9999 }, "can't support a precision"],
  ['for a model without logins', { ...model, verified: false }, {}, '--publish-unverified'],
])('the page says all that the terminal does, %s', async (_, used, given, advice) => {
  const { page, lines } = await summaryOf(EVENTS, used, given);
  const said = lines.slice(0, -1).flatMap((line) => line.replace(/-{3,}/g, '').replace(/\s+/g, ' ').trim());
  expect(said.filter((line) => !page.includes(line))).toEqual([]);
  expect(page).toContain(advice);
});

test.each([
  ['below_curve', model, { threshold: 0.01 }],
  ['labelled_only', { ...model, loginShare: undefined }, {}],
])('it promises no precision that was not measured: %s', async (unmeasured, used, given) => {
  const { page, json, lines } = await summaryOf(EVENTS, used, given);
  expect(json.model).toMatchObject({
    precision: null,
    recall: null,
    unmeasured,
    precisionInterval: { low: 0 },
  });
  expect(page).toContain('expected to be right Not known');
  expect(lines.find((line) => line.startsWith('Model'))).not.toContain('%');
});

test('a stored curve keeps a stretch of wrong links, so that a threshold in it has its own precision', () => {
  const judged = Array.from({ length: 2000 }, (_, at) => ({ probability: 1 - at / 4000, right: at < 1000 }));
  const curve = thinCurve(precisionRecallCurve(judged, 1000), 200);
  expect(pointAt(curve, 0.5).precision).toBeLessThan(0.53);
});

test('without device data, it does not say that nobody has several devices', async () => {
  const bare = EVENTS.map((event) => ({ ...event, userAgent: undefined, os: undefined, browser: undefined }));
  expect((await summaryOf(bare, model)).page).toContain('on several devices Not known');
});

test('a method that links nothing has no precision', () => {
  const trial: any = { truth: { pairs: 3 }, queries: [] };
  const { measures } = assess(trial, { linked: [], scored: [], ranked: new Map() });
  const methods = [rowOf([{ id: 'paper', label: 'Paper', measures }])];
  const [row] = tablesOf({ methods, views: [], fusion: [] } as any).methods.rows;
  expect(row.slice(0, 4)).toEqual(['Paper', 'no links', '', '0.0']);
});
