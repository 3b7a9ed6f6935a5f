import type { InputSettings } from '../../settings/groups/input.js';
import { type Located, locate } from '../sources/outcome.js';
import { createEventReader, type EventReader } from '../sources/reader.js';
import { ObjectCutter } from './json-objects.js';
import { eachLine, type LineChunk, LONGEST_LINE } from './lines.js';

/** The most records that wait for a site's day-month order to show. */
const LOOK_AHEAD = 50_000;

/** How a line with several records is refused when it is taken for one. */
const SEVERAL = new Set(['invalid_json', 'not_a_record', 'record_too_large', 'missing_cookie_id']);

/**
 * Turns parts of a file into outcomes, in the file's order. Each worker thread may have its own.
 * While a URL's date hangs on a day-month order that its site has not settled, outcomes are held back, so that
 * later lines count as much as earlier ones. Call `flush` at the end.
 */
export class ChunkReader {
  readonly reader: EventReader;
  private held: Located[] = [];
  private unsettled: Located[] = [];

  constructor(settings: Partial<InputSettings>) {
    this.reader = createEventReader(settings);
  }

  read(chunk: LineChunk): Located[] {
    const outcomes: Located[] = [];
    eachLine(chunk, (content, line) => {
      const outcome = this.reader.read(content);
      const several =
        outcome.kind === 'refused' && SEVERAL.has(outcome.reason) && this.readSeveral(content, line);
      if (several) for (const one of several) outcomes.push(one);
      else outcomes.push(locate(outcome, line));
    });
    return this.pass(outcomes, chunk.file);
  }

  /** A line may hold a batch of records, or several run together. Of a longer one than this, the middle is gone. */
  private readSeveral(content: string | Buffer, line: number): Located[] | undefined {
    if (Buffer.byteLength(content) > LONGEST_LINE) return undefined;
    const cutter = new ObjectCutter(line);
    const objects = [...cutter.push(Buffer.from(content)), ...cutter.end()];
    if (objects.length < 2 && objects[0]?.envelope === undefined) return undefined;
    const outcomes = objects.map(({ bytes, envelope }) => locate(this.reader.readIn(bytes, envelope), line));
    return outcomes.some(({ kind }) => kind !== 'refused') ? outcomes : undefined;
  }

  /** Takes outcomes of `reader`, and returns those that need not wait. */
  pass(outcomes: Located[], file?: string): Located[] {
    const { findings } = this.reader.layout.check;
    if (findings.size > 0 && outcomes.length > 0) outcomes[outcomes.length - 1].paths = findings;
    for (const outcome of outcomes) {
      if (file !== undefined) outcome.file = file;
      if (outcome.kind === 'event' && outcome.unsettled) this.unsettled.push(outcome);
    }
    if (this.unsettled.length === 0) return outcomes;
    for (const outcome of outcomes) this.held.push(outcome);
    return this.held.length < LOOK_AHEAD ? [] : this.flush();
  }

  flush(): Located[] {
    for (const outcome of this.unsettled) if (outcome.kind === 'event') this.reader.review(outcome);
    const { held } = this;
    this.held = [];
    this.unsettled = [];
    return held;
  }
}
