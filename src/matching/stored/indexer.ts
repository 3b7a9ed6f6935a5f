import type { Profile } from '../../profiles/profile.js';
import { Signatures } from '../blocking/signatures.js';
import type { PairPart } from '../part.js';
import { type Entry, EntryPacker, SCALARS } from '../pool/entry.js';
import { Pool } from '../pool/pool.js';
import { NO_CELL } from '../siamese/encoded-pool.js';
import { type View, viewsNamed } from '../signals/views.js';
import { bytesOf, decodeEntry, encodeEntry, type StoredEntry } from './entry-codec.js';
import { ID_BYTES, idOf, type ListChange, type ListKind } from './index.js';
import { SIGNATURE_AT } from './partial-pool.js';
import { PartialVectors } from './partial-vectors.js';

const NO_VECTOR = new Int8Array(0);
const NO_ITEMS: Uint8Array[] = [];

export interface Update {
  cookieId: string;
  /** The entry that the index has now. */
  stored: Buffer | undefined;
  /** Undefined if the cookie is to have no entry. */
  profile: Profile | undefined;
  version: number;
}

export type ListChanges = Record<ListKind, Map<number, ListChange>>;

function changeOf(changes: Map<number, ListChange>, key: number, width: number): ListChange {
  let change = changes.get(key);
  if (change === undefined)
    changes.set(key, (change = { width, change: 0, gone: NO_ITEMS, added: NO_ITEMS }));
  // Where the keys of a listed and of a common view collide, the list would be short of holders.
  if (width === 0) change.width = 0;
  return change;
}

/** Most lists gain one item in a commit, and a push to an empty array would make room for seventeen. */
function withItem(items: Uint8Array[], item: Uint8Array): Uint8Array[] {
  if (items === NO_ITEMS) return [item];
  items.push(item);
  return items;
}

/** Works out how a stored index must change for new profiles. */
export class Indexer {
  private readonly views: View[];
  private readonly packer: EntryPacker;
  private readonly signatures: Signatures;
  private readonly vectors: PartialVectors | undefined;

  constructor(part: PairPart) {
    this.views = viewsNamed(part.views);
    this.packer = new EntryPacker(this.views);
    this.signatures = new Signatures(this.views);
    this.vectors = part.encoder && new PartialVectors(new Pool(this.views), part.encoder);
  }

  /** Adds to `lists`, and returns each cookie's new entry. A cookie may come once for one `lists`. */
  update(updates: readonly Update[], lists: ListChanges): (Buffer | undefined)[] {
    const entries = updates.map(({ profile, version }): StoredEntry | undefined => {
      const entry = profile && this.packer.pack(profile);
      return entry && { entry, version, vector: this.vectors?.encode(entry) ?? NO_VECTOR, cell: NO_CELL };
    });
    const linkable = entries.flatMap((next) => (next && next.entry.setAside === undefined ? next : []));
    this.vectors
      ?.homesOf(linkable.map(({ vector }) => vector))
      .forEach((cell, at) => (linkable[at].cell = cell));
    return updates.map(({ cookieId, stored }, at) => {
      const [id, before, after] = [idOf(cookieId), stored && decodeEntry(stored), entries[at]];
      this.moveKeys(lists.keys, id, before?.entry, after?.entry);
      for (const [held, step] of [[before, -1] as const, [after, 1] as const]) {
        if (held === undefined || held.cell === NO_CELL) continue;
        const cell = changeOf(lists.cells, held.cell, ID_BYTES + held.vector.length);
        cell.change += step;
        if (step < 0) cell.gone = withItem(cell.gone, id);
        else cell.added = withItem(cell.added, Buffer.concat([id, bytesOf(held.vector)]));
      }
      return after && encodeEntry(after);
    });
  }

  /** A new event changes few of a cookie's keys. The others stay, unless what their lists say of it has changed. */
  private moveKeys(changes: Map<number, ListChange>, id: Buffer, before?: Entry, after?: Entry): void {
    const [old, item] = [before, after].map((entry) => entry && this.itemOf(id, entry));
    const isSame = old !== undefined && item?.equals(old);
    const width = SIGNATURE_AT + 4 * this.signatures.words;
    // A cookie holds a key twice where two views' hashes collide.
    const leaving = new Map<number, boolean[]>();
    this.eachKey(before, (key, listed) => leaving.get(key)?.push(listed) ?? leaving.set(key, [listed]));
    this.eachKey(after, (key, listed) => {
      const held = before && leaving.get(key);
      if (held?.at(-1) === listed && (isSame || !listed)) return void held.pop();
      const change = changeOf(changes, key, listed ? width : 0);
      change.change++;
      if (listed) change.added = withItem(change.added, item as Buffer);
    });
    leaving.forEach((held, key) => {
      for (const listed of held) {
        const change = changeOf(changes, key, listed ? width : 0);
        change.change--;
        if (listed) change.gone = withItem(change.gone, id);
      }
    });
  }

  /** A key that is not `listed` is only counted. */
  private eachKey(entry: Entry | undefined, visit: (key: number, listed: boolean) => unknown): void {
    if (entry === undefined || entry.setAside !== undefined) return;
    const { views } = this;
    const { data } = entry;
    for (let view = 0, at = 2 * views.length; view < views.length; view++)
      for (; at < data[view]; at++) visit(data[at], !views[view].common);
  }

  private itemOf(id: Buffer, { data }: Entry): Buffer {
    const { signatures } = this;
    signatures.sign({ data, slot: 0 });
    const item = Buffer.allocUnsafe(SIGNATURE_AT + 4 * signatures.words);
    item.set(id);
    item.writeInt32BE(data[data.length - SCALARS.firstMinute], ID_BYTES);
    for (let word = 0; word < signatures.words; word++)
      item.writeInt32BE(signatures.bytes[word], SIGNATURE_AT + 4 * word);
    return item;
  }
}
