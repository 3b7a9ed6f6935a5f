import type { Command } from 'commander';
import { kafkaSettings } from '../../settings/groups/kafka.js';
import { redisSettings } from '../../settings/groups/redis.js';
import { trainerSettings } from '../../settings/groups/trainer.js';
import { withCurrent } from '../../stream/catalogue.js';
import type { Catalogue } from '../../stream/redis/model-store.js';
import { TripstitchError } from '../../support/errors.js';
import type { Deployment, ModelChange } from '../change-model.js';
import { addSettings } from '../options.js';

const HELP = `
Matchers follow a change within a second, without a restart, unless they were given --model.
Each change goes into the audit record.

Examples:
  tripstitch models
  tripstitch models import model/ --dry-run
  tripstitch models rollback
  tripstitch models pin 3f2a9c1b7d40
  tripstitch models export backup/`;

type Action = (deployment: Deployment, command: Command) => Promise<string>;

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
const time = (at: number): string => `${new Date(at).toISOString().slice(0, 19)}Z`;

/** Figures of different people can't be compared, so only those of the latest measurement are shown. */
function describe({ current, pinned, models, lastRefit }: Catalogue): string {
  const latest = Math.max(...models.map(({ measuredAt = -1 }) => measuredAt));
  const rows = models.map(({ version, trainedAt, method, verified, quality, measuredAt, note }) => {
    const state = version !== current ? '' : pinned ? 'pinned' : 'current';
    const measures = [quality.precision, quality.recall, quality.f1]
      .map((share) => (measuredAt === latest ? percent(share) : '-').padStart(9))
      .join(' ');
    const remark = verified ? note : `unverified; ${note}`;
    return `${version.padEnd(12)}  ${state.padEnd(7)}  ${trainedAt.slice(0, 19)}Z  ${method.padEnd(7)} ${measures}  ${remark}`;
  });
  const header = 'VERSION       STATE    TRAINED               METHOD  PRECISION    RECALL        F1  NOTE';
  const lines =
    rows.length > 0
      ? [header, ...rows, '']
      : ['No model yet. `tripstitch run` trains one once events have arrived.', ''];
  if (latest >= 0) lines.push(`Measured on this deployment's held-out people at ${time(latest)}.`);
  if (models.some(({ measuredAt }) => measuredAt !== latest))
    lines.push('`tripstitch models measure` measures them all on the same people.');
  if (lastRefit) lines.push(`Last refit, ${time(lastRefit.at)}: ${lastRefit.message}`);
  return lines.join('\n').trimEnd();
}

const list: Action = async ({ store }, command) => {
  const catalogue = await store.catalogue();
  return command.opts().json ? JSON.stringify(catalogue) : describe(catalogue);
};

const measure: Action = async (deployment) =>
  describe(await (await import('../change-model.js')).measureAll(deployment));

const change =
  (action: ModelChange['action']): Action =>
  async (deployment, command) =>
    (await import('../change-model.js')).changeModel(deployment, {
      ...command.opts(),
      action,
      named: command.args[0],
    });

const exportModel: Action = async ({ store }, { args: [folder, wanted] }) => {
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
};

export function register(program: Command): void {
  const parent = program
    .command('models')
    .description("List, measure, pin, roll back, export or import the service's models")
    .addHelpText('after', HELP);
  const { trainSampleCookies } = trainerSettings;
  const add = (usage: string, description: string, action: Action): Command => {
    const command = parent.command(usage, { isDefault: action === list }).description(description);
    const readSettings = addSettings(command, { ...kafkaSettings, ...redisSettings, trainSampleCookies });
    return command.addHelpText('after', HELP).action(async () => {
      const settings = await readSettings();
      const [{ connectRedis }, { ModelStore }] = await Promise.all([
        import('../../stream/redis/connect.js'),
        import('../../stream/redis/model-store.js'),
      ]);
      const redis = await connectRedis(settings);
      try {
        console.log(
          await action({ settings, redis, store: new ModelStore(redis, settings.prefix) }, command),
        );
      } finally {
        redis.disconnect();
      }
    });
  };
  add('list', 'Show the models that are kept, with their held-out quality', list).option(
    '--json',
    'Print JSON',
  );
  add('measure', "Measure all that are kept on this deployment's logins", measure);
  add('unpin', 'Let refits replace the current model again', change('unpin'));
  add('export <folder> [version]', 'Write a model, by default the current one, to a folder', exportModel);
  for (const command of [
    add('pin <version>', 'Use this model, whatever refits find', change('pin')),
    add('rollback', 'Go back to the model that was current before, and pin it', change('rollback')),
    add(
      'import <folder>',
      'Make a model from `train` or `models export` the current one',
      change('import'),
    ).option('--force', "Import it even if it is worse on this deployment's logins"),
  ])
    command.option('--dry-run', 'Only say how many links and ids would change');
}
