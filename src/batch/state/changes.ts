import type { Cell } from '../../input/files/csv.js';
import type { Table } from '../tables.js';
import type { HeldCookie, State } from './state.js';

/** Every traveller id that differs from the last results. From here on, the present ids count as reported. */
export function reportChanges(
  state: State,
  expired: ReadonlyMap<string, HeldCookie>,
): Table & { rows: Cell[][] } {
  const living = new Set(Array.from(state.cookies.values(), ({ traveller }) => traveller?.travellerId));
  const rows: Cell[][] = [];
  for (const [cookieId, held] of state.cookies) {
    const { traveller, reported } = held;
    if (traveller === undefined || traveller.travellerId === reported) continue;
    const change = reported === undefined ? 'created' : living.has(reported) ? 'split' : 'merged';
    rows.push([cookieId, traveller.travellerId, reported ?? '', change]);
    held.reported = traveller.travellerId;
  }
  for (const [cookieId, { reported }] of expired)
    if (reported) rows.push([cookieId, '', reported, 'expired']);
  return {
    name: 'changes',
    columns: { cookieId: 'STRING', travellerId: 'STRING', previousTravellerId: 'STRING', change: 'STRING' },
    rows,
  };
}
