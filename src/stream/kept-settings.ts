// A deployment keeps its settings on the control topic. Each has a record of its own, so that roles which start at
// once lose nothing. A threshold and a precision share one, as each takes the place of the other.
import { isDeepStrictEqual } from 'node:util';
import { type AuditEntry, settingEntry } from '../engine/audit.js';
import type { KafkaSettings } from '../settings/groups/kafka.js';
import {
  asFlags,
  describeKept,
  keepSettings,
  type KeptSettings,
  keptShape,
  slotOf,
  splitSettings,
} from '../settings/kept.js';
import { type Kafka, type OutgoingRecord, readToEnd } from './kafka/kafka.js';
import { controlRecord } from './kafka/records/control.js';
import { decodeSetting, type SettingRecord, settingRecord } from './kafka/records/setting.js';
import { topicsOf } from './kafka/topics.js';

type Deployment = Pick<KafkaSettings, 'prefix'>;

async function readRecords(kafka: Kafka, deployment: Deployment): Promise<Map<string, SettingRecord>> {
  const { control } = topicsOf(deployment);
  const found = new Map<string, SettingRecord>();
  if ((await kafka.partitionCount(control)) === undefined) return found;
  for await (const { records } of readToEnd(kafka, [control]))
    for (const record of records.flatMap((one) => decodeSetting(one) ?? [])) found.set(record.name, record);
  return found;
}

function valuesOf(records: Map<string, SettingRecord>): KeptSettings {
  return Object.assign({}, ...Array.from(records.values(), ({ values }) => values)) as KeptSettings;
}

export async function readKept(kafka: Kafka, deployment: Deployment): Promise<KeptSettings> {
  return valuesOf(await readRecords(kafka, deployment));
}

/** For a deployment that has no settings yet. The control topic must exist. */
export function writeKept(kafka: Kafka, deployment: Deployment, kept: KeptSettings): Promise<void> {
  const { control } = topicsOf(deployment);
  return kafka.send(
    Array.from(splitSettings(kept), ([name, values]) => settingRecord(control, { name, values, flags: {} })),
  );
}

/** Sets one setting or, with no `values`, takes it back to its default. Returns the change's entry in the audit record. */
export async function changeKept(
  kafka: Kafka,
  deployment: Deployment,
  { name, values, by }: { name: keyof KeptSettings; values: KeptSettings; by: string },
): Promise<AuditEntry> {
  const { control } = topicsOf(deployment);
  const before = (await readRecords(kafka, deployment)).get(slotOf(name));
  const entry = settingEntry(by, before?.values ?? {}, values);
  await kafka.send([
    settingRecord(control, { name: slotOf(name), values, flags: before?.flags ?? {} }),
    controlRecord(control, { kind: 'audit', ...entry }),
  ]);
  return entry;
}

/**
 * A command's settings, with the kept ones where it was given none. Those of `given` that are among `owned` are kept
 * from now on, but only if they differ from what was given last: a restart must not undo a change that was made live.
 */
export async function withKept<Settings extends KafkaSettings>(
  kafka: Kafka,
  { all, given, owned = [] }: { all: Settings; given: KeptSettings; owned?: readonly string[] },
  note: (message: string) => void,
): Promise<Settings> {
  const { control } = topicsOf(all);
  const records = await readRecords(kafka, all);
  const inForce: KeptSettings = {};
  const outgoing: OutgoingRecord[] = [];
  for (const [name, flags] of splitSettings(given)) {
    const before = records.get(name);
    if (owned.includes(name) && before && isDeepStrictEqual(before.flags, flags)) {
      if (!isDeepStrictEqual(before.values, flags))
        note(
          `${asFlags(flags)} is ignored, as \`tripstitch settings\` has changed it since it was first given`,
        );
      continue;
    }
    Object.assign(inForce, flags);
    if (!owned.includes(name)) continue;
    outgoing.push(settingRecord(control, { name, values: flags, flags }));
    if (before && !isDeepStrictEqual(before.values, flags))
      outgoing.push(
        controlRecord(control, { kind: 'audit', ...settingEntry('(run)', before.values, flags) }),
      );
  }
  await kafka.send(outgoing);
  const kept = keepSettings(valuesOf(records), inForce);
  const inherited = describeKept(kept, given);
  if (inherited !== '') note(`Settings kept from earlier runs: ${inherited}`);
  // A setting that was given and has been unset since goes back to its default.
  const resolved = Object.entries(keptShape).map(([name, schema]) => [
    name,
    schema.parse(kept[name as keyof KeptSettings]),
  ]);
  return { ...all, ...(Object.fromEntries(resolved) as KeptSettings) };
}
