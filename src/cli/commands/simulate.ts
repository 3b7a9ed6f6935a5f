import { pipeline } from 'node:stream/promises';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { simulationSettings } from '../../settings/groups/simulation.js';
import { trainingSettings } from '../../settings/groups/training.js';
import { counted } from '../../support/wording.js';
import { writeFolder } from '../../support/write-folder.js';
import { addSettings } from '../options.js';
import { withProgress } from '../progress.js';

const EXAMPLES = `
Without --out it prints JSON lines, in which signed-in visits carry userKey.
Every event has its visit's channel, and a booking has its value as conversion.

Examples:
  tripstitch simulate --out sample
  tripstitch match sample/events.jsonl.gz --labels sample/labels.csv --out matched
  tripstitch simulate --rate 50 | tripstitch produce -`;

function parseRate(text: string): number {
  const rate = Number(text);
  if (rate >= 0.01 && rate <= 1e6) return rate;
  throw new InvalidArgumentError('Expected events a second, from 0.01 to 1000000.');
}

export function register(program: Command): void {
  const command = program
    .command('simulate')
    .description('Write a synthetic clickstream, to try the other commands on')
    .option('--out <dir>', 'Write events.jsonl.gz (without logins), labels.csv and truth.csv here')
    .addOption(
      new Option(
        '--rate <events>',
        'Print so many a second without end, with the present time and new people each run',
      )
        .argParser(parseRate)
        .conflicts(['out', 'people']),
    )
    .addHelpText('after', EXAMPLES);
  const getSettings = addSettings(command, { ...simulationSettings, seed: trainingSettings.seed });
  command.action(async ({ out, rate }: { out?: string; rate?: number }) => {
    const settings = await getSettings();
    const { jsonLines, liveLines, writeDataSet } = await import('../../evaluation/simulation/output.js');
    const { simulateStream } = await import('../../evaluation/simulation/simulate.js');
    if (rate !== undefined) return pipeline(liveLines(settings.seed + Date.now(), rate), process.stdout);
    if (out === undefined) return pipeline(jsonLines(simulateStream(settings)), process.stdout);
    return withProgress(async (progress) => {
      progress.stage('Simulating');
      const { events, cookies } = await writeFolder(out, (draft) => writeDataSet(draft, settings));
      progress.note(`Wrote ${counted(events, 'synthetic event')} of ${counted(cookies, 'cookie')} to ${out}`);
    });
  });
}
