import ora from 'ora';
import type { Headway } from '../support/headway.js';
import { counted, grouped } from '../support/wording.js';

export interface Progress {
  /** Ends the current stage and starts another. */
  stage(name: string): void;
  /** Shows how far the current stage has come. */
  detail(text: string): void;
  /** The same as a count, with the time left where that can be told. */
  count(this: void, headway: Headway): void;
  /** Prints a line that stays. */
  note(text: string): void;
}

/** A terminal is redrawn, and a log gets a line, at most this often. */
const REDRAW_MS = 100;
const LINE_MS = 10_000;
/** A pace that was taken over less time says little. */
const LEAST_PACE_MS = 2000;

function roughly(seconds: number): string {
  if (seconds < 90) return counted(5 * Math.max(1, Math.round(seconds / 5)), 'second');
  return counted(Math.round(seconds / 60), 'minute');
}

/** Returns what words the counts of one stage. It takes the pace from the first of them, after any setting up. */
export function headwayTeller(): (headway: Headway, nowMs: number) => string {
  let first: { share: number; atMs: number } | undefined;
  return ({ done, unit, total, share = total ? done / total : 0 }, nowMs) => {
    // A step may be done twice.
    if (first === undefined || share < first.share) first = { share, atMs: nowMs };
    const count = total === undefined ? counted(done, unit) : `${grouped(done)} of ${counted(total, unit)}`;
    const [gained, tookMs] = [share - first.share, nowMs - first.atMs];
    if (gained === 0 || share >= 1 || tookMs < LEAST_PACE_MS) return count;
    return `${count}, about ${roughly((tookMs * (1 - share)) / gained / 1000)} left`;
  };
}

/**
 * Runs long work with its stages shown on stderr: a spinner on a terminal, and elsewhere a line for each stage and
 * one now and then within it.
 */
export async function withProgress<Result>(work: (progress: Progress) => Promise<Result>): Promise<Result> {
  const spinner = ora({ discardStdin: false });
  let current = '';
  let tell = headwayTeller();
  let shownAt = performance.now();
  const progress: Progress = {
    stage(name) {
      if (spinner.isSpinning) spinner.succeed(current);
      [current, tell, shownAt] = [name, headwayTeller(), performance.now()];
      spinner.start(name);
    },
    detail(text) {
      spinner.text = `${current}: ${text}`;
      if (performance.now() - shownAt < (spinner.isSpinning ? REDRAW_MS : LINE_MS)) return;
      shownAt = performance.now();
      if (spinner.isSpinning) spinner.render();
      else process.stderr.write(`  ${spinner.text}\n`);
    },
    count: (headway) => progress.detail(tell(headway, performance.now())),
    note(text) {
      spinner.clear();
      process.stderr.write(`${text}\n`);
    },
  };
  try {
    const result = await work(progress);
    if (spinner.isSpinning) spinner.succeed(current);
    return result;
  } finally {
    spinner.stop();
  }
}
