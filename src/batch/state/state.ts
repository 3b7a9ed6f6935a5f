import type { Engine } from '../../engine/engine.js';
import type { History } from '../../engine/history.js';
import type { Places } from '../../input/files/places.js';
import type { SecretRecord } from '../../profiles/secret.js';
import type { KeptSettings } from '../../settings/kept.js';

/** What the state was like when all its cookies were last scored. */
export interface Fit {
  cookies: number;
  labelled: number;
  /** How many cookies have come since. */
  added: number;
  /** The training settings, as JSON. */
  training: string;
}

export interface Run {
  /** A hash of its input files, by which a repetition is known. */
  id: string;
  /** Its results had the decisions up to this time. */
  at: number;
}

/** What `match --state` carries from one run to the next: an engine, and what has been read and written. */
export interface State {
  readonly engine: Engine;
  readonly history: History;
  /** Whether the folder had none. */
  readonly isNew: boolean;
  readonly settings: KeptSettings;
  /** Whether this command has changed them. */
  readonly hasNewSettings: boolean;
  readonly secretRecord: SecretRecord;
  /** The fingerprints of the files that have been read. */
  readonly files: Set<string>;
  /** By fingerprint, the records of those files that were refused. They are read again if their file is given again. */
  readonly refused: Map<string, Places>;
  /** Oldest first. */
  readonly runs: Run[];
  fit?: Fit;
  /** Whether it may hold logins that release 0.1 did not hash. */
  hasRawLogins: boolean;
}
