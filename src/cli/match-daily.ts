import { absorb } from '../batch/state/absorb.js';
import { changesTable, earlierPeriod, recordRun } from '../batch/state/changes.js';
import { expire } from '../batch/state/expire.js';
import { historyTable } from '../batch/state/history-table.js';
import { rescore } from '../batch/state/rescore.js';
import { type GivenSettings, saveState, withState } from '../batch/state/store.js';
import { runIdIn } from '../batch/write-results.js';
import type { Inputs } from '../input/files/inputs.js';
import type { IngestSettings } from '../settings/groups/ingest.js';
import { describeKept } from '../settings/kept.js';
import { counted, grouped } from '../support/wording.js';
import { showSteps } from './batch-steps.js';
import { type MatchFlags, type MatchSettings, prepareMatch, publish } from './match-files.js';
import type { Progress } from './progress.js';

export interface DailyFlags extends MatchFlags {
  state: string;
  refit?: boolean;
}

/** The work of `match --state`. `given` has those of the settings that the user gave. Returns the lines to print. */
export async function matchDaily(
  events: Inputs,
  flags: DailyFlags,
  { all, given }: { all: MatchSettings & Pick<IngestSettings, 'profileExpiryDays'>; given: GivenSettings },
  progress: Progress,
): Promise<string[]> {
  const saved = await prepareMatch(flags, all, progress);
  const note = (text: string): void => progress.note(text);
  progress.stage('Opening the state');
  return withState(flags.state, 'create', given, async (state) => {
    const { engine, history } = state;
    const settings = { ...all, ...state.settings };
    const now = Date.now();
    const isNew = `There was no state in ${flags.state}, so this run STARTS A NEW ONE, with none of your earlier traveller ids, rulings or erasures. If you meant an existing state, check --state.`;
    if (state.isNew) note(`warning: ${isNew}`);
    const kept = describeKept(state.settings, given);
    if (kept !== '') note(`Settings kept from earlier runs: ${kept}`);

    progress.stage('Reading events');
    const read = await absorb(state, { events, labels: flags.labels }, now, (count) =>
      progress.detail(counted(count, 'event')),
    );
    for (const warning of read.warnings) note(`warning: ${warning}`);
    note(`Read ${counted(read.events, 'event')}, and ${counted(engine.waiting.size, 'cookie')} changed.`);
    const isRepeat = read.events + engine.waiting.size === 0 && !state.hasNewSettings && !flags.refit;
    const past =
      isRepeat &&
      (saved ?? engine.model).version === engine.model.version &&
      earlierPeriod(state, read.runId);
    if (past && (await runIdIn(flags.out)) === read.runId)
      return [
        `${flags.out} has the results of these files, and later runs have followed. Nothing was changed.`,
      ];
    if (past)
      note('warning: later runs have followed these files, so only the changes are as they were then');

    const expired = past ? 0 : expire(engine, settings.profileExpiryDays, now);
    if (expired > 0) note(`Dropped ${counted(expired, 'cookie')} past --profile-expiry-days.`);
    const options = { given: saved, refit: flags.refit, note, ...showSteps(progress) };
    const scored = past ? 0 : await rescore(state, settings, options);

    progress.stage('Linking travellers');
    engine.settle();
    const changes = changesTable(history, past || recordRun(state, read.runId, Date.now()));
    progress.stage('Writing results');
    const lines: string[] = [];
    // The results go first. After a kill between the two, the same command gives the same changes again.
    await saveState(flags.state, state, async () => {
      lines.push(...(await publish(engine, flags, { tables: [changes, historyTable(history)], runId: read.runId })));
    });
    return [
      ...lines,
      `Scored ${grouped(scored)} of the ${counted(engine.profiles.pool.length, 'cookie')} in ${flags.state}, and listed ${counted(changes.rows.length, 'change')}.`,
      ...(state.isNew ? [isNew] : []),
    ];
  });
}
