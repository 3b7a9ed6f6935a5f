import type { Client } from '../api/http/client.js';
import { type Operation, OPERATIONS } from '../api/http/operations.js';
import { saveState, withState } from '../batch/state/store.js';
import { Directory } from '../engine/directory.js';
import { resolveSettings } from '../settings/groups/resolve.js';
import { loadSettings } from '../settings/load.js';
import { SCOPES } from '../settings/tokens.js';
import { TripstitchError } from '../support/errors.js';

type Name = keyof typeof OPERATIONS;

const WRITERS: Name[] = ['link', 'unlink', 'undo', 'export', 'exportPerson', 'forget'];

function inputOf(name: Name, given: object): Record<string, unknown> {
  const input = (OPERATIONS[name] as Operation).input.safeParse(given);
  if (input.success) return input.data;
  const [{ path, message }] = input.error.issues;
  throw new TripstitchError('TRIPSTITCH_BAD_REQUEST', [...path, message].join(': '));
}

/** Answers any number of calls from one opening of a state. With `writes`, it is saved once `work` has succeeded. */
export function withStateClient<Result>(
  { folder, userKeySecret, writes }: { folder: string; userKeySecret?: string; writes: boolean },
  work: (client: Client) => Promise<Result>,
): Promise<Result> {
  return withState(folder, writes ? 'write' : 'read', { userKeySecret }, async (state) => {
    const { engine } = state;
    if (engine.waiting.size > 0) await engine.index();
    engine.settle();
    const directory = new Directory(engine);
    const context = { name: '(command line)', scopes: [...SCOPES], ...loadSettings(resolveSettings, {}) };
    const call = async (name: Name, given: object): Promise<unknown> => {
      const operation = OPERATIONS[name] as Operation;
      return operation.output.parse(await operation.answer(directory, inputOf(name, given), context));
    };
    const result = await work(call as Client);
    if (writes) await saveState(folder, state);
    return result;
  });
}

/** Answers as a service would, by the same operations, from the state of `match --state`. */
export function createStateClient(folder: string, userKeySecret: string | undefined): Client {
  const call = async (name: Name, given: object): Promise<unknown> => {
    const writes = !inputOf(name, given).dryRun && WRITERS.includes(name);
    return withStateClient({ folder, userKeySecret, writes }, (client) => client(name, given));
  };
  return call as Client;
}
