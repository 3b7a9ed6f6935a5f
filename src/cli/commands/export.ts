import type { Command } from 'commander';
import { addClient, printable, printAnswer } from '../api-command.js';
import { addPersonAction, describeDoubts, describeReach } from '../person-command.js';

export function register(program: Command): void {
  const command = program
    .command('export')
    .description(
      'Print all that is held on a login, a cookie or a traveller, as JSON. A list gives a line for each',
    )
    .option('--json', 'Print JSON for a dry run too');
  const connect = addClient(command, '--login customer-1042 > held.json');
  addPersonAction(
    command,
    async (input) => {
      const api = await connect();
      const answer = await api('exportPerson', input);
      if (input.dryRun) return printAnswer(command, answer, () => describeReach('Would export', answer));
      console.log(JSON.stringify(answer, null, 2));
      for (const line of describeDoubts(answer)) console.error(printable(line));
    },
    {
      connect,
      ask: (api, input) => api('exportPerson', input),
      describe: (answer) =>
        answer.receipt || command.opts().json ? undefined : describeReach('Would export', answer),
    },
  );
}
