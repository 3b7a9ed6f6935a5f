import { absorb, type Absorbed, rebuild } from '../batch/state/absorb.js';
import { changesTable, earlierPeriod, pendingPeriod, recordRun } from '../batch/state/changes.js';
import { expire } from '../batch/state/expire.js';
import { historyTable } from '../batch/state/history-table.js';
import { rescore } from '../batch/state/rescore.js';
import type { State } from '../batch/state/state.js';
import { type GivenSettings, saveState, withState } from '../batch/state/store.js';
import { runIdIn } from '../batch/write-results.js';
import type { Inputs } from '../input/files/inputs.js';
import type { IngestSettings } from '../settings/groups/ingest.js';
import { describeKept } from '../settings/kept.js';
import { counted, grouped } from '../support/wording.js';
import { keepHeapSmall, showStages } from './batch-steps.js';
import { type MatchFlags, type MatchSettings, prepareMatch, publish } from './match-files.js';
import type { Progress } from './progress.js';

export interface DailyFlags extends MatchFlags {
  state: string;
  refit?: boolean;
  rebuild?: boolean;
}

async function readInto(
  state: State,
  events: Inputs,
  flags: DailyFlags,
  { threads }: MatchSettings,
  progress: Progress,
): Promise<Absorbed> {
  progress.stage('Reading events');
  const read = await (flags.rebuild ? rebuild : absorb)(state, { events, labels: flags.labels }, Date.now(), {
    threads,
    onProgress: progress.count,
  });
  for (const warning of read.warnings) progress.note(`warning: ${warning}`);
  progress.note(
    `Read ${counted(read.events, 'event')}, and ${counted(state.engine.waiting.size, 'cookie')} changed.`,
  );
  return read;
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
  const hasEvents = [events].flat().length > 0;
  return withState(flags.state, hasEvents && !flags.rebuild ? 'create' : 'write', given, async (state) => {
    const { engine, history } = state;
    const settings = { ...all, ...state.settings };
    const isNew = `There was no state in ${flags.state}, so this run STARTS A NEW ONE, with none of your earlier traveller ids, rulings or erasures. If you meant an existing state, check --state.`;
    if (state.isNew) note(`warning: ${isNew}`);
    const kept = describeKept(state.settings, given);
    if (kept !== '') note(`Settings kept from earlier runs: ${kept}`);

    const read =
      hasEvents || flags.labels !== undefined
        ? await readInto(state, events, flags, settings, progress)
        : undefined;
    keepHeapSmall(engine.profiles.size);
    const runId = hasEvents ? read?.runId : undefined;
    const isRepeat = engine.waiting.size === 0 && read?.events === 0 && !state.hasNewSettings && !flags.refit;
    const isSameModel = (): boolean => saved === undefined || saved.version === engine.model.version;
    const past = runId !== undefined && isRepeat && isSameModel() ? earlierPeriod(state, runId) : undefined;
    if (past && (await runIdIn(flags.out)) === runId)
      return [
        `${flags.out} has the results of these files, and later runs have followed. Nothing was changed.`,
      ];
    if (past)
      note('warning: later runs have followed these files, so only the changes are as they were then');

    const expired = hasEvents && !past ? expire(engine, settings.profileExpiryDays, Date.now()) : 0;
    if (expired > 0) note(`Dropped ${counted(expired, 'cookie')} past --profile-expiry-days.`);
    const options = {
      given: saved,
      refit: flags.refit ?? flags.rebuild,
      note,
      onProgress: showStages(progress),
    };
    const scored = await rescore(state, settings, options);

    progress.stage('Linking travellers');
    engine.settle();
    const period = past ?? (runId === undefined ? pendingPeriod(state) : recordRun(state, runId, Date.now()));
    const changes = changesTable(history, period);
    progress.stage('Writing results');
    const lines: string[] = [];
    // The results go first. After a kill between the two, the same command gives the same changes again.
    await saveState(flags.state, state, async () => {
      lines.push(
        ...(await publish(engine, flags, settings, { tables: [changes, historyTable(history)], runId })),
      );
    });
    return [
      ...lines,
      `Scored ${grouped(scored)} of the ${counted(engine.profiles.pool.length, 'cookie')} in ${flags.state}, and listed ${counted(changes.rows.length, 'change')}.`,
      ...(state.isNew ? [isNew] : []),
    ];
  });
}
