import type { Client } from '../api/http/client.js';
import { type Operation, OPERATIONS } from '../api/http/operations.js';
import { createStateDirectory } from '../batch/state/directory.js';
import { saveState, withState } from '../batch/state/store.js';
import { TripstitchError } from '../support/errors.js';
import { SCOPES } from '../settings/tokens.js';

const WRITERS: (keyof typeof OPERATIONS)[] = ['link', 'unlink', 'undo', 'export', 'exportPerson', 'forget'];

/** Answers as a service would, by the same operations, from the state of `match --state`. */
export function createStateClient(folder: string, userKeySecret: string | undefined): Client {
  const call = async (name: keyof typeof OPERATIONS, given: object): Promise<unknown> => {
    const operation = OPERATIONS[name] as Operation;
    const input = operation.input.safeParse(given);
    if (!input.success) {
      const [{ path, message }] = input.error.issues;
      throw new TripstitchError('TRIPSTITCH_BAD_REQUEST', [...path, message].join(': '));
    }
    return withState(
      folder,
      WRITERS.includes(name) && !input.data.dryRun ? 'write' : 'read',
      async (state) => {
        const directory = createStateDirectory(state, () => saveState(folder, state), userKeySecret);
        const caller = { name: '(command line)', scopes: [...SCOPES] };
        return operation.output.parse(await operation.answer(directory, input.data, caller));
      },
    );
  };
  return call as Client;
}
