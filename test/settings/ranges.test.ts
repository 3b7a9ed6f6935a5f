import { expect, test } from 'vitest';
import { allSettings } from '../../src/settings/catalogue.js';
import { loadSettings } from '../../src/settings/load.js';

const settings = await allSettings();
const load = (key, value) => () => loadSettings({ [key]: settings[key] }, { flags: { [key]: value } });

test.each([
  ['precision', '95', 'expected a number above 0 and below 1, not 95; did you mean 0.95?'],
  ['precision', '99.5%', 'did you mean 0.995?'],
  ['threshold', '0,8', 'did you mean 0.8?'],
  ['evaluateCookies', '20,000', 'did you mean 20000?'],
  ['siameseBudgetMs', '30s', 'did you mean 30000?'],
  ['maxTravellerCookies', 501, 'expected a whole number from 2 to 500, not 501'],
  ['source', 'segmnt', 'did you mean segment?'],
])('%s %s', (key, value, message) => {
  expect(load(key, value)).toThrow(message);
});

test('every number out of range is told its range', () => {
  const numbers = Object.keys(settings).filter((key) =>
    ['0.5', '2', '10000'].some((value) => typeof settings[key].safeParse(value).data === 'number'),
  );
  expect(numbers.length).toBeGreaterThan(10);
  for (const key of numbers)
    expect(load(key, '-7')).toThrow(/expected a (?:whole )?number (?:from|above|of at least) \d/);
});
