import { z } from 'zod';
import { CompiledForest, forestSchema } from './forest.js';
import { CompiledLinear, linearSchema } from './linear.js';

/**
 * Models for one task. Each is a logistic regression, which needs few examples, plus trees for what that
 * misses, and was fitted without the people whose place in [0, 1) lies in `heldOut`.
 */
export const committeeSchema = z
  .array(
    z
      .object({ heldOut: z.tuple([z.number(), z.number()]), linear: linearSchema, forest: forestSchema })
      .refine(({ linear, forest }) => linear.weights.length === forest.width, 'its parts differ in width'),
  )
  .min(1);

export type Members = z.infer<typeof committeeSchema>;
export type Range = Members[number]['heldOut'];

export interface Contributions {
  baseline: number;
  byFeature: Float64Array;
}

interface Member {
  heldOut: Range;
  linear: CompiledLinear;
  forest: CompiledForest;
}

export function within(place: number, range: Range): boolean {
  return place >= range[0] && place < range[1];
}

/** The person by whom a pair is held out, if either of its cookies has one. */
export function eitherPerson(first: number, second: number): number {
  return first > second || Number.isNaN(second) ? first : second;
}

export class Committee {
  private readonly members: Member[];

  constructor(members: Members) {
    this.members = members.map(({ heldOut, linear, forest }) => ({
      heldOut,
      linear: new CompiledLinear(linear),
      forest: new CompiledForest(forest),
    }));
  }

  /** The mean of all members or, for a labelled `person`, the word of a member that never saw them. */
  logOdds(row: Float32Array, person: number = NaN): number {
    const stranger = this.strangerTo(person);
    if (stranger !== undefined) return stranger.linear.logOdds(row) + stranger.forest.logOdds(row);
    let sum = 0;
    for (const { linear, forest } of this.members) sum += linear.logOdds(row) + forest.logOdds(row);
    return sum / this.members.length;
  }

  contributions(row: Float32Array, person: number = NaN): Contributions {
    const stranger = this.strangerTo(person);
    const voters = stranger ? [stranger] : this.members;
    const parts = voters.flatMap(({ linear, forest }) => [
      linear.contributions(row),
      forest.contributions(row),
    ]);
    const byFeature = new Float64Array(parts[0].byFeature.length);
    let baseline = 0;
    for (const part of parts) {
      baseline += part.baseline / voters.length;
      for (let at = 0; at < byFeature.length; at++) byFeature[at] += part.byFeature[at] / voters.length;
    }
    return { baseline, byFeature };
  }

  private strangerTo(person: number): Member | undefined {
    for (const member of this.members) if (within(person, member.heldOut)) return member;
    return undefined;
  }
}
