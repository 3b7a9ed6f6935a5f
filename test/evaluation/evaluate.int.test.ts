import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { simulate } from '../../src/evaluation/simulation/simulate.js';
import { percent } from '../../src/support/wording.js';
import { launchChromium } from '../support/chromium.js';
import { runCli, tempFolder } from '../support/cli.js';

const CITY = '<img src=x> & "Sons"';
const folder = tempFolder();
const out = join(folder, 'out');
const { events, truth } = simulate({ seed: 5, people: 220, crawlerShare: 0 });

function write(name, lines) {
  writeFileSync(join(folder, name), lines.join('\n'));
  return join(folder, name);
}

// Without their own logins, since a cookie with one of those and a label too would be a shared device.
const eventsFile = write(
  'events.jsonl',
  events.map((event) => JSON.stringify({ ...event, userKey: undefined, city: `${CITY} ${event.city}` })),
);
const labelsFile = write('labels.csv', [
  'cookieId,userKey',
  ...Array.from(truth, ([cookieId, person]) => `${cookieId},owner-${person}`),
]);

describe('a full evaluation', () => {
  let finished;
  let evaluation;
  beforeAll(async () => {
    const options = ['--repeats', '2', '--siamese-budget-ms', '1', '--evaluate-cookies', '260'];
    const input = [eventsFile, '--labels', labelsFile, '--thin-logins', '0.6'];
    finished = await runCli(['evaluate', ...input, '--out', out, ...options]);
    if (finished.code !== 0) throw new Error(finished.stderr);
    evaluation = JSON.parse(readFileSync(join(out, 'evaluation.json'), 'utf8'));
  }, 900_000);

  test('forecasts what match will do with a new model, where fewer log in', () => {
    const { labelledCookies, loginShare, thinned, model } = evaluation.forecast;
    expect(model.saved).toBe(false);
    expect(labelledCookies / truth.size).toBeCloseTo(0.42, 1);
    expect(Math.abs(loginShare.estimate - 0.6)).toBeLessThan(0.15);
    expect(thinned.measured.f1).toBeGreaterThan(0.5);
  });

  test('measures every method, view and fusion under both protocols', () => {
    expect(evaluation.protocols.map(({ split, runs }) => [split, runs])).toEqual([
      ['time', 1],
      ['person', 2],
    ]);
    for (const { methods, views, fusion } of evaluation.protocols) {
      expect(methods.map(({ id }) => id)).toEqual(['default', 'paper', 'siamese', 'reduced']);
      expect(views.map(({ id }) => id)).toEqual([
        'levels',
        'doc2vec',
        'url',
        'siamese',
        'ond',
        'dates',
        'userAgent',
        'city',
        'site',
      ]);
      expect(methods[0].measures.f1.mean).toBeGreaterThan(0.4);
      // The scorer's candidates and the table of fusions are two routes to one ranking.
      expect(methods[1].measures.top5.mean).toBeCloseTo(fusion[5].measures.top5.mean, 2);
    }
    expect(evaluation.replay.matchedCookies).toBeGreaterThan(0.3 * evaluation.replay.returningCookies);
    expect(evaluation.notes[0]).toContain('whole people were sampled');
    expect(evaluation.largerPool.poolCookies).toBe(truth.size);
  });

  test('prints the figures that it saves', () => {
    const { mean, deviation } = evaluation.protocols[1].methods[0].measures.f1;
    expect(finished.stdout).toContain(`${(100 * mean).toFixed(1)} ± ${(100 * deviation).toFixed(1)}`);
    expect(finished.stdout).not.toMatch(/NaN|undefined/);
  });

  test('tells the truth about its examples, and shows no login or URL', () => {
    const [{ examples }] = evaluation.protocols;
    expect(examples.length).toBeGreaterThan(4);
    for (const { outcome, cookies, baseline, evidence, score } of examples) {
      const logOdds = evidence.reduce((sum, { contribution }) => sum + contribution, baseline);
      expect(1 / (1 + Math.exp(-logOdds))).toBeCloseTo(score, 3);
      expect(truth.get(cookies[0].cookieId) === truth.get(cookies[1].cookieId)).toBe(outcome !== 'wrong');
    }
    for (const name of ['evaluation.json', 'report.html']) {
      expect(readFileSync(join(out, name), 'utf8')).not.toMatch(/owner-|https?:|NaN|undefined/);
    }
  });

  test("the page draws its charts, fits a phone, asks for nothing, and keeps users' text as text", async () => {
    const browser = await launchChromium();
    try {
      const page = await browser.newPage({ viewport: { width: 380, height: 800 } });
      const requests = [];
      page.on('request', (request) => requests.push(request.url()));
      const url = pathToFileURL(join(out, 'report.html')).href;
      await page.goto(url);
      const charts = ['Precision and recall', 'Calibration', 'TopN', 'Feature importance'];
      expect(await page.locator('figure h3').allTextContents()).toEqual([
        'What each threshold gives',
        'Precision and recall in the whole pool',
        'What the model relies on',
        ...charts,
        ...charts,
        'Time to match',
      ]);
      expect((await page.locator('#time .default polyline').first().boundingBox()).width).toBeGreaterThan(50);
      expect(await page.locator('article').first().textContent()).toContain(CITY);
      expect(await page.locator('img').count()).toBe(0);
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(380);
      expect(requests).toEqual([url]);

      const words = (text) => text.replace(/\s+/g, ' ').trim();
      const [opening, , methods] = finished.stdout.trim().split('\n\n').map(words);
      expect(await page.locator('header .lead').allTextContents()).toEqual([opening, methods]);
      expect(methods).toMatch(/for the paper's method.*for the Doc2Vec baseline/);
      expect(await page.locator('.worth tbody tr').count()).toBe(4);

      await page.locator('#person .methods .scroll').evaluate((table) => (table.scrollLeft = 1000));
      expect((await page.locator('#person .methods tbody th').first().boundingBox()).x).toBeGreaterThan(0);
      const overlaps = await page.locator('.plot').evaluateAll((plots) =>
        plots.flatMap((plot) => {
          const boxes = [...plot.querySelectorAll('text[dy="18"]')].map((text) =>
            text.getBoundingClientRect(),
          );
          return boxes.filter(
            (a, at) => a.width > 0 && boxes.slice(0, at).some((b) => b.width > 0 && b.right > a.left),
          );
        }),
      );
      expect(overlaps).toEqual([]);
      expect(await page.content()).not.toContain('light-dark(');

      const { chosen, model } = evaluation.forecast;
      expect(await page.locator('.headlines strong').allTextContents()).toEqual([
        percent(chosen.precision),
        percent(chosen.recall),
        String(Math.round(1000 * (1 - chosen.precision))),
        chosen.threshold.toFixed(3),
      ]);
      expect(await page.locator('.points tbody th').allTextContents()).toContain('--precision 0.95');
      expect(await page.locator('section:has(.caveat) h2').allTextContents()).toEqual(
        ['split by time', 'split by person', 'two sizes of pool', 'replay in event order'].map(
          (name) => `Sample: ${name}`,
        ),
      );
      const about = await page.locator('#about').textContent();
      for (const name of [
        'events.jsonl',
        'labels.csv',
        model.version,
        '--repeats 2',
        'Doc2Vec',
        'Multi-level TF-IDF',
      ])
        expect(about).toContain(name);
      for (const label of await page.locator('.bars span').allTextContents())
        expect(label).not.toMatch(/[a-z][A-Z]|[.:(+]|cosine/);
      expect(await page.locator('article li small').allTextContents()).toContainEqual(
        expect.stringContaining(CITY),
      );

      const heights = await page
        .locator('.plot text:not(.crowded)')
        .evaluateAll((texts) => texts.map((text) => text.getBoundingClientRect().height));
      expect(Math.min(...heights)).toBeGreaterThanOrEqual(12);
      await page.emulateMedia({ media: 'print' });
      const strokes = (selector) =>
        page
          .locator('#time figure')
          .first()
          .locator(selector)
          .evaluateAll((lines) =>
            lines.map((line) => line.ownerDocument.defaultView.getComputedStyle(line).stroke),
          );
      expect(await strokes('.legend polyline')).toEqual((await strokes('.plot polyline')).toReversed());
      expect(new Set(await strokes('.legend polyline')).size).toBe(4);
    } finally {
      await browser.close();
    }
  });
});

describe('a saved model, on events with logins and little else', () => {
  const [model, report] = ['model', 'bare'].map((name) => join(folder, name));
  let trained;
  let finished;
  beforeAll(async () => {
    const lines = events.map(({ cookieId, timestamp, city, userAgent }) =>
      JSON.stringify({ cookieId, timestamp, city, userAgent, userKey: `owner-${truth.get(cookieId)}` }),
    );
    const input = [write('bare.jsonl', lines), '--siamese-budget-ms', '0'];
    trained = await runCli(['train', ...input, '--out', model]);
    const options = ['--split', 'person', '--repeats', '1', '--model', model, '--out', report];
    finished = await runCli(['evaluate', ...input, ...options]);
  });

  test('takes labels from the events, and says which methods the data cannot feed', () => {
    expect(finished).toMatchObject({ code: 0 });
    expect(finished.stdout).toContain('No event has a URL');
    expect(finished.stdout).toContain('"Paper, reduced" is left out');
    expect(finished.stdout).not.toMatch(/SPLIT BY TIME|REPLAY/);
  });

  test('forecasts the figures that training printed', () => {
    const { forecast } = JSON.parse(readFileSync(join(report, 'evaluation.json'), 'utf8'));
    const { precision, recall } = forecast.chosen;
    expect([forecast.labelledCookies, recall > 0]).toEqual([truth.size, true]);
    expect(trained.stdout).toContain(`Model ${forecast.model.version}`);
    expect(trained.stdout).toContain(
      `precision ${(100 * precision).toFixed(1)}% and recall ${(100 * recall).toFixed(1)}%`,
    );
  });
});

test('labels that are enough for match give a forecast, though no split has enough', async () => {
  const byPerson = new Map();
  for (const [cookieId, person] of truth) byPerson.set(person, [...(byPerson.get(person) ?? []), cookieId]);
  const few = [...byPerson].filter(([, { length }]) => length === 2).slice(0, 22);
  const rows = few.flatMap(([person, cookies]) => cookies.map((cookieId) => `${cookieId},${person}`));
  const report = join(folder, 'barely');
  const options = ['--repeats', '1', '--siamese-budget-ms', '0', '--out', report];
  const labels = write('barely.csv', ['cookieId,userKey', ...rows]);
  const { code, stdout } = await runCli(['evaluate', eventsFile, '--labels', labels, ...options]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/WHAT MATCH WILL DO[^]*links nothing[^]*Why a row links nothing: \w/);
  const page = readFileSync(join(report, 'report.html'), 'utf8');
  for (const text of ['No method is compared', 'Why a row links nothing']) expect(page).toContain(text);
  expect(page + stdout).not.toMatch(/NaN|undefined|Infinity/);
});

test.each([
  [
    'labels of other cookies',
    [eventsFile, '--labels', write('other.csv', ['cookieId,userKey', 'stranger,owner'])],
    'same cookie ids',
  ],
  [
    'a handful of labels',
    [eventsFile, '--labels', write('few.csv', readFileSync(labelsFile, 'utf8').split('\n').slice(0, 9))],
    'too few labels',
  ],
  ['a pipe without labels', ['-'], 'pass --labels'],
  ['two aims', [eventsFile, '--threshold', '0.5', '--precision', '0.9'], 'not both'],
])('refuses %s in one line', async (_, args, message) => {
  const { code, stderr } = await runCli(['evaluate', ...args, '--out', join(folder, 'refused')]);
  expect(code).toBe(1);
  expect(stderr.trimEnd().split('\n').at(-1)).toMatch(new RegExp(`^error: .*${message}`));
  expect(existsSync(join(folder, 'refused', 'report.html'))).toBe(false);
});
