import type { Command } from 'commander';
import { addClient, printAnswer } from '../api-command.js';
import { describeRuled } from '../describe.js';

export function register(program: Command): void {
  const command = program
    .command('undo')
    .description('Withdraw the ruling on two cookies, so that the model decides again')
    .argument('<cookie>', "A cookie's id")
    .argument('<other>', "The other cookie's id")
    .option('--json', 'Print JSON');
  const connect = addClient(command, '3f9a61c07be2d854 b07c5e12a4d9f361');
  command.action(async (cookieId: string, otherCookieId: string) => {
    const api = await connect();
    printAnswer(command, await api('undo', { cookieId, otherCookieId }), describeRuled);
  });
}
