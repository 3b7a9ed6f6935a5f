import type { Command } from 'commander';
import { addClient, printAnswer } from '../api-command.js';
import { describePair } from '../describe.js';

export function register(program: Command): void {
  const command = program
    .command('explain')
    .description('Say why two cookies are one traveller, or why not')
    .argument('<cookie>', "A cookie's id")
    .argument('<other>', "Any other cookie's id")
    .option('--json', 'Print JSON');
  const connect = addClient(command, '3f9a61c07be2d854 b07c5e12a4d9f361');
  command.action(async (cookieId: string, otherCookieId: string) => {
    const api = await connect();
    printAnswer(command, await api('explain', { cookieId, otherCookieId }), describePair);
  });
}
