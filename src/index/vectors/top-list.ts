export interface Neighbour {
  id: number;
  similarity: number;
}

/** Keeps the best few of the ids offered to it, in a heap with the worst on top. */
export class TopList {
  /** What an offer must beat to be kept. */
  floor: number = -Infinity;
  private size: number = 0;
  private readonly ids: Int32Array;
  private readonly scores: Float64Array;

  constructor(capacity: number) {
    this.ids = new Int32Array(capacity);
    this.scores = new Float64Array(capacity);
    if (capacity === 0) this.floor = Infinity;
  }

  offer(id: number, score: number): void {
    if (!(score > this.floor)) return;
    const { ids, scores } = this;
    let at = 0;
    if (this.size < ids.length) {
      for (at = this.size++; at > 0 && scores[(at - 1) >> 1] > score; at = (at - 1) >> 1) {
        ids[at] = ids[(at - 1) >> 1];
        scores[at] = scores[(at - 1) >> 1];
      }
    } else {
      for (let child = 1; child < ids.length; at = child, child = 2 * at + 1) {
        if (child + 1 < ids.length && scores[child + 1] < scores[child]) child++;
        if (scores[child] >= score) break;
        ids[at] = ids[child];
        scores[at] = scores[child];
      }
    }
    ids[at] = id;
    scores[at] = score;
    if (this.size === ids.length) this.floor = scores[0];
  }

  /** The ids kept, in no order. */
  members(): Int32Array {
    return this.ids.subarray(0, this.size);
  }

  /** Best first, and the lower id first among equals. */
  ranked(): Neighbour[] {
    const found: Neighbour[] = [];
    for (let at = 0; at < this.size; at++) found.push({ id: this.ids[at], similarity: this.scores[at] });
    return found.sort((a, b) => b.similarity - a.similarity || a.id - b.id);
  }
}
