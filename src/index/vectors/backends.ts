import { createRequire } from 'node:module';
import type * as TensorFlow from '@tensorflow/tfjs';
import { z } from 'zod';
import { messageOf, TripstitchError } from '../../support/errors.js';

export type Tf = typeof TensorFlow;

/** The part of faiss-node's flat index that we use. */
export interface FaissFlat {
  add(values: number[]): void;
  removeIds(rows: number[]): number;
  search(values: number[], count: number): { distances: number[]; labels: number[] };
}

// Only the plain constructor is safe in several threads: `fromFactory` and `fromBuffer` go through a
// process-wide pointer into whichever thread loaded the addon last.
export interface Faiss {
  IndexFlatIP: new (width: number) => FaissFlat;
}

export interface BackendStatus {
  name: 'tfjs-node' | 'faiss-node';
  native: boolean;
  /** One line. Without the addon: why, what runs instead and how to mend it. */
  detail: string;
}

type Loaded<Module> = { module: Module } | { problem: string };

const FALLBACKS = {
  'tfjs-node': 'the Siamese network trains on WebAssembly',
  'faiss-node': 'vectors are compared in plain JavaScript',
};
const SWITCHED_OFF = 'TRIPSTITCH_NATIVE is false';
const addons = new Map<string, Loaded<unknown>>();
const announced = new Set<string>();
let notify = (line: string): unknown => process.stderr.write(`${line}\n`);

/** For a worker, whose notices would otherwise repeat those of the other threads on stderr. */
export function sendNoticesTo(listener: (line: string) => unknown): void {
  notify = listener;
}

/**
 * Silences TensorFlow's log, and keeps FAISS to one thread, since its calls here are too short to share.
 * The libraries read the real environment, which a worker cannot change: call this before starting workers.
 */
export function configureNativeLibraries(): void {
  process.env.TF_CPP_MIN_LOG_LEVEL ??= '3';
  process.env.OMP_NUM_THREADS ??= '1';
  process.env.OPENBLAS_NUM_THREADS ??= '1';
}

function nativeAllowed(): boolean {
  const setting = z.stringbool().safeParse(process.env.TRIPSTITCH_NATIVE || 'true');
  if (setting.success) return setting.data;
  throw new TripstitchError('TRIPSTITCH_SETTINGS', 'TRIPSTITCH_NATIVE: expected true or false');
}

function requireModule<Module>(id: string): Module {
  return createRequire(import.meta.url)(id) as Module;
}

function loadAddon<Module>(id: string): Loaded<Module> {
  if (!nativeAllowed()) return { problem: SWITCHED_OFF };
  if (!addons.has(id)) {
    configureNativeLibraries();
    try {
      addons.set(id, { module: requireModule(id) });
    } catch (error) {
      addons.set(id, { problem: messageOf(error).split(/\n|\. /)[0] });
    }
  }
  return addons.get(id) as Loaded<Module>;
}

function loadTfjsNode(): Loaded<Tf> {
  // tfjs-node still calls these two, which Node 23 removed.
  const util = requireModule<Record<string, unknown>>('node:util');
  util.isNullOrUndefined = (value: unknown) => value === null || value === undefined;
  util.isArray = Array.isArray;
  return loadAddon('@tensorflow/tfjs-node');
}

/** As it is published, it never frees the queries of a search, so a matcher would grow until it died. */
function loadFaissNode(): Loaded<Faiss> {
  const loaded = loadAddon<Faiss & { freesQueries?: true }>('faiss-node');
  return 'module' in loaded && !loaded.module.freesQueries
    ? { problem: 'this build of it leaks memory' }
    : loaded;
}

function statusOf(name: BackendStatus['name'], loaded: Loaded<unknown>): BackendStatus {
  if ('module' in loaded) return { name, native: true, detail: 'loaded' };
  const remedy = loaded.problem === SWITCHED_OFF ? '' : '; `npm run setup` builds it';
  return { name, native: false, detail: `not loaded (${loaded.problem}), so ${FALLBACKS[name]}${remedy}` };
}

function announce({ name, native, detail }: BackendStatus): void {
  if (native || announced.has(name)) return;
  announced.add(name);
  notify(`notice: ${name} is ${detail}`);
}

/** Tries to load both addons, which takes about a second, and prints nothing. */
export function backendStatus(): BackendStatus[] {
  return [statusOf('tfjs-node', loadTfjsNode()), statusOf('faiss-node', loadFaissNode())];
}

export function loadFaiss(): Faiss | undefined {
  const loaded = loadFaissNode();
  announce(statusOf('faiss-node', loaded));
  return 'module' in loaded ? loaded.module : undefined;
}

/** TensorFlow.js, set to the native back end or else to WebAssembly. */
export async function loadTensorFlow(): Promise<Tf> {
  const loaded = loadTfjsNode();
  announce(statusOf('tfjs-node', loaded));
  const tf = requireModule<Tf>('@tensorflow/tfjs');
  const backend = 'module' in loaded ? 'tensorflow' : 'wasm';
  if (backend === 'wasm') requireModule('@tensorflow/tfjs-backend-wasm');
  if (await tf.setBackend(backend)) return tf;
  throw new TripstitchError(
    'TRIPSTITCH_BACKEND',
    `TensorFlow.js cannot start its ${backend} back end: run npm run setup, or pass --siamese-budget-ms 0`,
  );
}
