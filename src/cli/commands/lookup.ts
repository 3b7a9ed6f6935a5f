import type { Command } from 'commander';
import { addClient, printAnswer, unknownId } from '../api-command.js';
import { describeSearch } from '../describe.js';

export function register(program: Command): void {
  const command = program
    .command('lookup')
    .description('Show a cookie or a traveller: its links, trips and habits')
    .argument('<id>', "A cookie's or a traveller's id")
    .option('--json', 'Print JSON');
  const connect = addClient(command, '3f9a61c07be2d854');
  command.action(async (id: string) => {
    const api = await connect();
    const found = await api('search', { id });
    if (!found.cookie && !found.traveller) throw unknownId(id);
    printAnswer(command, found, describeSearch);
  });
}
