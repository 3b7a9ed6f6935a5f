import type { Command } from 'commander';
import { addPairAction, printAnswer } from '../api-command.js';
import { describeRuled } from '../describe.js';

export function register(program: Command): void {
  const command = program
    .command('undo')
    .description('Withdraw the ruling on two cookies, so that the model decides again');
  addPairAction(command, async (api, pair) => printAnswer(command, await api('undo', pair), describeRuled));
}
