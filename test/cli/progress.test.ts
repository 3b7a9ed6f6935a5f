import { afterEach, expect, test, vi } from 'vitest';
import { headwayTeller, withProgress } from '../../src/cli/progress.js';

afterEach(() => vi.restoreAllMocks());

test('a count gets an estimate once the pace is known', () => {
  const tell = headwayTeller();
  const cookies = (done) => ({ done, total: 10_000, unit: 'cookie' });
  expect(tell(cookies(1000), 60_000)).toBe('1,000 of 10,000 cookies');
  expect(tell(cookies(2000), 90_000)).toBe('2,000 of 10,000 cookies, about 4 minutes left');
  expect(tell(cookies(9000), 220_000)).toBe('9,000 of 10,000 cookies, about 20 seconds left');
});

test('a share of the input gives an estimate where no total is known, and a pipe gives none', () => {
  const [file, pipe] = [headwayTeller(), headwayTeller()];
  for (const tell of [file, pipe]) tell({ done: 0, unit: 'event', share: 0 }, 0);
  expect(file({ done: 5, unit: 'event', share: 0.25 }, 10_000)).toBe('5 events, about 30 seconds left');
  expect(pipe({ done: 5, unit: 'event', share: 0 }, 10_000)).toBe('5 events');
});

test('a log gets a line every ten seconds', async () => {
  const now = vi.spyOn(performance, 'now').mockReturnValue(0);
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  await withProgress(async (progress) => {
    progress.stage('Scoring');
    for (let done = 1; done <= 25; done++) {
      now.mockReturnValue(1000 * done);
      progress.count({ done, total: 50, unit: 'cookie' });
    }
  });
  expect(write.mock.calls.map(([text]) => String(text).trim()).slice(1)).toEqual([
    'Scoring: 10 of 50 cookies, about 40 seconds left',
    'Scoring: 20 of 50 cookies, about 30 seconds left',
  ]);
});
