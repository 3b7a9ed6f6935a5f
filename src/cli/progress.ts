import ora from 'ora';

export interface Progress {
  /** Ends the current stage and starts another. */
  stage(name: string): void;
  /** Shows how far the current stage has come. */
  detail(text: string): void;
  /** Prints a line that stays. */
  note(text: string): void;
}

/** Runs long work with its stages shown on stderr: a spinner on a terminal, a line a stage elsewhere. */
export async function withProgress<Result>(work: (progress: Progress) => Promise<Result>): Promise<Result> {
  const spinner = ora({ discardStdin: false });
  let current = '';
  const progress: Progress = {
    stage(name) {
      if (spinner.isSpinning) spinner.succeed(current);
      current = name;
      spinner.start(name);
    },
    detail(text) {
      spinner.text = `${current}: ${text}`;
      if (spinner.isSpinning) spinner.render();
    },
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
