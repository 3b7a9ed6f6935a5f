// Tables in which quotes mean nothing: Adobe's data feeds, and web-server logs in the W3C's extended format.

import { LIMITS } from '../events/limits.js';
import { type Bytes, endlessRecord } from './bytes.js';
import { eachLine, lineChunks } from './lines.js';
import { notUtf8File, type Row } from './table.js';

function rowOf(columns: string[], cells: string[], line: number): Row {
  if (cells.length < columns.length || cells.slice(columns.length).some((cell) => cell !== ''))
    return { line };
  return { line, record: Object.fromEntries(columns.map((name, at) => [name, cells[at]])) };
}

/** The rows that `read` makes of each line that is not blank. */
async function* rowsOf(
  path: string,
  bytes: Bytes,
  read: (text: string, line: number) => Row | undefined,
  isLatin1: boolean = false,
): AsyncGenerator<Row[]> {
  for await (const chunk of lineChunks(bytes, path)) {
    const rows: Row[] = [];
    eachLine(chunk, (given, line) => {
      if (typeof given !== 'string' && !isLatin1) throw notUtf8File(path);
      const content = given.toString('latin1');
      if (content.length > LIMITS.recordLength) throw endlessRecord(path, line);
      const row = read(content.replace(/^\ufeff|\r$/g, ''), line);
      if (row) rows.push(row);
    });
    yield rows;
  }
}

function columnsIn(line: string): string[] {
  return line
    .trim()
    .split('\t')
    .map((name) => name.trim());
}

/** A feed's columns, from its first line or from the file that Adobe delivers beside it. */
export async function adobeColumns(
  head: string,
  headerBeside: () => Promise<string>,
): Promise<string[] | undefined> {
  const isFeed = (columns: string[]): boolean => columns.includes('post_visid_high');
  const [first] = head.trimStart().split('\n', 1);
  if (isFeed(columnsIn(first))) return columnsIn(first);
  if (!first.includes('\t')) return undefined;
  const beside = await headerBeside();
  return isFeed(columnsIn(beside)) ? columnsIn(beside) : undefined;
}

/** In a feed, a backslash escapes a tab, a line end or a backslash. It is ISO-8859-1, unless it was saved again as UTF-8. */
export async function* adobeRows(path: string, bytes: Bytes, columns: string[]): AsyncGenerator<Row[]> {
  let open: { text: string; line: number } | undefined;
  const read = (part: string, partLine: number): Row | undefined => {
    const { text, line } = open
      ? { text: `${open.text}\n${part}`, line: open.line }
      : { text: part, line: partLine };
    if (text.length > LIMITS.recordLength) throw endlessRecord(path, line);
    let slashes = 0;
    while (part[part.length - 1 - slashes] === '\\') slashes++;
    open = slashes % 2 === 1 ? { text, line } : undefined;
    if (open) return undefined;
    const cells = text.includes('\\')
      ? [...`${text}\t`.matchAll(/([^\t\\]*(?:\\[^][^\t\\]*)*)\t/g)].map(([, cell]) =>
          cell.replace(/\\([\t\n\\])/g, '$1'),
        )
      : text.split('\t');
    return columns.every((name, at) => name === cells[at]?.trim()) ? undefined : rowOf(columns, cells, line);
  };
  yield* rowsOf(path, bytes, read, true);
  if (open) yield [{ line: open.line }];
}

/** Whether a log's `#Fields` line lists the cookies. */
export function isCookieLog(head: string): boolean {
  return /^\W{0,2}Fields:.*cs\(Cookie\)/im.test(head);
}

/** CloudFront puts tabs between values, and IIS spaces. Either may name other fields further down. */
export function logRows(path: string, bytes: Bytes): AsyncGenerator<Row[]> {
  let columns: string[] = [];
  return rowsOf(path, bytes, (text, line) => {
    if (text.startsWith('#Fields:')) columns = text.slice(8).trim().split(/\s+/);
    return text.startsWith('#')
      ? undefined
      : rowOf(columns, text.trim().split(text.includes('\t') ? '\t' : ' '), line);
  });
}
