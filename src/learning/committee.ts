import { z } from 'zod';
import { CompiledForest, forestSchema } from './forest.js';

/** Forests for one task. Each was fitted without the people whose place in [0, 1) lies in `heldOut`. */
export const committeeSchema = z
  .array(z.object({ heldOut: z.tuple([z.number(), z.number()]), forest: forestSchema }))
  .min(1);

export type Members = z.infer<typeof committeeSchema>;
export type Range = Members[number]['heldOut'];

export function within(place: number, [from, to]: Range): boolean {
  return place >= from && place < to;
}

export class Committee {
  private readonly forests: CompiledForest[];

  constructor(private readonly members: Members) {
    this.forests = members.map(({ forest }) => new CompiledForest(forest));
  }

  /** The mean of all members or, for a labelled `person`, the word of a member that never saw them. */
  logOdds(row: Float32Array, person: number = NaN): number {
    const stranger = this.strangerTo(person);
    if (stranger !== undefined) return stranger.logOdds(row);
    let sum = 0;
    for (const forest of this.forests) sum += forest.logOdds(row);
    return sum / this.forests.length;
  }

  contributions(row: Float32Array, person: number = NaN): { baseline: number; byFeature: Float64Array } {
    const stranger = this.strangerTo(person);
    const parts = (stranger ? [stranger] : this.forests).map((forest) => forest.contributions(row));
    const mean = (pick: (part: (typeof parts)[number]) => number): number =>
      parts.reduce((sum, part) => sum + pick(part), 0) / parts.length;
    return {
      baseline: mean(({ baseline }) => baseline),
      byFeature: parts[0].byFeature.map((_, feature) => mean(({ byFeature }) => byFeature[feature])),
    };
  }

  private strangerTo(person: number): CompiledForest | undefined {
    for (let at = 0; at < this.members.length; at++) {
      if (within(person, this.members[at].heldOut)) return this.forests[at];
    }
    return undefined;
  }
}
