import type { Command } from 'commander';
import type { RulingsAnswer } from '../../api/answers.js';
import { addClient, addListing, printAnswer } from '../api-command.js';
import { describePage, describeRuling } from '../describe.js';

function describe({ rulings, total }: RulingsAnswer): string[] {
  const lines = rulings.map(
    (ruling) => `${ruling.cookieId}  ${ruling.otherCookieId}  ${describeRuling(ruling)}`,
  );
  return describePage(lines, total, 'There are no rulings.');
}

export function register(program: Command): void {
  const command = program
    .command('rulings')
    .description('List the rulings in force, newest first')
    .argument('[cookie]', 'Only those that name this cookie');
  const connect = addClient(addListing(command), '--limit 20');
  command.action(async (cookieId: string | undefined, { limit, offset }: Record<string, string>) => {
    const api = await connect();
    printAnswer(command, await api('rulings', { cookieId, limit, offset }), describe);
  });
}
