import type { Client } from '../api/http/client.js';
import { type Operation, OPERATIONS } from '../api/http/operations.js';
import { withState } from '../batch/state/store.js';
import { Directory } from '../engine/directory.js';
import { resolveSettings } from '../settings/groups/resolve.js';
import { loadSettings } from '../settings/load.js';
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
    const access = WRITERS.includes(name) && !input.data.dryRun ? 'write' : 'read';
    return withState(folder, access, { userKeySecret }, async ({ engine }) => {
      if (engine.waiting.size > 0) await engine.index();
      engine.settle();
      const context = { name: '(command line)', scopes: [...SCOPES], ...loadSettings(resolveSettings, {}) };
      return operation.output.parse(await operation.answer(new Directory(engine), input.data, context));
    });
  };
  return call as Client;
}
