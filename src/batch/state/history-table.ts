import { type History, validitiesOf } from '../../engine/history.js';
import { isoText } from '../../input/events/iso-text.js';
import type { Cell } from '../../input/files/csv.js';
import type { Table } from '../tables.js';

export function historyTable(history: History): Table {
  function* rows(): Generator<Cell[]> {
    for (const cookieId of [...history.cookieIds()].sort()) {
      for (const { travellerId, validFrom, validTo } of validitiesOf(history.of(cookieId)))
        yield [cookieId, travellerId, isoText(validFrom), validTo === null ? '' : isoText(validTo)];
    }
  }
  return {
    name: 'history',
    columns: { cookieId: 'STRING', travellerId: 'STRING', validFrom: 'TIMESTAMP', validTo: 'TIMESTAMP' },
    rows: rows(),
  };
}
