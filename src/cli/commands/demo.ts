import type { Command } from 'commander';
import { type HttpSettings, httpSettings } from '../../settings/groups/http.js';
import { linkingSettings } from '../../settings/groups/linking.js';
import { resolveSettings } from '../../settings/groups/resolve.js';
import { simulationSettings } from '../../settings/groups/simulation.js';
import { trainingSettings } from '../../settings/groups/training.js';
import type { Demo } from '../../evaluation/simulation/demo.js';
import { addSettings } from '../options.js';
import { withProgress } from '../progress.js';

async function serve(demo: Demo, settings: HttpSettings): Promise<void> {
  const { createHttpServer } = await import('../../api/http/server.js');
  const { pino } = await import('pino');
  const { Registry } = await import('prom-client');
  const server = createHttpServer({
    settings,
    registry: new Registry(),
    logger: pino(process.stderr),
    live: () => ({ ok: true }),
    ready: () => ({ ok: true }),
    directory: demo.directory,
    synthetic: true,
  });
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
  console.log(`\nThe review page is at ${await server.listen()} (Ctrl-C stops it)`);
  await demo.keepStreaming(stop.signal).finally(() => server.close());
}

export function register(program: Command): void {
  const command = program
    .command('demo')
    .description(
      'Simulate a clickstream, train, stream it, and show matches and their accuracy. Needs no server',
    )
    .option('--serve', 'Then keep streaming, and serve the review page and the API')
    .addHelpText('after', '\nExamples:\n  tripstitch demo\n  tripstitch demo --serve --http-port 3000');
  const getSettings = addSettings(command, {
    ...simulationSettings,
    ...trainingSettings,
    ...linkingSettings,
    ...httpSettings,
    ...resolveSettings,
  });
  command.action(async (options: { serve?: boolean }) => {
    const settings = await getSettings();
    const { runDemo } = await import('../../evaluation/simulation/demo.js');
    const { showStages } = await import('../batch-steps.js');
    const { demoReport } = await import('../demo-report.js');
    const demo = await withProgress((progress) => runDemo(settings, showStages(progress)));
    console.log(await demoReport(demo));
    if (options.serve) await serve(demo, settings);
    else console.log('To review these matches in a browser:\n  tripstitch demo --serve');
  });
}
