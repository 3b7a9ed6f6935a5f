import type { Command } from 'commander';
import type { ForgetAnswer } from '../../api/answers.js';
import { addClient, findSubject, printAnswer, unknownId } from '../api-command.js';
import { counted } from '../../wording.js';

/** An id that a merge has retired must not pass for a cookie of which nothing was held. */
const TRAVELLER_ID = /^\s*t_[0-9a-f]{24}\s*$/;

function describe({ cookieIds, held }: ForgetAnswer): string[] {
  if (held === 0)
    return [`Nothing was held on ${cookieIds.join(', ')}. Any events of such a cookie will be dropped.`];
  return [`Forgot ${counted(cookieIds.length, 'cookie')}:`, ...cookieIds.map((cookieId) => `  ${cookieId}`)];
}

export function register(program: Command): void {
  const command = program
    .command('forget')
    .summary('Erase a cookie or a traveller for good')
    .description(
      'Erase a cookie, or all the cookies of a traveller. Their matches are retracted and their later events ' +
        'are dropped. This cannot be undone.',
    )
    .argument('<id>', "A cookie's or a traveller's id")
    .option('--traveller', "Given a cookie's id, erase its whole traveller")
    .option('--json', 'Print JSON');
  const connect = addClient(command, '3f9a61c07be2d854 --traveller');
  command.action(async (id: string, { traveller }: { traveller?: boolean }) => {
    const api = await connect();
    const subject = await findSubject(api, id, traveller);
    if (!subject && (traveller || TRAVELLER_ID.test(id))) throw unknownId(id);
    printAnswer(command, await api('forget', subject ?? { cookieId: id }), describe);
  });
}
