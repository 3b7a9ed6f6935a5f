import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { stringify } from 'csv-stringify/sync';

export type Cell = string | number;

export interface CsvOptions {
  /** Write every id as it is, even one that a spreadsheet would run as a formula. */
  exactIds?: boolean;
}

/**
 * Whether a spreadsheet could run a cell. Negative numbers and base64 also start with a sign, but they call
 * nothing, and programs must be able to join on them. Apostrophes in front are passed over, so that escaping
 * can be undone.
 */
function isFormula(text: string): boolean {
  return /^'*[=+\-@\t\r]/.test(text) && !/^'*[+-](?:[\w.-]*|[\w+/]{15,}={0,2})$/.test(text);
}

export function unescapeCell(text: string): string {
  return text.startsWith("'") && isFormula(text) ? text.slice(1) : text;
}

/** Most cells need neither quotes nor escaping, and there are millions of them. */
const PLAIN = /^\w[\w.:-]*$/;

/** One row, with its line end. */
export function csvLine(cells: readonly Cell[], { exactIds = false }: CsvOptions = {}): string {
  if (cells.every((cell) => typeof cell === 'number' || PLAIN.test(cell))) return `${cells.join(',')}\n`;
  const safe = cells.map((cell) =>
    !exactIds && typeof cell === 'string' && isFormula(cell) ? `'${cell}` : cell,
  );
  // A spreadsheet whose locale separates with semicolons or tabs would start a new cell at one.
  return stringify([safe], { quoted_match: /[;\t\r]/ });
}

export async function writeCsv(
  path: string,
  header: readonly string[],
  rows: Iterable<readonly Cell[]>,
  options: CsvOptions = {},
): Promise<void> {
  function* blocks(): Generator<string> {
    let block = csvLine(header);
    for (const row of rows) {
      block += csvLine(row, options);
      if (block.length < 65_536) continue;
      yield block;
      block = '';
    }
    yield block;
  }
  await pipeline(blocks, createWriteStream(path));
}
