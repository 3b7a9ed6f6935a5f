import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { entryNameOf } from '../../../matching/stored/index.js';
import { Indexer, type ListChanges } from '../../../matching/stored/indexer.js';
import { decodeProfile } from '../../../profiles/codec.js';
import type { Edits } from './edits.js';
import { type Copy, readModel, TABLE } from './pool-tables.js';
import type { Tables } from './tables.js';

/** Between slices, heartbeats and requests get their turn. */
const SLICE_COOKIES = 32;

/** Makes the edits that bring one index in line with some cookies' copies. */
export class IndexWriter {
  private constructor(
    private readonly tables: Tables,
    private readonly id: string,
    private readonly indexer: Indexer,
  ) {}

  static async open(tables: Tables, id: string): Promise<IndexWriter> {
    return new IndexWriter(tables, id, new Indexer((await readModel(tables, id)).pairs));
  }

  /** It works from the entries that the index has, so to repeat a committed call changes nothing. */
  async update(copies: ReadonlyMap<string, Copy | undefined>, edits: Edits): Promise<void> {
    const table = TABLE.ofIndex(this.id, 'entries');
    const names = [...copies.keys()].map(entryNameOf);
    const held = await this.tables.get(table, names);
    const outdated = [...copies]
      .map(([cookieId, copy], at) => ({ cookieId, copy: copy?.kind === 'seen' ? copy : undefined, at }))
      .filter(({ copy, at }) => copy?.version !== held[at]?.readInt32BE());
    const lists: ListChanges = { keys: new Map(), cells: new Map() };
    for (let start = 0; start < outdated.length; start += SLICE_COOKIES) {
      if (start > 0) await yieldToOthers();
      const slice = outdated.slice(start, start + SLICE_COOKIES);
      const updates = slice.map(({ cookieId, copy, at }) => ({
        cookieId,
        stored: held[at],
        profile: copy && decodeProfile(copy.profile),
        version: copy?.version ?? 0,
      }));
      this.indexer.update(updates, lists).forEach((entry, at) => {
        if (entry) edits.put(table, names[slice[at].at], entry);
        else edits.delete(table, names[slice[at].at]);
      });
    }
    for (const kind of ['keys', 'cells'] as const) {
      const name = TABLE.ofIndex(this.id, kind);
      lists[kind].forEach((change, key) => edits.relist(name, key, change));
    }
  }
}
