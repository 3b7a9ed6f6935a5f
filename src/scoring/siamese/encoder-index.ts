import { eitherPerson, within } from '../../support/ml/committee.js';
import { type Entry, NO_SLOT } from '../../index/entry.js';
import type { Query } from '../../index/query.js';
import type { Cursor } from '../../index/records.js';
import type { View } from '../../index/signals/view.js';
import { dotOfBytes } from '../../index/vectors/cell.js';
import type { Neighbour } from '../../index/vectors/top-list.js';
import { type Probe, type SharedVectors, VectorIndex } from '../../index/vectors/vector-index.js';
import { Encoder, type EncoderPart, fromBase64, UNIT } from './encoder.js';
import type { Siamese } from './siamese.js';

/** A shard's cookies as the Siamese encoder sees them, around the model's centres. */
export class EncoderIndex implements Siamese {
  readonly neighbours: number;
  readonly index: VectorIndex;
  private readonly encoder: Encoder;
  private readonly encoded: Int8Array;

  constructor(
    readonly part: EncoderPart,
    views: readonly View[],
    shared?: SharedVectors,
  ) {
    this.neighbours = part.neighbours;
    this.encoder = new Encoder(part, views);
    this.encoded = new Int8Array(this.encoder.width);
    this.index = new VectorIndex(this.encoder.width, fromBase64(part.centres), shared);
  }

  add(entry: Entry): void {
    const isFound = this.neighbours > 0 && entry.setAside === undefined;
    this.index.set(entry.slot, this.encoder.encode(entry, this.encoded), isFound);
  }

  remove(slot: number): void {
    this.index.delete(slot);
  }

  flush(): void {
    this.index.flush();
  }

  vectorOf(entry: Entry): Int8Array {
    return entry.slot === NO_SLOT ? this.encoder.encode(entry) : this.index.vectorAt(entry.slot);
  }

  probesOf(queries: readonly Query[]): Probe[] {
    const vectors = queries.map((query) => this.unlearnt(query));
    return this.index.probesOf(vectors, this.part.probes);
  }

  search(probes: readonly Probe[], count: number, share: number): Neighbour[][] {
    return this.index.search(probes, count, share);
  }

  /** By the member that never saw the pair's person or, for two anonymous cookies, by all. */
  cosine({ entry, vector }: Query, hit: Cursor): number {
    const { memberWidth } = this.part;
    const { width } = this.encoder;
    const stranger = this.strangerTo(eitherPerson(entry.person, hit.person));
    const start = Math.max(stranger, 0) * memberWidth;
    const length = stranger < 0 ? width : memberWidth;
    const sum = dotOfBytes(vector as Int8Array, start, this.index.vectors, hit.slot * width + start, length);
    return (sum * memberWidth) / (length * UNIT * UNIT);
  }

  preload(slots: readonly number[]): void {
    this.index.preload(slots);
  }

  stats(): { vectors: number; deadVectors: number } {
    return this.index.stats();
  }

  private strangerTo(person: number): number {
    const { heldOut } = this.part;
    for (let member = 0; member < heldOut.length; member++)
      if (within(person, heldOut[member])) return member;
    return -1;
  }

  /** The query's vector without the members that learnt from its login, which would find its partners by heart. */
  private unlearnt({ entry, vector }: Query): Int8Array {
    const stranger = this.strangerTo(entry.person);
    if (stranger < 0) return vector as Int8Array;
    const { memberWidth } = this.part;
    return (vector as Int8Array)
      .slice()
      .fill(0, 0, stranger * memberWidth)
      .fill(0, (stranger + 1) * memberWidth);
  }
}
