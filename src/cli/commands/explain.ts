import type { Command } from 'commander';
import { addPairAction, printAnswer } from '../api-command.js';
import { describePair } from '../describe.js';

export function register(program: Command): void {
  const command = program.command('explain').description('Say why two cookies are one traveller, or why not');
  addPairAction(command, async (api, pair) => printAnswer(command, await api('explain', pair), describePair));
}
