import { join } from 'node:path';
import { expect, test } from 'vitest';
import { onState } from '../../src/cli/change-setting.js';
import { createStateClient } from '../../src/cli/state-client.js';
import { simulate } from '../../src/evaluation/simulation/simulate.js';
import { runCli, tempFolder } from '../support/cli.js';
import { filesIn, matchInProcess, rowsIn } from '../support/match.js';
import { smallModel } from '../support/world.js';

test("a state's setting is unset just as the dry run said, and that is on record", async () => {
  const [model, state] = [await smallModel(), join(tempFolder(), 'state')];
  const { events } = simulate({ seed: 3, people: 60, days: 30, loginShare: 0.5 });
  const links = async (records: object[], given = {}) =>
    rowsIn((await matchInProcess(records, model, { state }, given)).out, 'matches').length;
  const before = await links(events, { threshold: 0.99, tidyIds: true });
  expect(await onState(state)).toBe('--threshold 0.99\n--tidy-ids true');

  const files = filesIn(state);
  const said = await onState(state, { name: 'precision', values: {}, isDryRun: true });
  expect(filesIn(state)).toEqual(files);
  await onState(state, { name: 'precision', values: {}, isDryRun: false });
  expect(await onState(state)).toBe('--tidy-ids true');
  const after = await links([]);
  expect(after).toBeGreaterThan(before);
  expect(said).toContain(`retract 0 of ${before} links, add ${after - before},`);
  expect((await createStateClient(state, undefined)('audit', {})).entries).toMatchObject([
    { action: 'set', detail: 'from --threshold 0.99 to the default' },
  ]);
});

test.each([
  [['set', 'treshold', '0.7'], 'did you mean threshold?'],
  [['set', 'threshold', '70'], 'did you mean 0.7?'],
  [['unset', 'tidy-ids', '--dry-run'], 'no dry run for tidy-ids'],
])('settings %j is refused', async (args, advice) => {
  const { code, stderr } = await runCli(['settings', ...args, '--state', tempFolder()]);
  expect([code, stderr]).toEqual([1, expect.stringContaining(advice)]);
});
