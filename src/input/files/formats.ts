// Finds a file's format by its content, and cuts it into records.
import { Readable } from 'node:stream';
import { asBuffer } from '../../support/decompress.js';
import { type Located, locate, type Origin, refuse } from '../sources/outcome.js';
import { isServerLog, SERVER_LOG } from '../sources/reader.js';
import { VISITOR_COOKIES } from '../vendors/access-log.js';
import { isSnowplowLine } from '../vendors/snowplow.js';
import { type Bytes, inputError } from './bytes.js';
import type { ChunkReader } from './chunk-reader.js';
import { isJsonDocument, jsonObjects } from './json-objects.js';
import { type LineChunk, lineChunks } from './lines.js';
import { adobeColumns, adobeRows, isCookieLog, logRows } from './logs.js';
import type { Content } from './open.js';
import type { InputFile } from './origins.js';
import type { RowRange } from './parquet.js';
import { findHeader, type Header, type Row, tableChunks, tableRows } from './table.js';

/** A part of a file that any `ChunkReader` can read, with `readPiece`. It can be posted to a worker thread. */
export type Piece =
  (LineChunk & { table?: { name: string; header: Header } }) | { rows: RowRange; origin: Origin };

/** A file with a record a line comes in pieces, and so do CSV and Parquet on request. Others come already read. */
export type Part = Piece | Located[];

const MISPLACED = "the row's fields do not match the header's: a value may need quotes";

async function* readTable(
  { name, origin }: Pick<InputFile, 'name' | 'origin'>,
  batches: AsyncIterable<Row[]>,
  chunks: ChunkReader,
): AsyncGenerator<Located[]> {
  for await (const rows of batches) {
    const outcomes: Located[] = [];
    for (const { record, line } of rows) {
      if (record) chunks.readInto(outcomes, record, line, origin);
      else outcomes.push(locate(refuse('wrong_field_count', MISPLACED), line));
      const last = outcomes[outcomes.length - 1];
      // A column is spelled one way throughout, so going on would keep only the later days of each month.
      if (last.kind === 'refused' && last.reason === 'ambiguous_date')
        throw inputError(name, `line ${line}: ${last.message}`);
    }
    yield outcomes;
  }
}

/** A log's rows may lack the cookie, but if all do, it goes by another name. */
async function* readLog(file: InputFile, bytes: Bytes, chunks: ChunkReader): AsyncGenerator<Located[]> {
  let [hasCookie, lacksCookie] = [false, false];
  for await (const batch of readTable(file, logRows(file.name, bytes), chunks)) {
    hasCookie ||= batch.some(({ kind }) => kind === 'event');
    lacksCookie ||= batch.some((outcome) => outcome.kind === 'set_aside' && outcome.reason === 'no_cookie');
    yield batch;
  }
  if (hasCookie || !lacksCookie || chunks.reader.settings.mapping?.cookieId !== undefined) return;
  throw inputError(
    file.name,
    `no row has one of the cookies ${VISITOR_COOKIES.join(', ')}: name yours, as in --mapping 'cookieId=cs(Cookie).NAME'`,
  );
}

async function* readDocument(
  { name, origin }: InputFile,
  bytes: Bytes,
  chunks: ChunkReader,
): AsyncGenerator<Located[]> {
  let place = 0;
  for await (const objects of jsonObjects(bytes, name)) {
    const outcomes: Located[] = [];
    for (const object of objects) {
      const from = outcomes.length;
      chunks.readInto(outcomes, object.bytes, object.line, { ...origin, batch: object.envelope });
      place++;
      for (let at = from; at < outcomes.length; at++) outcomes[at].place = place;
    }
    yield outcomes;
  }
}

async function* readRows(
  origin: Origin,
  batches: AsyncIterable<unknown[]>,
  chunks: ChunkReader,
  row: number = 0,
): AsyncGenerator<Located[]> {
  for await (const rows of batches) {
    const outcomes: Located[] = [];
    for (const record of rows) chunks.readInto(outcomes, record, ++row, origin);
    yield outcomes;
  }
}

/** The outcomes have yet to `pass`. */
export async function* readPiece(piece: Piece, chunks: ChunkReader): AsyncGenerator<Located[]> {
  const origin = piece.origin as Origin;
  if ('rows' in piece) {
    const { parquetRows } = await import('./parquet.js');
    yield* readRows(origin, parquetRows(origin.path, origin.path, piece.rows), chunks, piece.rows.start);
  } else if (piece.table) {
    const { name, header } = piece.table;
    const bytes = Readable.from([asBuffer(piece.bytes)]);
    yield* readTable({ name, origin }, tableRows(name, bytes, header, piece.firstLine), chunks);
  } else yield chunks.outcomesOf(piece);
}

async function* tablePieces(name: string, bytes: Bytes, header: Header): AsyncGenerator<Piece> {
  for await (const chunk of tableChunks(name, bytes)) yield { ...chunk, table: { name, header } };
}

/** With `inPieces`, an error in a piece of a table may be the cut's fault, so its caller must then read again without. */
export async function partsOf(
  file: InputFile,
  content: Content,
  chunks: ChunkReader,
  inPieces: boolean,
): Promise<AsyncIterable<Part> | Part[]> {
  const { name, origin } = file;
  const { layout } = chunks.reader;
  if (content.kind === 'records') {
    // Reading the rows says better what is wrong with a file.
    const ranges = inPieces ? await content.ranges?.().catch(() => undefined) : undefined;
    return ranges?.map((rows) => ({ rows, origin })) ?? readRows(origin, content.rows, chunks);
  }
  const { head, bytes } = content;
  if (isJsonDocument(head)) return readDocument(file, bytes, chunks);
  if (isCookieLog(head)) return readLog(file, bytes, chunks);
  // Adobe's list of the files that it has delivered.
  if (head.startsWith('Datafeed-Manifest-Version')) return [];
  const feed = await adobeColumns(head, file.adobeHeader);
  if (feed) return readTable(file, adobeRows(name, bytes, feed), chunks);
  const header = findHeader(head, (columns) => layout.isHeader(columns));
  if (header && inPieces) return tablePieces(name, bytes, header);
  if (header) return readTable(file, tableRows(name, bytes, header), chunks);
  const lines = head.split('\n', 50).filter((line) => line.trim() !== '');
  if (lines.length === 0 || lines.some((line) => /^\s*\{/.test(line) || isSnowplowLine(line)))
    return lineChunks(bytes, name);
  // A warehouse's tables of people have no cookies, and say nothing that its calls do not.
  if (/^(?:users|accounts|rudder_discards)$/.test(file.origin.table ?? '')) return [];
  if (lines.some(isServerLog)) throw inputError(name, SERVER_LOG);
  throw inputError(
    name,
    'is not JSON, Snowplow TSV or a table with a cookieId column; if the column has another name, set --mapping cookieId=NAME',
  );
}
