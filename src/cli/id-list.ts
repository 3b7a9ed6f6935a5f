import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import { inputError } from '../input/files/bytes.js';
import { foldName } from '../settings/field-names.js';
import { messageOf } from '../support/errors.js';

const HEADERS = ['id', 'ids', 'cookieid', 'travellerid', 'login', 'logins', 'userid', 'userkey'];

export interface ListedId {
  line: number;
  id: string;
}

/** Reads a file with one id a line, which may have a header. `-` is standard input. */
export async function readIdList(path: string): Promise<ListedId[]> {
  const options = {
    bom: true,
    trim: true,
    info: true,
    relax_column_count: true,
    delimiter: [',', ';', '\t'],
  };
  let rows: { record: string[]; info: { lines: number } }[];
  try {
    const bytes = await (path === '-' ? buffer(process.stdin) : readFile(path));
    rows = parse(bytes, { ...options, record_delimiter: ['\r\n', '\n', '\r'] }) as unknown as typeof rows;
  } catch (error) {
    // The parser's own message quotes the line, which may hold a login.
    const { lines } = error as { lines?: number };
    throw inputError(path, lines === undefined ? messageOf(error) : `line ${lines}: a quote is out of place`);
  }
  const ids = rows.flatMap(({ record, info: { lines: line } }) => {
    const cells = record.filter((cell) => cell !== '');
    if (cells.length > 1)
      throw inputError(
        path,
        `line ${line} has several columns: give one id a line, in quotes if it has a comma`,
      );
    if (/[\0\ufffd]/.test(cells[0] ?? ''))
      throw inputError(path, `line ${line} is not UTF-8: save the file as that`);
    return cells.map((id) => ({ line, id }));
  });
  if (HEADERS.includes(foldName(ids[0]?.id ?? ''))) ids.shift();
  if (ids.length === 0) throw inputError(path, 'holds no ids');
  return ids;
}
