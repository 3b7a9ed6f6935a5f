import { buffer } from 'node:stream/consumers';
import { type AsyncBuffer, asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { messageOf } from '../../errors.js';
import { type Bytes, inputError } from './bytes.js';

/** Parquet is read from its end, so a stream has to be held whole. A plain file is read a row group at a time. */
async function open(source: string | Bytes): Promise<AsyncBuffer> {
  return typeof source === 'string'
    ? asyncBufferFromFile(source)
    : new Uint8Array(await buffer(source)).buffer;
}

export async function* parquetRows(
  path: string,
  source: string | Bytes,
): AsyncGenerator<Record<string, unknown>[]> {
  try {
    const file = await open(source);
    const metadata = await parquetMetadataAsync(file);
    const zoneless = metadata.schema.filter(
      ({ logical_type: type }) => type?.type === 'TIMESTAMP' && !type.isAdjustedToUTC,
    );
    let rowStart = 0;
    for (const group of metadata.row_groups) {
      const rowEnd = rowStart + Number(group.num_rows);
      const rows = await parquetReadObjects({ file, metadata, compressors, rowStart, rowEnd });
      // As text without a zone, these times are read in the configured one.
      for (const { name } of zoneless) {
        for (const row of rows) if (row[name] instanceof Date) row[name] = row[name].toJSON()?.slice(0, -1);
      }
      for (let at = 0; at < rows.length; at += 4096) yield rows.slice(at, at + 4096);
      rowStart = rowEnd;
    }
  } catch (cause) {
    throw inputError(path, `cannot be read as Parquet, and may be cut short: ${messageOf(cause)}`, cause);
  }
}
