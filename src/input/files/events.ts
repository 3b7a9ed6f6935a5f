import type { InputSettings } from '../../settings/groups/input.js';
import { type Located, locate, refuse } from '../sources/outcome.js';
import { type EventReader, isServerLog, SERVER_LOG } from '../sources/reader.js';
import { isSnowplowLine } from '../sources/vendors.js';
import { type Bytes, inputError } from './bytes.js';
import { ChunkReader } from './chunk-reader.js';
import { hasEnvelope, isJsonDocument, type JsonObject, jsonObjects } from './json-objects.js';
import { type LineChunk, lineChunks } from './lines.js';
import { openContent } from './open.js';
import { findHeader, type Header, tableRows } from './table.js';

/** A file with a record a line comes as chunks, which any `ChunkReader` can read. Others come already read. */
export type EventFile =
  | { kind: 'lines'; chunks: AsyncIterable<LineChunk> }
  | { kind: 'outcomes'; batches: AsyncIterable<Located[]> };

async function* readTable(
  path: string,
  bytes: Bytes,
  header: Header,
  reader: EventReader,
): AsyncGenerator<Located[]> {
  const overflow = `the row has more than the header's ${header.columns.length} fields: a value may need quotes`;
  for await (const rows of tableRows(path, bytes, header)) {
    yield rows.map(({ record, line }) => {
      const outcome = record ? reader.read(record) : refuse('wrong_field_count', overflow);
      // A column is spelled one way throughout, so going on would keep only the later days of each month.
      if (outcome.kind === 'refused' && outcome.reason === 'ambiguous_date') {
        throw inputError(path, `line ${line}: ${outcome.message}`);
      }
      return locate(outcome, line);
    });
  }
}

async function* readDocument(
  objects: AsyncIterable<JsonObject[]>,
  reader: EventReader,
): AsyncGenerator<Located[]> {
  for await (const found of objects) yield found.map((one) => locate(reader.read(one.bytes), one.line));
}

async function* readRows(batches: AsyncIterable<unknown[]>, reader: EventReader): AsyncGenerator<Located[]> {
  let row = 0;
  for await (const rows of batches) yield rows.map((record) => locate(reader.read(record), ++row));
}

async function* settle(batches: AsyncIterable<Located[]>, chunks: ChunkReader): AsyncGenerator<Located[]> {
  for await (const batch of batches) yield chunks.pass(batch);
  yield chunks.flush();
}

async function open(path: string, chunks: ChunkReader): Promise<EventFile> {
  const { reader } = chunks;
  const read = (batches: AsyncIterable<Located[]>): EventFile => ({
    kind: 'outcomes',
    batches: settle(batches, chunks),
  });
  const content = await openContent(path, reader.settings.encoding);
  if (content.kind === 'parquet') return read(readRows(content.rows, reader));
  const { head, bytes } = content;
  const enveloped = hasEnvelope(head);
  if (enveloped || isJsonDocument(head)) return read(readDocument(jsonObjects(bytes, enveloped), reader));
  const header = findHeader(head, (columns) => reader.layout.isHeader(columns));
  if (header) return read(readTable(path, bytes, header, reader));
  const lines = head.split('\n', 50).filter((line) => line.trim() !== '');
  if (lines.length === 0 || lines.some((line) => /^\s*\{/.test(line) || isSnowplowLine(line))) {
    return { kind: 'lines', chunks: lineChunks(bytes) };
  }
  if (lines.some(isServerLog)) throw inputError(path, SERVER_LOG);
  throw inputError(
    path,
    'is not JSON, Snowplow TSV or a table with a cookieId column; if the column has another name, set --mapping cookieId=NAME',
  );
}

/** The first half of `readEvents`, for callers that share out the chunks. They call `flush` and `requireEvents` at the end. */
export function openEvents(path: string, settings: Partial<InputSettings> = {}): Promise<EventFile> {
  return open(path, new ChunkReader(settings));
}

/** Stops a run whose file gave nothing to work with. */
export function requireEvents(
  path: string,
  usable: number,
  refusal?: { line?: number; message: string },
): void {
  if (usable > 0) return;
  throw inputError(
    path,
    refusal ? `no record could be read; line ${refusal.line}: ${refusal.message}` : 'holds no events',
  );
}

/**
 * Reads a file of events in any format, or standard input for `-`, as batches of outcomes in the file's order.
 * A bad record is an outcome. It throws if the file as a whole can't be read, or if no record in it can.
 */
export async function* readEvents(
  path: string,
  settings: Partial<InputSettings> = {},
): AsyncGenerator<Located[]> {
  const chunks = new ChunkReader(settings);
  const file = await open(path, chunks);
  async function* readLines(parts: AsyncIterable<LineChunk>): AsyncGenerator<Located[]> {
    for await (const chunk of parts) yield chunks.read(chunk);
    yield chunks.flush();
  }
  let usable = 0;
  let firstRefusal: (Located & { kind: 'refused' }) | undefined;
  for await (const batch of file.kind === 'lines' ? readLines(file.chunks) : file.batches) {
    if (batch.length === 0) continue;
    usable ||= batch.filter(({ kind }) => kind !== 'refused').length;
    if (usable === 0) firstRefusal ??= batch.find((outcome) => outcome.kind === 'refused');
    yield batch;
  }
  requireEvents(path, usable, firstRefusal);
}
