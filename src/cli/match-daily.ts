import { absorb } from '../batch/state/absorb.js';
import { reportChanges } from '../batch/state/changes.js';
import { expire } from '../batch/state/expire.js';
import { rescore } from '../batch/state/rescore.js';
import { saveState, withState } from '../batch/state/store.js';
import type { Inputs } from '../input/files/inputs.js';
import type { Model } from '../training/model.js';
import type { IngestSettings } from '../settings/groups/ingest.js';
import { linkingSettings } from '../settings/groups/linking.js';
import { loadSettings } from '../settings/load.js';
import { counted, grouped } from '../support/wording.js';
import { showSteps } from './batch-steps.js';
import { type MatchFlags, type MatchSettings, prepareMatch, publish } from './match-files.js';
import type { Progress } from './progress.js';

export interface DailyFlags extends MatchFlags {
  state: string;
  refit?: boolean;
}

/** The work of `match --state`. Returns the lines to print. */
export async function matchDaily(
  events: Inputs,
  flags: DailyFlags,
  settings: MatchSettings & Pick<IngestSettings, 'profileExpiryDays'>,
  progress: Progress,
): Promise<string[]> {
  const given = await prepareMatch(flags, settings, progress);
  progress.stage('Opening the state');
  return withState(flags.state, 'create', async (state) => {
    const now = Date.now();
    const note = (text: string): void => progress.note(text);
    progress.stage('Reading events');
    const { changed, ...read } = await absorb(
      state,
      { events, labels: flags.labels },
      settings,
      now,
      (count) => progress.detail(counted(count, 'event')),
    );
    for (const warning of read.warnings) note(`warning: ${warning}`);
    note(`Read ${counted(read.events, 'event')}, and ${counted(changed.size, 'cookie')} changed.`);
    const expired = expire(state, settings.profileExpiryDays, now, changed);
    if (expired.size > 0) note(`Dropped ${counted(expired.size, 'cookie')} past --profile-expiry-days.`);
    for (const cookieId of expired.keys()) changed.delete(cookieId);
    const scored = await rescore(state, changed, settings, {
      given,
      refit: flags.refit,
      note,
      ...showSteps(progress),
    });

    progress.stage('Linking travellers');
    state.linking = loadSettings(linkingSettings, { flags: settings });
    const results = { profiles: state.profiles(), linked: state.link(), model: state.model as Model };
    const changes = reportChanges(state, expired);
    progress.stage('Writing results');
    const lines: string[] = [];
    // The results go first. After a kill between the two, the same command gives the same changes again.
    await saveState(flags.state, state, async () => {
      lines.push(...(await publish(results, flags, settings, [changes])));
    });
    return [
      ...lines,
      `Scored ${grouped(scored)} of the ${counted(results.profiles.length, 'cookie')} in ${flags.state}, and listed ${counted(changes.rows.length, 'change')}.`,
    ];
  });
}
