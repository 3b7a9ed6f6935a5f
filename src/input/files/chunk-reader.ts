import type { InputSettings } from '../../settings/groups/input.js';
import { type Located, locate, type Origin } from '../sources/outcome.js';
import { createEventReader, EventReader, type Surroundings } from '../sources/reader.js';
import { eachLine, type LineChunk } from './lines.js';

/** The most records that wait for a site's day-month order to show. */
const LOOK_AHEAD = 50_000;

/**
 * Turns parts of a file into outcomes, in the file's order. Each worker thread may have its own.
 * While a URL's date hangs on a day-month order that its site has not settled, outcomes are held back, so that
 * later lines count as much as earlier ones. Call `flush` at the end.
 */
export class ChunkReader {
  readonly reader: EventReader;
  private held: Located[] = [];
  private unsettled: Located[] = [];

  constructor(
    given: Partial<InputSettings> | EventReader,
    private readonly lookAhead: number = LOOK_AHEAD,
  ) {
    this.reader = given instanceof EventReader ? given : createEventReader(given);
  }

  /** Whether there is anything to `flush`. */
  get isHolding(): boolean {
    return this.held.length > 0;
  }

  read(chunk: LineChunk): Located[] {
    return this.pass(this.outcomesOf(chunk), chunk.origin);
  }

  /** They have yet to `pass`. */
  outcomesOf(chunk: LineChunk): Located[] {
    const outcomes: Located[] = [];
    eachLine(chunk, (content, line) => this.readInto(outcomes, content, line, chunk.origin));
    return outcomes;
  }

  /** Adds the outcome of a line or a row, or one for each record if it holds several. */
  readInto(outcomes: Located[], record: unknown, line: number, around?: Surroundings): void {
    const outcome = this.reader.readIn(record, around);
    const several = outcome.kind === 'refused' && this.reader.readSeveral(record, outcome, around);
    if (!several) outcomes.push(locate(outcome, line));
    else several.forEach((one, turn) => outcomes.push(Object.assign(locate(one.outcome, line), { turn })));
  }

  /** Takes outcomes of `reader`, and returns those that need not wait. */
  pass(outcomes: Located[], origin?: Origin): Located[] {
    const file = origin?.file;
    const { findings } = this.reader.layout.check;
    if (findings.size > 0 && outcomes.length > 0) outcomes[outcomes.length - 1].paths = findings;
    for (const outcome of outcomes) {
      if (file !== undefined) outcome.file = file;
      if (outcome.kind === 'refused') outcome.origin = origin;
      if (outcome.kind === 'event' && outcome.unsettled) this.unsettled.push(outcome);
    }
    if (this.unsettled.length === 0) return outcomes;
    for (const outcome of outcomes) this.held.push(outcome);
    return this.held.length < this.lookAhead ? [] : this.flush();
  }

  flush(): Located[] {
    for (const outcome of this.unsettled) if (outcome.kind === 'event') this.reader.review(outcome);
    const { held } = this;
    this.held = [];
    this.unsettled = [];
    return held;
  }
}
