import { expect, test } from 'vitest';
import { runCli } from '../support/cli.js';

test('help lists every command under a task, and flags by what they are for, without long defaults', async () => {
  const [{ stdout: all }, { stdout: one }] = await Promise.all([
    runCli(['--help']),
    runCli(['match', '--help']),
  ]);
  expect(all).toMatch(/Try it:\n {2}demo[^]*Go live:\n {2}doctor/);
  expect(all.split('Commands:\n')[1].split('\n\n')[0].trim()).toMatch(/^help [^\n]*$/);
  expect(one).toMatch(/Linking:\n {2}--threshold[^]*Reading events:\n {2}--source/);
  expect(one).not.toContain('logged out');
});
