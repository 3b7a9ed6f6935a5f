const EDGES = [0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9];
const WINDOW = 2000;

/** Compares recent scores with the first ones under a model, by the population stability index. */
export class ScoreDrift {
  private readonly reference = new Float64Array(EDGES.length + 1);
  /** Decays, so that it stands for about the last window of scores. */
  private readonly recent = new Float64Array(EDGES.length + 1);
  private seen = 0;

  observe(score: number): void {
    const bin = EDGES.findLastIndex((edge) => score >= edge) + 1;
    if (this.seen++ < WINDOW) this.reference[bin]++;
    else for (let at = 0; at < this.recent.length; at++) this.recent[at] *= 1 - 1 / WINDOW;
    this.recent[bin]++;
  }

  /** 0 is no change. Above 0.25 is commonly taken as a large one. */
  index(): number {
    let index = 0;
    for (let bin = 0; bin < this.recent.length; bin++) {
      // One added to each count keeps an empty bin from making the index infinite.
      const [before, now] = [this.reference[bin] + 1, this.recent[bin] + 1];
      index += ((now - before) / WINDOW) * Math.log(now / before);
    }
    return index;
  }
}
