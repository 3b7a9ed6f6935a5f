// The settings that a store keeps, so that one which is left out of a later command changes no link and loses no data.
import type { IngestSettings } from './groups/ingest.js';
import type { InputSettings } from './groups/input.js';
import { type LinkingSettings, linkingSettings } from './groups/linking.js';
import { type TrainingSettings, trainingSettings } from './groups/training.js';
import { flagName } from './load.js';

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

/** The settings to keep from here on. A threshold and a precision each take the place of the other. */
export function keepSettings(kept: KeptSettings, given: KeptSettings): KeptSettings {
  const names = [
    ...Object.keys({ ...linkingSettings, ...trainingSettings }),
    ...POLICIES,
    'profileExpiryDays',
  ];
  const hasAim = (given.threshold ?? given.precision) !== undefined;
  const earlier = hasAim ? { ...kept, threshold: undefined, precision: undefined } : kept;
  const entries = (names as (keyof KeptSettings)[]).map((name) => [name, given[name] ?? earlier[name]]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as KeptSettings;
}

/** The kept settings that were not given this time, as flags. */
export function describeKept(kept: KeptSettings, given: KeptSettings): string {
  const inherited = Object.entries(kept).filter(([name]) => given[name as keyof KeptSettings] === undefined);
  return inherited.map(([name, value]) => `${flagName(name)} ${String(value)}`).join(' ');
}
