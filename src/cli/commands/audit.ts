import type { Command } from 'commander';
import type { AuditAnswer } from '../../api/answers.js';
import type { AuditEntry } from '../../engine/audit.js';
import { counted } from '../../support/wording.js';
import { addClient, addListing, printAnswer } from '../api-command.js';
import { describePage } from '../describe.js';

function describe({ entries, total }: AuditAnswer): string[] {
  const lines = entries.map(({ id, action, by, at, subject, cookies, cookieIds, detail }) =>
    [at, id, by, action, `${subject}, ${detail ?? counted(cookies, 'cookie')}`, ...cookieIds].join('  '),
  );
  return describePage(lines, total, 'No such entry is on record.');
}

export function register(program: Command): void {
  const command = program
    .command('audit')
    .description(
      'List who made each ruling, export, erasure and change of a setting or model, and when, newest first',
    )
    .argument('[receipt]', 'Only the entry of this receipt')
    .option(
      '--action <action>',
      'Only link, unlink, undo, export, forget, set, import, pin, unpin or rollback',
    )
    .option('--by <name>', 'Only what the token of this name did');
  const connect = addClient(addListing(command), '--action forget');
  command.action(async (id: string | undefined, { action, by, limit, offset }: Record<string, string>) => {
    const api = await connect();
    const input = { id, action: action as AuditEntry['action'], by, limit, offset };
    printAnswer(command, await api('audit', input), describe);
  });
}
