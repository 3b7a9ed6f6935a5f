import type { Command } from 'commander';
import { TripstitchError } from '../support/errors.js';
import type { Ruling } from '../linking/ruling.js';
import { addPairAction, printAnswer } from './api-command.js';
import { describeRuled } from './describe.js';

/** `link` and `unlink` differ only in the ruling. */
export function addRulingCommand(program: Command, kind: Ruling['kind'], description: string): void {
  const command = program
    .command(kind)
    .summary(description)
    .description(
      `${description}. The ruling outlives refits and becomes a label. A later one on the pair replaces it, and "undo" withdraws it.`,
    )
    .option('--force', 'Go ahead even if that overrides another ruling, or parts the cookies of a login');
  addPairAction(command, async (api, cookies) => {
    const pair = await api(kind, { ...cookies, force: command.opts<{ force?: boolean }>().force });
    printAnswer(command, pair, describeRuled);
    if (pair.reason === 'no_model' || pair.reason === 'unknown_cookie') {
      console.error('The ruling is recorded, and takes effect once both cookies have been matched.');
    } else if (pair.linked !== (kind === 'link')) {
      const message = `the ruling is recorded but has no effect for now. ${pair.summary}`;
      throw new TripstitchError('TRIPSTITCH_RULING_OUTRANKED', message);
    }
  });
}
