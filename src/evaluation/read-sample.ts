import { TripstitchError } from '../support/errors.js';
import { readEvents } from '../input/files/events.js';
import { type Inputs, isPipe } from '../input/files/inputs.js';
import { readLabels } from '../input/files/labels.js';
import type { InputSettings } from '../settings/groups/input.js';
import { Tally } from '../input/sources/tally.js';
import { type Label, type Sample, Sampler } from './sample.js';

export interface SampleSettings extends Partial<InputSettings> {
  /** A file of labels. Without one, the logins in the events are the labels. */
  labels?: string;
  evaluateCookies: number;
  seed: number;
}

const WIDE_COOKIES = 30_000;

/** A pass of its own, since a cookie may show its login only in its last event. */
async function loginsIn(
  inputs: Inputs,
  settings: SampleSettings,
): Promise<{ labels: Label[]; warnings: string[] }> {
  if ([inputs].flat().some(isPipe)) {
    throw new TripstitchError(
      'TRIPSTITCH_SETTINGS',
      'a pipe can be read only once, so its logins cannot be the labels: pass --labels, or a file',
    );
  }
  const labels = new Map<string, Required<Label>>();
  for await (const outcomes of readEvents(inputs, settings)) {
    for (const outcome of outcomes) {
      if (outcome.kind !== 'event' && outcome.kind !== 'identify') continue;
      const { cookieId, userKey, timestamp = -Infinity } = outcome.kind === 'event' ? outcome.event : outcome;
      if (userKey === undefined) continue;
      const key = JSON.stringify([cookieId, userKey]);
      labels.set(key, { cookieId, userKey, since: Math.min(timestamp, labels.get(key)?.since ?? Infinity) });
    }
  }
  return { labels: [...labels.values()], warnings: [] };
}

/** Reads the events of a sample of labelled people. Warnings say what in the files was left out. */
export async function readSample(
  inputs: Inputs,
  settings: SampleSettings,
  onRead?: (events: number) => void,
): Promise<Sample & { warnings: string[] }> {
  const { labels, warnings } = await (settings.labels === undefined
    ? loginsIn(inputs, settings)
    : readLabels(settings.labels, settings));
  const sampler = new Sampler(labels, settings.evaluateCookies, settings.seed);
  const wide =
    settings.evaluateCookies < WIDE_COOKIES ? new Sampler(labels, WIDE_COOKIES, settings.seed) : undefined;
  const tally = new Tally();
  for await (const outcomes of readEvents(inputs, settings)) {
    for (const outcome of outcomes) {
      tally.add(outcome);
      if (outcome.kind !== 'event') continue;
      sampler.add(outcome.event);
      wide?.add(outcome.event);
    }
    onRead?.(tally.events);
  }
  const sample = sampler.finish();
  if (sample.facts.labelledCookies > 1.5 * sample.cookies.length) sample.wide = wide?.finish().cookies;
  // The cap on events may hold both samples to the same size.
  if (sample.wide?.length === sample.cookies.length) delete sample.wide;
  if (sample.facts.labelledCookies > 0) return { ...sample, warnings: [...warnings, ...tally.warnings()] };
  throw new TripstitchError(
    'TRIPSTITCH_TOO_FEW_LABELS',
    settings.labels === undefined
      ? 'no cookie has a login, so there is nothing to check against: pass --labels with cookieId,userKey rows'
      : `no cookie of ${settings.labels} is in the events: check that both files use the same cookie ids`,
  );
}
