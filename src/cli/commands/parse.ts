import { once } from 'node:events';
import type { Command } from 'commander';
import { TripstitchError } from '../../support/errors.js';
import { valuesOf } from '../../input/events/event.js';
import { inputSettings } from '../../settings/groups/input.js';
import type { Outcome } from '../../input/sources/outcome.js';
import { addSettings } from '../options.js';

const HELP = `
A file is JSON, CSV, Parquet, Avro or a vendor's export, possibly gzipped or in a zip or tar archive.
- is standard input.
Records that are refused or set aside are counted on standard error, with their line numbers.

Examples:
  tripstitch parse events.jsonl.gz | head
  tripstitch parse 'segment/2025-03-*.jsonl' --summary
  tripstitch parse clicks.csv --mapping cookieId=visitor,timestamp=seen_at,url=page`;

const PUBLIC_HASHES =
  'warning: logins, identifiers and addresses were hashed with a public key, so guesses can be tested against ' +
  "them and they will not meet a store's own. To keep this output, set TRIPSTITCH_USER_KEY_SECRET";

function holdsHash(outcome: Outcome): boolean {
  if (outcome.kind !== 'event') return outcome.kind === 'identify';
  const { userKey, identifiers, ip } = outcome.event;
  return (userKey ?? identifiers ?? ip) !== undefined;
}

function withLists(attributes: Record<string, string>): Record<string, string | string[]> {
  const entries = Object.entries(attributes).map(([name, text]) => {
    const values = valuesOf(text);
    return [name, values.length > 1 ? values : text] as const;
  });
  return Object.fromEntries(entries);
}

function jsonLine(outcome: Outcome): string {
  const iso = (time: number | undefined): string | undefined =>
    time === undefined ? undefined : new Date(time).toISOString();
  if (outcome.kind === 'event') {
    const { timestamp, attributes } = outcome.event;
    const shown = {
      ...outcome.event,
      timestamp: iso(timestamp),
      attributes: attributes && withLists(attributes),
    };
    return `${JSON.stringify(shown)}\n`;
  }
  if (outcome.kind !== 'identify') return '';
  const { cookieId, timestamp, userKey } = outcome;
  return `${JSON.stringify({ type: 'identify', cookieId, timestamp: iso(timestamp), userKey })}\n`;
}

export function register(program: Command): void {
  const command = program
    .command('parse')
    .description('Print events as they are understood, in canonical JSON lines')
    .argument('<events...>', 'Files, folders or quoted globs of events, or -')
    .option('--summary', 'Print what was read, missing, left unread and refused on each site instead')
    .option('--json', 'Print the summary as JSON')
    .option('--strict', 'Exit with an error if any record is refused')
    .addHelpText('after', HELP);
  const settings = addSettings(command, inputSettings);

  command.action(
    async (paths: string[], options: { summary?: boolean; json?: boolean; strict?: boolean }) => {
      const { readEvents } = await import('../../input/files/events.js');
      const { Summary } = await import('../../input/sources/summary.js');
      const { Tally } = await import('../../input/sources/tally.js');
      const summary = options.summary ? new Summary() : undefined;
      const tally = new Tally();
      const given = await settings();
      let isPublic = false;
      try {
        for await (const batch of readEvents(paths, {
          ...given,
          listsUnread: options.summary,
        })) {
          for (const outcome of batch) {
            tally.add(outcome);
            summary?.add(outcome);
          }
          isPublic ||= !summary && given.userKeySecret === undefined && batch.some(holdsHash);
          if (!summary && !process.stdout.write(batch.map(jsonLine).join('')))
            await once(process.stdout, 'drain');
        }
      } finally {
        // What was counted before a failure often explains it.
        if (summary?.sites().length)
          process.stdout.write(
            options.json ? `${JSON.stringify(summary.sites(), null, 2)}\n` : summary.text(),
          );
        for (const warning of tally.warnings()) process.stderr.write(`${warning}\n`);
        if (isPublic) process.stderr.write(`${PUBLIC_HASHES}\n`);
      }
      if (options.strict && tally.refused.size > 0)
        throw new TripstitchError('TRIPSTITCH_INPUT', 'some records were refused');
    },
  );
}
