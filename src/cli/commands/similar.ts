import type { Command } from 'commander';
import { addClient, findSubject, printAnswer, unknownId } from '../api-command.js';
import { describeSimilar } from '../describe.js';

export function register(program: Command): void {
  const command = program
    .command('similar')
    .description('List other travellers who search like this one')
    .argument('<id>', "A traveller's id, or that of one of its cookies")
    .option('--limit <count>', 'How many, up to 50', '10')
    .option('--json', 'Print JSON');
  const connect = addClient(command, '3f9a61c07be2d854 --limit 5');
  command.action(async (id: string, { limit }: { limit: string }) => {
    const api = await connect();
    const subject = await findSubject(api, id);
    if (!subject) throw unknownId(id);
    printAnswer(command, await api('similar', { ...subject, limit }), describeSimilar);
  });
}
