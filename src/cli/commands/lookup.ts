import type { Command } from 'commander';
import { addClient, printAnswer, unknownId } from '../api-command.js';
import { describeActivity, describeSearch, field } from '../describe.js';
import { addPersonAction, describeReach } from '../person-command.js';

export function register(program: Command): void {
  const command = program
    .command('lookup')
    .description('Show a login, a cookie or a traveller: its links, trips and habits')
    .option('--json', 'Print JSON');
  const connect = addClient(command, '3f9a61c07be2d854');
  addPersonAction(command, async (input) => {
    const api = await connect();
    const { id, includeLinked, dryRun } = input;
    if (id !== undefined && !includeLinked && !dryRun) {
      const found = await api('search', { id });
      if (!found.cookie && !found.traveller) throw unknownId(id);
      return printAnswer(command, found, describeSearch);
    }
    printAnswer(command, await api('lookup', input), (person) => [
      ...describeReach('Found', person),
      ...(dryRun
        ? []
        : ['Together:', ...field('Traveller', person.travellerIds), ...describeActivity(person)]),
    ]);
  });
}
