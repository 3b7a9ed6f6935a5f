import { isUtf8 } from 'node:buffer';
import { finished } from 'node:stream/promises';
import { parse } from 'csv-parse';
import { parse as parseNow } from 'csv-parse/sync';
import { messageOf, type TripstitchError } from '../../support/errors.js';
import { FIELD_NAMES, foldName } from '../../settings/field-names.js';
import { type Bytes, inputError } from './bytes.js';
import { unescapeCell } from './csv.js';
import { cutChunk, type LineChunk, lineChunks, LONGEST_LINE } from './lines.js';

export interface Header {
  columns: string[];
  delimiter: string;
  line: number;
}

export interface Row {
  line: number;
  /** By column. Absent if the row has values beyond the last column, so that some must be misplaced. */
  record?: Record<string, string>;
}

const DELIMITERS = [',', ';', '\t', '|'];
const QUOTE = 34;
const TITLE_LINES = 50;
const LENIENT = { bom: true, relax_quotes: true, relax_column_count: true, ltrim: true } as const;

function cellsOf(line: string, delimiter: string): string[] {
  try {
    return (parseNow(line, { ...LENIENT, delimiter })[0] ?? []).map((cell) => cell.trim());
  } catch {
    return [];
  }
}

/** Finds the first line that, cut at one of the usual separators, has the columns that the caller needs. */
export function findHeader(head: string, isHeader: (columns: string[]) => boolean): Header | undefined {
  for (const [at, text] of head.split('\n', TITLE_LINES).entries()) {
    if (text.trimStart().startsWith('{')) continue;
    for (const delimiter of DELIMITERS) {
      const columns = cellsOf(text, delimiter);
      if (columns.filter((name) => name !== '').length > 1 && isHeader(columns)) {
        return { columns, delimiter, line: at + 1 };
      }
    }
  }
  return undefined;
}

function checkColumns(path: string, { columns, line }: Header): void {
  const names = columns.map(foldName);
  const twice = names.findIndex((name, at) => FIELD_NAMES.has(name) && names.indexOf(name) < at);
  if (twice >= 0) throw inputError(path, `line ${line}: there are two columns for ${columns[twice]}`);
}

function rowOf(
  cells: string[],
  line: number,
  { columns }: Header,
  blank: Record<string, string>,
): Row | undefined {
  const values = cells.map((cell) => unescapeCell(cell.trim()));
  // Files that were joined end to end repeat their header.
  if (values.every((value) => value === '') || columns.every((name, at) => name === values[at]))
    return undefined;
  if (values.slice(columns.length).some((value) => value !== '')) return { line };
  // A copy of an object that has the keys is made much faster, and keeps `__proto__` an ordinary key.
  const record = { ...blank };
  for (let at = 0; at < columns.length; at++) record[columns[at]] = values[at] ?? '';
  return { line, record };
}

export function notUtf8File(path: string): TripstitchError {
  return inputError(path, 'is not UTF-8: name its encoding, as in --encoding windows-1252');
}

/**
 * Whether a cell of several lines is really rows that lie between two stray quotes: its lines have just the
 * separators that those rows would have, and it holds a time or nothing but ids.
 */
function holdsRows(cell: string, column: number, { columns, delimiter }: Header): boolean {
  const counts = cell
    .split('\n')
    .filter((text) => text.trim() !== '')
    .map((text) => text.split(delimiter).length);
  const fits = counts.length > 1 && counts[0] === columns.length - column && counts.at(-1) === column + 1;
  const hasWholeRow = counts.slice(1, -1).some((count) => count >= columns.length);
  const hasTime = /\d{4}-\d\d|\d{9}|\d:\d\d|\d[/.]\d\d?[/.]\d\d/.test(cell);
  return hasTime
    ? fits || hasWholeRow
    : fits &&
        cell
          .split(/\r?\n/)
          .flatMap((text) => text.split(delimiter))
          .every((value) => /^"?\w[\w.@-]+"?$/.test(value));
}

function hasOpenQuote(bytes: Uint8Array): boolean {
  let isOpen = false;
  for (let at = bytes.indexOf(QUOTE); at >= 0 && at < bytes.length; at++)
    isOpen = isOpen !== (bytes[at] === QUOTE);
  return isOpen;
}

/**
 * Cuts a table at line ends that seem to lie outside quotes. A stray quote can mislead it, and `tableRows` then
 * refuses the chunk before the cut. So if it reads every chunk, it gives the rows that it would give of the whole.
 */
export async function* tableChunks(path: string, bytes: Bytes): AsyncGenerator<LineChunk> {
  let rest: LineChunk | undefined;
  for await (const next of lineChunks(bytes, path)) {
    let chunk = rest ? { ...rest, bytes: Buffer.concat([rest.bytes, next.bytes]) } : next;
    const { length } = chunk.bytes;
    // The last line with an odd number of quotes is the one that leaves a value open.
    let start = hasOpenQuote(chunk.bytes) ? length : 0;
    for (let isFound = false; start > 0 && !isFound;) {
      const end = start;
      start = end < 2 ? 0 : chunk.bytes.lastIndexOf(10, end - 2) + 1;
      isFound = hasOpenQuote(chunk.bytes.subarray(start, end));
    }
    [chunk, rest] = start > 0 ? cutChunk(chunk, start) : [chunk];
    yield chunk;
  }
  if (rest) yield rest;
}

/** The rows below a header, in batches. `bytes` may be a chunk of the table that starts at `firstLine`. */
export async function* tableRows(
  path: string,
  bytes: Bytes,
  header: Header,
  firstLine: number = 1,
): AsyncGenerator<Row[]> {
  checkColumns(path, header);
  const blank = Object.fromEntries(header.columns.map((name) => [name, '']));
  let rows: Row[] = [];
  let line = Math.max(header.line + 1, firstLine);
  let strayQuote: number | undefined;
  const parser = parse({
    ...LENIENT,
    delimiter: header.delimiter,
    record_delimiter: ['\r\n', '\n'],
    max_record_size: LONGEST_LINE - 1,
    on_record(cells: string[]) {
      const row = rowOf(cells, line++, header, blank);
      if (row) rows.push(row);
      for (let at = 0; at < cells.length; at++) {
        if (!cells[at].includes('\n')) continue;
        if (holdsRows(cells[at], at, header)) strayQuote ??= line - 1;
        line += cells[at].split('\n').length - 1;
      }
      return null;
    },
  });
  const ended = finished(parser.resume()).catch((error: unknown) => error);
  const check = (error: unknown): void => {
    if (strayQuote !== undefined) {
      const fix = 'remove it, or put the value in quotes and write the quote inside it twice';
      throw inputError(
        path,
        `line ${strayQuote}: a value opens with a quote that swallows the rows below: ${fix}`,
      );
    }
    if (!error) return;
    const unclosed = /QUOTE_NOT_CLOSED|MAX_RECORD_SIZE/.test(String((error as { code?: string }).code));
    throw inputError(
      path,
      `line ${line}: ${unclosed ? 'a quote is never closed, or the row is far too long' : messageOf(error)}`,
      error,
    );
  };
  for await (const chunk of lineChunks(bytes, path, firstLine)) {
    if (!isUtf8(chunk.bytes)) throw notUtf8File(path);
    let start = 0;
    for (let at = chunk.firstLine; at <= header.line; at++)
      start = chunk.bytes.indexOf(10, start) + 1 || chunk.bytes.length;
    check(await new Promise((resolve) => parser.write(chunk.bytes.subarray(start), resolve)));
    yield rows;
    rows = [];
  }
  parser.end();
  check(await ended);
  yield rows;
}
