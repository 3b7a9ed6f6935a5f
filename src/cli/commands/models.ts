import type { Command } from 'commander';
import { TripstitchError } from '../../support/errors.js';
import type { Catalogue, ModelStore } from '../../stream/redis/model-store.js';
import { rolledBack, withCurrent, withModel } from '../../stream/catalogue.js';
import { kafkaSettings } from '../../settings/groups/kafka.js';
import { redisSettings } from '../../settings/groups/redis.js';
import { addSettings } from '../options.js';

const HELP = `
Matchers follow a change within a second, without a restart, unless they were given --model.

Examples:
  tripstitch models
  tripstitch models rollback
  tripstitch models pin 3f2a9c1b7d40
  tripstitch models export backup/`;

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`.padStart(9);

function describe({ current, pinned, models, lastRefit }: Catalogue): string {
  const rows = models.map(({ version, trainedAt, method, verified, quality, note }) => {
    const state = version !== current ? '' : pinned ? 'pinned' : 'current';
    const measures = [quality.precision, quality.recall, quality.f1].map(percent).join(' ');
    const remark = verified ? note : `unverified; ${note}`;
    return `${version.padEnd(12)}  ${state.padEnd(7)}  ${trainedAt.slice(0, 19)}Z  ${method.padEnd(7)} ${measures}  ${remark}`;
  });
  const header = 'VERSION       STATE    TRAINED               METHOD  PRECISION    RECALL        F1  NOTE';
  const lines =
    rows.length > 0
      ? [header, ...rows]
      : ['No model yet. `tripstitch run` trains one once events have arrived.'];
  if (lastRefit)
    lines.push('', `Last refit, ${new Date(lastRefit.at).toISOString().slice(0, 19)}Z: ${lastRefit.message}`);
  return lines.join('\n');
}

const PINNED = 'Refits go on, but none is promoted until `tripstitch models unpin`.';

async function list(store: ModelStore, command: Command): Promise<string> {
  const catalogue = await store.catalogue();
  return command.opts().json ? JSON.stringify(catalogue) : describe(catalogue);
}

async function pin(store: ModelStore, { args: [version] }: Command): Promise<string> {
  await store.update((catalogue) => ({ ...withCurrent(catalogue, version), pinned: true }));
  return `Pinned ${version}. ${PINNED}`;
}

async function unpin(store: ModelStore): Promise<string> {
  await store.update((catalogue) => ({ ...catalogue, pinned: false }));
  return 'The next refit will be promoted if it is clearly better, or if the current model is stale.';
}

async function rollback(store: ModelStore): Promise<string> {
  return `Went back to ${(await store.update(rolledBack)).current}, and pinned it. ${PINNED}`;
}

async function exportModel(store: ModelStore, { args: [folder, wanted] }: Command): Promise<string> {
  const [{ writeModel }, { parseModel }] = await Promise.all([
    import('../../training/folder.js'),
    import('../../training/model.js'),
  ]);
  const catalogue = await store.catalogue();
  const version = wanted === undefined ? catalogue.current : withCurrent(catalogue, wanted).current;
  if (version === undefined)
    throw new TripstitchError('TRIPSTITCH_NOT_FOUND', 'there is no model yet: check --prefix');
  await writeModel(folder, parseModel(await store.text(version)));
  return `Wrote ${version} to ${folder}.`;
}

async function importModel(store: ModelStore, { args: [folder] }: Command): Promise<string> {
  const { readModel } = await import('../../training/folder.js');
  const model = await readModel(folder);
  await store.update((catalogue) => withCurrent(withModel(catalogue, model, 'imported'), model.version), {
    model,
  });
  return `${model.version} is now the current model.`;
}

export function register(program: Command): void {
  const parent = program
    .command('models')
    .description("List, pin, roll back, export or import the service's models")
    .addHelpText('after', HELP);
  const add = (
    usage: string,
    description: string,
    action: (store: ModelStore, command: Command) => Promise<string>,
  ): Command => {
    const command = parent.command(usage, { isDefault: action === list }).description(description);
    const readSettings = addSettings(command, { prefix: kafkaSettings.prefix, ...redisSettings });
    return command.addHelpText('after', HELP).action(async () => {
      const settings = await readSettings();
      const [{ connectRedis }, { ModelStore }] = await Promise.all([
        import('../../stream/redis/connect.js'),
        import('../../stream/redis/model-store.js'),
      ]);
      const redis = await connectRedis(settings);
      try {
        console.log(await action(new ModelStore(redis, settings.prefix), command));
      } finally {
        redis.disconnect();
      }
    });
  };
  add('list', 'Show the models that are kept, with their held-out quality', list).option(
    '--json',
    'Print JSON',
  );
  add('pin <version>', 'Use this model, whatever refits find', pin);
  add('unpin', 'Let refits replace the current model again', unpin);
  add('rollback', 'Go back to the model that was current before, and pin it', rollback);
  add('export <folder> [version]', 'Write a model, by default the current one, to a folder', exportModel);
  add('import <folder>', 'Make a model from `train` or `models export` the current one', importModel);
}
