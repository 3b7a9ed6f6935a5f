// What lookup, export and forget have in common: how they name a person, and how they say whom they reached.
import type { Command } from 'commander';
import type { Reach, Receipt } from '../api/answers.js';
import type { Client } from '../api/http/client.js';
import { TripstitchError } from '../support/errors.js';
import { counted } from '../support/wording.js';
import { type Connector, printable } from './api-command.js';
import { describeMatch } from './describe.js';

/** The exit status for an id or a login that matches nothing. Any other failure gives 1. */
const NOTHING_MATCHED = 3;

export const TRAVELLER_ID = /^\s*t_[0-9a-f]{24}\s*$/;

export interface PersonInput {
  id?: string;
  login?: string;
  includeLinked?: boolean;
  dryRun?: boolean;
}

export function isUnknown(error: unknown): error is TripstitchError {
  return error instanceof TripstitchError && error.code === 'TRIPSTITCH_NOT_FOUND';
}

/** How a command treats each id of a list. */
export interface ListAction<Answer extends object> {
  connect: Connector;
  ask(api: Client, input: PersonInput): Promise<Answer>;
  /** Undefined if the answer is to be printed as JSON. */
  describe(answer: Answer): string[] | undefined;
}

interface PersonFlags extends PersonInput {
  ids?: string;
  logins?: string;
}

/** Returns how many of the ids matched nothing. Each is known by its line, since a login is never quoted. */
async function runList<Answer extends object>(
  { ids, logins, includeLinked, dryRun }: PersonFlags,
  list: ListAction<Answer>,
): Promise<number> {
  const { readIdList } = await import('./id-list.js');
  const listed = new Map((await readIdList(ids ?? logins ?? '')).map(({ id, line }) => [id, line]));
  // The erasure of a cookie may end the id of its traveller, so travellers go first.
  const inOrder = [...listed].sort(([a], [b]) => Number(TRAVELLER_ID.test(b)) - Number(TRAVELLER_ID.test(a)));
  const lines: string[] = [];
  const print = (): void => lines.splice(0).forEach((line) => console.log(line));
  let unknown = 0;
  await list.connect.batch(!dryRun, async (api, isDurable) => {
    for (const [id, line] of inOrder) {
      try {
        const answer = await list.ask(api, {
          [ids === undefined ? 'login' : 'id']: id,
          includeLinked,
          dryRun,
        });
        const described = list.describe(answer)?.map(printable).join('\n');
        lines.push(
          described === undefined ? JSON.stringify({ line, ...answer }) : `Line ${line}: ${described}`,
        );
      } catch (error) {
        if (!isUnknown(error)) throw error;
        console.error(`line ${line} matches nothing`);
        unknown++;
      }
      if (isDurable) print();
    }
  });
  print();
  return unknown;
}

export function addPersonAction<Answer extends object>(
  command: Command,
  action: (input: PersonInput) => Promise<void>,
  list?: ListAction<Answer>,
): void {
  command
    .argument('[id]', "A cookie's or a traveller's id")
    .option('--login <id>', "In place of an id: a login, as your source's user id or as a userKey");
  if (list) {
    command
      .option('--ids <file>', 'In place of an id: a file with one on each line, or - for standard input')
      .option('--logins <file>', 'The same for logins');
  }
  command
    .option(
      '--include-linked',
      "Also reach the cookies that are only linked to it, which may be other people's",
    )
    .option('--dry-run', 'Only list the cookies that would be reached')
    .addHelpText('after', `\nIt exits with ${NOTHING_MATCHED} if an id or a login matches nothing.`)
    .action(async (id: string | undefined, flags: PersonFlags) => {
      const { login, dryRun, includeLinked } = flags;
      const fail = (message: string): never =>
        command.error(`error: ${message}`, { exitCode: NOTHING_MATCHED });
      if ([id, login, flags.ids, flags.logins].filter((given) => given !== undefined).length !== 1)
        command.error(`error: give either an id or --login${list ? ', or else --ids or --logins' : ''}`);
      if (list && (id ?? login) === undefined) {
        const unknown = await runList(flags, list);
        if (unknown > 0) fail(`${counted(unknown, 'line')} matched nothing. All the others were done`);
      } else {
        await action({ id, login, dryRun, includeLinked }).catch((error: unknown) => {
          if (!isUnknown(error)) throw error;
          fail(error.message);
        });
      }
    });
}

/** The cookies of a request that may not be the person's alone. */
export function describeDoubts({ linked, sharedDevices }: Reach): string[] {
  const list = (heading: string, lines: string[]): string[] =>
    lines.length === 0 ? [] : [heading, ...lines.map((line) => `  ${line}`)];
  const doubtful = linked.filter(({ included, source }) => included && source !== 'login');
  const leftOut = linked.filter(({ included }) => !included);
  return [
    ...list("Included, though they are only linked and may be other people's:", doubtful.map(describeMatch)),
    ...list('Included, though other logins have used them too:', sharedDevices),
    ...list(
      'Left out, as they are only linked (--include-linked includes them):',
      leftOut.map(describeMatch),
    ),
  ];
}

/** `verb` is what was done, as in "Forgot". */
export function describeReach(verb: string, reach: Reach & { receipt?: Receipt }): string[] {
  const { cookieIds, receipt } = reach;
  return [
    `${verb} ${counted(cookieIds.length, 'cookie')}:`,
    ...cookieIds.map((cookieId) => `  ${cookieId}`),
    ...describeDoubts(reach),
    ...(receipt ? [describeReceipt(receipt)] : []),
  ];
}

export function describeReceipt({ id, by, at }: Receipt): string {
  return `Receipt ${id}, by ${by} at ${at}`;
}
