import type { Command } from 'commander';
import { addClient, findSubject, unknownId } from '../api-command.js';

export function register(program: Command): void {
  const command = program
    .command('export')
    .description('Print all that is held on a cookie or a traveller, as JSON')
    .argument('<id>', "A cookie's or a traveller's id")
    .option('--traveller', "Given a cookie's id, export its whole traveller");
  const connect = addClient(command, '3f9a61c07be2d854 > held.json');
  command.action(async (id: string, { traveller }: { traveller?: boolean }) => {
    const api = await connect();
    const subject = await findSubject(api, id, traveller);
    if (!subject) throw unknownId(id);
    console.log(JSON.stringify(await api('export', subject), null, 2));
  });
}
