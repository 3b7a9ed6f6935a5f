import { foldName } from '../../settings/field-names.js';
import { append } from '../../support/append.js';
import { piecesOf, stepsOf } from './paths.js';

/** Where a path leads in the records of one shape. */
export interface Route {
  isTemplate: boolean;
  /** The keys that the whole path may mean, and those that its first step may. */
  whole: readonly string[];
  first: readonly string[];
  steps: readonly string[];
}

export type PathTable<Name extends string> = Partial<Record<Name, readonly string[]>>;

/** Shapes are found by walking their keys. Mostly each leads where it did the last time. */
interface Branch {
  key: string;
  shape: Shape | undefined;
  last: Branch | undefined;
  next: Map<string, Branch> | undefined;
}

/** When about so many keys and routes are remembered, all are forgotten. */
const MOST_REMEMBERED = 200_000;
const NO_KEYS: readonly string[] = [];

const branchOf = (key: string): Branch => ({ key, shape: undefined, last: undefined, next: undefined });
let root = branchOf('');
let remembered = 0;

/** A record's keys, in order. A source has few such lists, so what follows from the keys alone is worked out once. */
export class Shape {
  /** The keys by their folded names. */
  readonly folded = new Map<string, string[]>();
  readonly dotted: readonly string[];
  private readonly exact: ReadonlySet<string>;
  private readonly routes = new Map<string, Route>();
  private readonly tables = new Map<object, [string, string[]][]>();

  private constructor(keys: readonly string[]) {
    this.exact = new Set(keys);
    this.dotted = keys.filter((key) => key.includes('.'));
    for (const key of keys) {
      remembered += 1 + (key.length >> 5);
      if (foldName(key) !== '') append(this.folded, foldName(key), key);
    }
  }

  static of(record: object): Shape {
    if (remembered > MOST_REMEMBERED) [root, remembered] = [branchOf(''), 0];
    const keys = Object.keys(record);
    let branch = root;
    for (const key of keys) {
      if (branch.last?.key !== key) {
        const next = (branch.next ??= new Map<string, Branch>());
        if (!next.has(key)) next.set(key, branchOf(key));
        branch.last = next.get(key);
      }
      branch = branch.last as Branch;
    }
    return (branch.shape ??= new Shape(keys));
  }

  routeOf(path: string): Route {
    let route = this.routes.get(path);
    if (route === undefined) {
      const steps = stepsOf(path);
      route = {
        isTemplate: path.includes('{') && !this.exact.has(path) && piecesOf(path).length > 1,
        whole: this.keysFor(path),
        first: steps.length === 0 || steps[0] === path ? NO_KEYS : this.keysFor(steps[0]),
        steps,
      };
      this.routes.set(path, route);
      remembered++;
    }
    return route;
  }

  /** Of a table of paths by name, the part that can lead to a value. */
  within<Name extends string>(table: PathTable<Name>): [Name, string[]][] {
    let entries = this.tables.get(table);
    if (entries === undefined) {
      const leads = (path: string): boolean => {
        const { isTemplate, whole, first } = this.routeOf(path);
        return isTemplate || whole.length + first.length > 0;
      };
      entries = Object.entries(table as Record<string, readonly string[]>)
        .map(([name, paths]): [string, string[]] => [name, paths.filter(leads)])
        .filter(([, paths]) => paths.length > 0);
      this.tables.set(table, entries);
    }
    return entries as [Name, string[]][];
  }

  private keysFor(name: string): readonly string[] {
    return this.exact.has(name) ? [name] : (this.folded.get(foldName(name)) ?? NO_KEYS);
  }
}
