import { type Command, Option } from 'commander';
import type { Subject } from '../api/lookup.js';
import { TripstitchError } from '../support/errors.js';
import type { Client } from '../api/http/client.js';
import { clientSettings } from '../settings/groups/client.js';
import { httpSettings } from '../settings/groups/http.js';
import { inputSettings } from '../settings/groups/input.js';
import { addSettings } from './options.js';

export interface Connector {
  (): Promise<Client>;
  /** For many calls. A state is opened once for them all and, with `writes`, saved at their end, so no answer `isDurable` before. */
  batch<Result>(writes: boolean, work: (api: Client, isDurable: boolean) => Promise<Result>): Promise<Result>;
}

/** Makes a command a client of a running service or of a state. Returns the function that its action calls to connect. */
export function addClient(command: Command, example: string): Connector {
  const { httpHost, httpPort, httpToken } = httpSettings;
  const { userKeySecret } = inputSettings;
  const address = { apiUrl: clientSettings.apiUrl, httpHost, httpPort, httpToken, userKeySecret };
  command.addOption(
    new Option('--state <dir>', 'Work on the state of `match --state`, with no service').conflicts('apiUrl'),
  );
  const getSettings = addSettings(command, address);
  command.addHelpText(
    'after',
    `\nWithout --state it asks a running "tripstitch run" or "tripstitch demo --serve". Put -- before an id that starts with a dash.` +
      `\n\nExample:\n  tripstitch ${command.name()} ${example}`,
  );
  const connect = async (): Promise<Client> => {
    const settings = await getSettings();
    const { state } = command.opts<{ state?: string }>();
    return state === undefined
      ? (await import('../api/http/client.js')).createClient(settings)
      : (await import('./state-client.js')).createStateClient(state, settings.userKeySecret);
  };
  const batch: Connector['batch'] = async (writes, work) => {
    const { state: folder } = command.opts<{ state?: string }>();
    if (folder === undefined) return work(await connect(), true);
    const { withStateClient } = await import('./state-client.js');
    return withStateClient({ ...(await getSettings()), folder, writes }, (api) => work(api, !writes));
  };
  return Object.assign(connect, { batch });
}

/** Makes a command one that asks about two cookies. */
export function addPairAction(
  command: Command,
  action: (api: Client, pair: { cookieId: string; otherCookieId: string }) => Promise<void>,
): void {
  command
    .argument('<cookie>', "A cookie's id")
    .argument('<other>', "The other cookie's id")
    .option('--json', 'Print JSON');
  const connect = addClient(command, '3f9a61c07be2d854 b07c5e12a4d9f361');
  command.action(async (cookieId: string, otherCookieId: string) =>
    action(await connect(), { cookieId, otherCookieId }),
  );
}

export function unknownId(id: string): TripstitchError {
  return new TripstitchError(
    'TRIPSTITCH_NOT_FOUND',
    `no cookie or traveller has the id ${JSON.stringify(id)}`,
  );
}

/** What an id stands for, if anything. A cookie's id comes first. */
export async function findSubject(api: Client, id: string): Promise<Subject | undefined> {
  const { cookie, traveller } = await api('search', { id });
  return cookie ? { cookieId: id } : traveller && { travellerId: traveller.travellerId };
}

/** Gives a command that lists things its flags for paging and JSON. */
export function addListing(command: Command): Command {
  return command
    .option('--limit <count>', 'How many, up to 1000', '100')
    .option('--offset <count>', 'How many of the newest to skip', '0')
    .option('--json', 'Print JSON');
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
export function printable(line: string): string {
  return line.replace(
    /[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
