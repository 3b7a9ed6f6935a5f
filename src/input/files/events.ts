import type { InputSettings } from '../../settings/groups/input.js';
import { type Located, locate, refuse } from '../sources/outcome.js';
import { type EventReader, isServerLog, SERVER_LOG } from '../sources/reader.js';
import { VISITOR_COOKIES } from '../vendors/access-log.js';
import { isSnowplowLine } from '../vendors/snowplow.js';
import { inputError } from './bytes.js';
import { ChunkReader } from './chunk-reader.js';
import { type Inputs, listFiles } from './inputs.js';
import { isJsonDocument, type JsonObject, jsonObjects } from './json-objects.js';
import { type LineChunk, lineChunks } from './lines.js';
import { adobeColumns, adobeRows, isCookieLog, logRows } from './logs.js';
import { openContent } from './open.js';
import { findHeader, type Row, tableRows } from './table.js';

/** A file with a record a line comes as chunks, which any `ChunkReader` can read. Others come already read. */
export type Part = LineChunk | Located[];

const MISPLACED = "the row's fields do not match the header's: a value may need quotes";

async function* readTable(
  path: string,
  batches: AsyncIterable<Row[]>,
  reader: EventReader,
): AsyncGenerator<Located[]> {
  for await (const rows of batches) {
    yield rows.map(({ record, line }) => {
      const outcome = record ? reader.read(record) : refuse('wrong_field_count', MISPLACED);
      // A column is spelled one way throughout, so going on would keep only the later days of each month.
      if (outcome.kind === 'refused' && outcome.reason === 'ambiguous_date') {
        throw inputError(path, `line ${line}: ${outcome.message}`);
      }
      return locate(outcome, line);
    });
  }
}

/** A log's rows may lack the cookie, but if all do, it goes by another name. */
async function* readLog(
  path: string,
  rows: AsyncIterable<Row[]>,
  reader: EventReader,
): AsyncGenerator<Located[]> {
  let [hasCookie, lacksCookie] = [false, false];
  for await (const batch of readTable(path, rows, reader)) {
    hasCookie ||= batch.some(({ kind }) => kind === 'event');
    lacksCookie ||= batch.some((outcome) => outcome.kind === 'set_aside' && outcome.reason === 'no_cookie');
    yield batch;
  }
  if (hasCookie || !lacksCookie || reader.settings.mapping?.cookieId !== undefined) return;
  throw inputError(
    path,
    `no row has one of the cookies ${VISITOR_COOKIES.join(', ')}: name yours, as in --mapping 'cookieId=cs(Cookie).NAME'`,
  );
}

async function* readDocument(
  objects: AsyncIterable<JsonObject[]>,
  reader: EventReader,
): AsyncGenerator<Located[]> {
  for await (const found of objects)
    yield found.map((one) => locate(reader.readIn(one.bytes, one.envelope), one.line));
}

async function* readRows(batches: AsyncIterable<unknown[]>, reader: EventReader): AsyncGenerator<Located[]> {
  let row = 0;
  for await (const rows of batches) yield rows.map((record) => locate(reader.read(record), ++row));
}

async function open(path: string, reader: EventReader): Promise<AsyncIterable<Part>> {
  const content = await openContent(path, reader.settings.encoding);
  if (content.kind === 'records') return readRows(content.rows, reader);
  const { head, bytes } = content;
  if (isJsonDocument(head)) return readDocument(jsonObjects(bytes, path), reader);
  if (isCookieLog(head)) return readLog(path, logRows(path, bytes), reader);
  const feed = await adobeColumns(path, head);
  if (feed) return readTable(path, adobeRows(path, bytes, feed), reader);
  const header = findHeader(head, (columns) => reader.layout.isHeader(columns));
  if (header) return readTable(path, tableRows(path, bytes, header), reader);
  const lines = head.split('\n', 50).filter((line) => line.trim() !== '');
  if (lines.length === 0 || lines.some((line) => /^\s*\{/.test(line) || isSnowplowLine(line))) {
    return lineChunks(bytes, path);
  }
  if (lines.some(isServerLog)) throw inputError(path, SERVER_LOG);
  throw inputError(
    path,
    'is not JSON, Snowplow TSV or a table with a cookieId column; if the column has another name, set --mapping cookieId=NAME',
  );
}

/**
 * The first half of `readEvents`, for callers that share out the chunks. Outcomes have passed through `chunks`,
 * which may hold some back, so callers `flush` it, and call `requireEvents`, at the end.
 */
export async function* readParts(paths: readonly string[], chunks: ChunkReader): AsyncGenerator<Part> {
  for (const path of paths) {
    const file = paths.length > 1 ? path : undefined;
    for await (const part of await open(path, chunks.reader)) {
      yield Array.isArray(part) ? chunks.pass(part, file) : { ...part, file };
    }
  }
}

/** Stops a run whose input gave nothing to work with. */
export function requireEvents(
  inputs: Inputs,
  usable: number,
  refusal?: { file?: string; line?: number; message: string },
): void {
  if (usable > 0) return;
  throw inputError(
    refusal?.file ?? [inputs].flat().join(', '),
    refusal ? `no record could be read; line ${refusal.line}: ${refusal.message}` : 'holds no events',
  );
}

/**
 * Reads files of events in any format as one input, in batches of outcomes in the files' order.
 * A bad record is an outcome. It throws if a file as a whole can't be read, or if no record at all can.
 */
export async function* readEvents(
  inputs: Inputs,
  settings: Partial<InputSettings> & { labels?: string } = {},
): AsyncGenerator<Located[]> {
  const paths = await listFiles(inputs, settings.labels);
  const chunks = new ChunkReader(settings);
  async function* batches(): AsyncGenerator<Located[]> {
    for await (const part of readParts(paths, chunks)) yield Array.isArray(part) ? part : chunks.read(part);
    yield chunks.flush();
  }
  let usable = 0;
  let firstRefusal: (Located & { kind: 'refused' }) | undefined;
  for await (const batch of batches()) {
    if (batch.length === 0) continue;
    usable ||= batch.filter(({ kind }) => kind !== 'refused').length;
    if (usable === 0) firstRefusal ??= batch.find((outcome) => outcome.kind === 'refused');
    yield batch;
  }
  requireEvents(inputs, usable, firstRefusal);
}
