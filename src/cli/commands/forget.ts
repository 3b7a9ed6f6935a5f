import type { Command } from 'commander';
import type { ForgetAnswer } from '../../api/answers.js';
import type { Client } from '../../api/http/client.js';
import { TripstitchError } from '../../support/errors.js';
import { addClient, printAnswer } from '../api-command.js';
import {
  addPersonAction,
  describeReach,
  describeReceipt,
  isUnknown,
  type PersonInput,
  TRAVELLER_ID,
} from '../person-command.js';

function describe(answer: ForgetAnswer): string[] {
  const { cookieIds, held, receipt } = answer;
  if (!receipt) return describeReach('Would forget', answer);
  if (held > 0) return describeReach('Forgot', answer);
  return [
    `Nothing was held on ${cookieIds.join(', ')}. Any events of such a cookie will be dropped.`,
    describeReceipt(receipt),
  ];
}

export function register(program: Command): void {
  const command = program
    .command('forget')
    .summary("Erase a login's cookies, a cookie or a traveller for good")
    .description(
      'Erase the cookies of a login, one cookie, or all the cookies of a traveller, and print a receipt. Their ' +
        'matches are retracted and their later events are dropped. This cannot be undone.',
    )
    .option(
      '--bar-unknown',
      'Take an id that matches nothing for a cookie that is yet to be seen, and bar it',
    )
    .option('--json', 'Print JSON');
  const connect = addClient(command, '--login customer-1042 --dry-run');
  const ask = (api: Client, input: PersonInput): Promise<ForgetAnswer> =>
    api('forget', input).catch((error: unknown) => {
      const { id, includeLinked, dryRun } = input;
      // An id that a merge has retired must not pass for a cookie of which nothing was held.
      if (!isUnknown(error) || id === undefined || includeLinked || TRAVELLER_ID.test(id)) throw error;
      if (command.opts().barUnknown) return api('forget', { cookieId: id, dryRun });
      const hint = 'Nothing was erased or barred. To bar a cookie that is yet to be seen, add --bar-unknown';
      throw new TripstitchError(error.code, `${error.message}. ${hint}`);
    });
  addPersonAction(
    command,
    async (input) => printAnswer(command, await ask(await connect(), input), describe),
    {
      connect,
      ask,
      describe: (answer) => (command.opts().json ? undefined : describe(answer)),
    },
  );
}
