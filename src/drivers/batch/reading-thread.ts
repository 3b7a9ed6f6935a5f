import { parentPort, workerData } from 'node:worker_threads';
import type { Parcel } from '../../profiles/packed.js';
import type { InputSettings } from '../../settings/groups/input.js';
import { ChunkReader } from '../../input/files/chunk-reader.js';
import { type Findings, Gatherer } from './gatherer.js';
import type { LineChunk } from '../../input/files/lines.js';

/** The answer to a chunk or, with findings, to `undefined`, which ends the file. */
export interface ReadingReply {
  events: number;
  parcels: Parcel[];
  findings?: Findings;
}

const reader = new ChunkReader(workerData as Partial<InputSettings>);
const gatherer = new Gatherer();

parentPort?.on('message', (chunk: LineChunk | undefined) => {
  const before = gatherer.findings.tally.events;
  const parcels = [
    gatherer.add(chunk ? reader.read(chunk) : reader.flush()) ?? [],
    chunk ? [] : gatherer.flush(),
  ].flat();
  const events = gatherer.findings.tally.events - before;
  parentPort?.postMessage({
    events,
    parcels,
    findings: chunk ? undefined : gatherer.findings,
  } satisfies ReadingReply);
});
