// What lookup, export and forget have in common: how they name a person, and how they say whom they reached.
import type { Command } from 'commander';
import type { Reach, Receipt } from '../api/answers.js';
import { TripstitchError } from '../support/errors.js';
import { counted } from '../support/wording.js';
import { describeMatch } from './describe.js';

/** The exit status for an id or a login that matches nothing. Any other failure gives 1. */
const NOTHING_MATCHED = 3;

export interface PersonInput {
  id?: string;
  login?: string;
  includeLinked?: boolean;
  dryRun?: boolean;
}

export function isUnknown(error: unknown): error is TripstitchError {
  return error instanceof TripstitchError && error.code === 'TRIPSTITCH_NOT_FOUND';
}

export function addPersonAction(command: Command, action: (input: PersonInput) => Promise<void>): void {
  command
    .argument('[id]', "A cookie's or a traveller's id")
    .option('--login <id>', "In place of an id: a login, as your source's user id or as a userKey")
    .option(
      '--include-linked',
      "Also reach the cookies that are only linked to it, which may be other people's",
    )
    .option('--dry-run', 'Only list the cookies that would be reached')
    .addHelpText('after', `\nIt exits with ${NOTHING_MATCHED} if the id or login matches nothing.`)
    .action(async (id: string | undefined, options: PersonInput) => {
      const { login, dryRun, includeLinked } = options;
      if ((id === undefined) === (login === undefined)) command.error('error: give either an id or --login');
      try {
        await action({ id, login, dryRun, includeLinked });
      } catch (error) {
        if (!isUnknown(error)) throw error;
        command.error(`error: ${error.message}`, { exitCode: NOTHING_MATCHED });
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
