import type { Command } from 'commander';
import type { Subject } from '../api/lookup.js';
import { TripstitchError } from '../errors.js';
import type { Client } from '../api/http/client.js';
import { clientSettings } from '../settings/groups/client.js';
import { httpSettings } from '../settings/groups/http.js';
import { addSettings } from './options.js';

/** Makes a command a client of a running service. Returns the function that its action calls to connect. */
export function addClient(command: Command, example: string): () => Promise<Client> {
  const settings = addSettings(command, { ...clientSettings, ...httpSettings });
  command.addHelpText(
    'after',
    `\nIt asks a running "tripstitch run" or "tripstitch demo --serve". Put -- before an id that starts with a dash.` +
      `\n\nExample:\n  tripstitch ${command.name()} ${example}`,
  );
  return async () => {
    const { createClient } = await import('../api/http/client.js');
    return createClient(await settings());
  };
}

export function unknownId(id: string): TripstitchError {
  return new TripstitchError(
    'TRIPSTITCH_NOT_FOUND',
    `no cookie or traveller has the id ${JSON.stringify(id)}`,
  );
}

/** What an id stands for, if anything. With `whole`, a cookie's id stands for its traveller, once it has one. */
export async function findSubject(
  api: Client,
  id: string,
  whole: boolean = false,
): Promise<Subject | undefined> {
  const { cookie, traveller } = await api('search', { id });
  if (traveller && (whole || !cookie)) return { travellerId: traveller.travellerId };
  return cookie && { cookieId: id };
}

/** Prints an answer as JSON if `--json` was given, and otherwise as the lines that `describe` makes. */
export function printAnswer<Answer>(
  command: Command,
  answer: Answer,
  describe: (answer: Answer) => string[],
): void {
  console.log(
    command.opts().json ? JSON.stringify(answer, null, 2) : describe(answer).map(printable).join('\n'),
  );
}

/** Ids and trips come from visitors, whose control characters must not reach the terminal. */
function printable(line: string): string {
  return line.replace(
    /[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
