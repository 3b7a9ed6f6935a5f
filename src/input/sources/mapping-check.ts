import { distance } from 'fastest-levenshtein';
import { foldName } from '../../settings/field-names.js';
import type { Mapping } from '../../settings/input-maps.js';
import type { RecordView } from '../records/fields.js';
import { leavesOf } from '../records/leaves.js';
import { pathsIn } from '../records/paths.js';

/** For each path of a mapping: null once it has given a value, and until then the nearest key seen. */
export type PathFindings = Map<string, string | null>;

const RECORDS_SEARCHED = 200;
const KEYS_SEARCHED = 2000;

function nearer(path: string, one: string, other: string): string {
  const apart = (key: string): number => (key === '' ? Infinity : distance(foldName(path), foldName(key)));
  return apart(other) < apart(one) ? other : one;
}

export function mergeFindings(all: PathFindings, more: PathFindings): void {
  for (const [path, nearest] of more) {
    const known = all.get(path);
    all.set(path, known === null || nearest === null ? null : nearer(path, known ?? '', nearest));
  }
}

export function mappingWarnings(findings: PathFindings): string[] {
  return [...findings].flatMap(([path, nearest]) => {
    if (nearest === null) return [];
    // A key comes from the data, and must not be able to drive a terminal.
    const key = nearest.replace(/\p{Cc}/gu, '?');
    const hint = foldName(key) === foldName(path) ? 'it is always empty' : key && `the nearest key is ${key}`;
    return `the mapping's path ${path} matched no record${hint && `; ${hint}`}`;
  });
}

/** Watches for paths that never give a value, since a mistyped one loses its field in silence. */
export class MappingCheck {
  readonly findings: PathFindings = new Map();
  private missing: string[];
  private records = 0;

  constructor(mapping: Mapping) {
    this.missing = [...new Set(Object.values(mapping).flatMap(pathsIn))];
  }

  add(view: RecordView): void {
    if (this.missing.length === 0) return;
    const found = this.missing.filter((path) => view.mapped(path) !== undefined);
    for (const path of found) this.findings.set(path, null);
    this.missing = this.missing.filter((path) => !found.includes(path));
    if (this.missing.length === 0 || this.records++ >= RECORDS_SEARCHED) return;
    let keys = 0;
    for (const { path: key } of leavesOf(view.record)) {
      if (keys++ >= KEYS_SEARCHED) break;
      for (const path of this.missing)
        this.findings.set(path, nearer(path, this.findings.get(path) ?? '', key));
    }
  }
}
