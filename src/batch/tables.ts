import { join } from 'node:path';
import { setImmediate as yieldToSignals } from 'node:timers/promises';
import { type Cell, type CsvOptions, writeCsv } from '../input/files/csv.js';

export const OUT_FORMATS = ['csv', 'parquet'] as const;

export interface TableOptions extends CsvOptions {
  outFormat?: (typeof OUT_FORMATS)[number];
}

export interface Table {
  name: string;
  /** In order, each with its type in Parquet. */
  columns: Record<string, 'STRING' | 'DOUBLE' | 'INT32' | 'TIMESTAMP'>;
  /** A time is written in ISO 8601. An empty text is a null in Parquet. */
  rows: Iterable<readonly Cell[]>;
}

const ROW_GROUP = 100_000;

async function writeParquet(path: string, table: Table): Promise<void> {
  const { fileWriter, parquetWriteRows } = await import('hyparquet-writer');
  const columns = Object.entries(table.columns).map(([name, type]) => ({ name, type }));
  async function* rows(): AsyncGenerator<Record<string, Cell | Date | null>> {
    let count = 0;
    for (const cells of table.rows) {
      const row: Record<string, Cell | Date | null> = {};
      columns.forEach(({ name, type }, at) => {
        row[name] = cells[at] === '' ? null : type === 'TIMESTAMP' ? new Date(cells[at]) : cells[at];
      });
      yield row;
      if (++count % ROW_GROUP === 0) await yieldToSignals();
    }
  }
  await parquetWriteRows({ writer: fileWriter(path), columns, rows: rows(), rowGroupSize: ROW_GROUP });
}

export function fileOf({ name }: Pick<Table, 'name'>, { outFormat = 'csv' }: TableOptions): string {
  return `${name}.${outFormat}`;
}

export function writeTable(folder: string, table: Table, options: TableOptions): Promise<void> {
  const path = join(folder, fileOf(table, options));
  return options.outFormat === 'parquet'
    ? writeParquet(path, table)
    : writeCsv(path, Object.keys(table.columns), table.rows, options);
}
