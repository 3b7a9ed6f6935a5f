// The settings that a store keeps, so that one which is left out of a later command changes no link and loses no data.
import { z } from 'zod';
import { type IngestSettings, ingestSettings } from './groups/ingest.js';
import { type InputSettings, inputSettings } from './groups/input.js';
import { type LinkingSettings, linkingSettings } from './groups/linking.js';
import { type TrainingSettings, trainingSettings } from './groups/training.js';
import { flagName, type Shape } from './load.js';

/** These say who may be profiled and who is who. The other input settings say how one file is laid out. */
const POLICIES = [
  'consentRule',
  'consentCategories',
  'personalParameters',
  'placeholderIds',
  'tidyIds',
] as const;

/** Only those that the user has given. */
export type KeptSettings = Partial<
  LinkingSettings &
    TrainingSettings &
    Pick<InputSettings, (typeof POLICIES)[number]> &
    Pick<IngestSettings, 'profileExpiryDays'>
>;

/** By the role of the service that they govern. */
export const KEPT_BY_ROLE: Record<'matcher' | 'trainer' | 'ingest', Shape> = {
  matcher: linkingSettings,
  trainer: trainingSettings,
  ingest: {
    ...Object.fromEntries(POLICIES.map((name) => [name, inputSettings[name]])),
    profileExpiryDays: ingestSettings.profileExpiryDays,
  },
};

export const keptShape: Shape = { ...KEPT_BY_ROLE.matcher, ...KEPT_BY_ROLE.trainer, ...KEPT_BY_ROLE.ingest };

/** It checks the settings that are there, and fills in no default. */
export const keptSchema: z.ZodType<KeptSettings> = z
  .record(z.string(), z.unknown())
  .refine((values) => z.object(keptShape).safeParse(values).success);

/** The name under which a setting is kept. */
export function slotOf(name: string): string {
  return name === 'precision' ? 'threshold' : name;
}

/** Those of the settings that are kept, by `slotOf`. */
export function splitSettings(settings: KeptSettings): Map<string, KeptSettings> {
  const entries = Object.entries(keepSettings({}, settings));
  return new Map(entries.map(([name, value]) => [slotOf(name), { [name]: value }]));
}

export function asFlags(settings: KeptSettings): string {
  return Object.entries(settings)
    .map(([name, value]) => `${flagName(name)} ${String(value)}`)
    .join(' ');
}

/** The settings to keep from here on. A threshold and a precision each take the place of the other. */
export function keepSettings(kept: KeptSettings, given: KeptSettings): KeptSettings {
  const names = Object.keys(keptShape);
  const hasAim = (given.threshold ?? given.precision) !== undefined;
  const earlier = hasAim ? { ...kept, threshold: undefined, precision: undefined } : kept;
  const entries = (names as (keyof KeptSettings)[]).map((name) => [name, given[name] ?? earlier[name]]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as KeptSettings;
}

/** The kept settings that were not given this time, as flags. */
export function describeKept(kept: KeptSettings, given: KeptSettings): string {
  const inherited = Object.entries(kept).filter(([name]) => given[name as keyof KeptSettings] === undefined);
  return asFlags(Object.fromEntries(inherited));
}
