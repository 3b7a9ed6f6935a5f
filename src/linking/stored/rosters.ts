import type { Tables, Writes } from './tables.js';

const MOST_IN_ROW = 64;

/** A list of any length, of which a row holds only the first few, so that one more always costs the same. */
export interface Roster {
  count: number;
  readonly first: string[];
}

/** Keeps the members of rosters that do not fit in their rows. */
export class Rosters {
  private readonly loaded = new Map<string, string[]>();
  /** By key and member: whether it has been added, or removed. */
  private readonly edits = new Map<string, Map<string, boolean>>();

  constructor(
    private readonly tables: Tables,
    private readonly name: string,
  ) {}

  add(key: string, roster: Roster, member: string): void {
    roster.count++;
    if (roster.first.length < MOST_IN_ROW) roster.first.push(member);
    else this.edit(key, member, true);
  }

  /** It must be a member. */
  remove(key: string, roster: Roster, member: string): void {
    roster.count--;
    const at = roster.first.indexOf(member);
    if (at >= 0) roster.first.splice(at, 1);
    else this.edit(key, member, false);
  }

  /** Makes `all` work for these. */
  async load(keys: readonly string[], rosterOf: (key: string) => Roster): Promise<void> {
    const long = keys.filter(
      (key) => rosterOf(key).count > rosterOf(key).first.length && !this.loaded.has(key),
    );
    if (long.length === 0) return;
    const most = long.reduce(
      (greatest, key) => Math.max(greatest, rosterOf(key).count + (this.edits.get(key)?.size ?? 0)),
      0,
    );
    for (const [at, { members }] of (await this.tables.members(this.name, long, most)).entries())
      this.loaded.set(long[at], members);
  }

  all(key: string, { count, first }: Roster): string[] {
    if (count === first.length) return [...first];
    const rest = new Set(this.loaded.get(key));
    this.edits.get(key)?.forEach((isAdded, member) => (isAdded ? rest.add(member) : rest.delete(member)));
    return [...first, ...rest];
  }

  flush(writes: Writes): void {
    for (const [key, edits] of this.edits)
      for (const [member, isAdded] of edits) writes[isAdded ? 'add' : 'remove'](this.name, key, member);
  }

  private edit(key: string, member: string, isAdded: boolean): void {
    this.edits.set(key, (this.edits.get(key) ?? new Map<string, boolean>()).set(member, isAdded));
  }
}
