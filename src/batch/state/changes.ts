// Which traveller ids a run has changed. A run that is repeated gives the same changes again.
import type { History } from '../../engine/history.js';
import type { Cell } from '../../input/files/csv.js';
import type { Table } from '../tables.js';
import type { State } from './state.js';

/** The times of the results that a run follows, of its own earlier attempt if there was one, and of its own. */
export interface Period {
  from: number;
  attempt: number;
  to: number;
}

/** Call it once the engine has settled. A run with the same files as the last one takes its place. */
export function recordRun({ runs, history }: State, id: string, now: number): Period {
  const attempt = runs.at(-1)?.id === id ? runs.pop() : undefined;
  const from = runs.at(-1)?.at ?? -Infinity;
  history.dropExpired(from);
  runs.push({ id, at: history.tick(now) });
  return { from, attempt: attempt?.at ?? from, to: runs[runs.length - 1].at };
}

/** All that has been decided since the last run. The next run reports it too. */
export function pendingPeriod({ runs }: State): Period {
  const from = runs.at(-1)?.at ?? -Infinity;
  return { from, attempt: from, to: Infinity };
}

/** The period of a run with these files, if later runs have followed it. */
export function earlierPeriod({ runs }: State, id: string): Period | undefined {
  const at = runs.findLastIndex((run) => run.id === id);
  if (at < 0 || at === runs.length - 1) return undefined;
  const from = runs[at - 1]?.at ?? -Infinity;
  return { from, attempt: from, to: runs[at].at };
}

export function changesTable(history: History, { from, attempt, to }: Period): Table & { rows: Cell[][] } {
  const cookieIds = [...history.cookieIds()].sort();
  const living = new Set(cookieIds.map((cookieId) => history.idAt(cookieId, to)));
  const rows = cookieIds.flatMap((cookieId) => {
    const travellerId = history.idAt(cookieId, to);
    const previous = [from, attempt]
      .map((time) => history.idAt(cookieId, time))
      .find((id) => id !== travellerId);
    if (previous === undefined) return [];
    if (travellerId === '') return [[cookieId, '', previous, 'expired']];
    return [
      [
        cookieId,
        travellerId,
        previous,
        previous === '' ? 'created' : living.has(previous) ? 'split' : 'merged',
      ],
    ];
  });
  return {
    name: 'changes',
    columns: { cookieId: 'STRING', travellerId: 'STRING', previousTravellerId: 'STRING', change: 'STRING' },
    rows,
  };
}
