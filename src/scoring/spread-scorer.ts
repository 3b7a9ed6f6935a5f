import { type Entry, NO_SLOT } from '../index/entry.js';
import type { Query } from '../index/query.js';
import type { Profile } from '../profiles/profile.js';
import { isSearched, type MultiViewScorer, shortlistsOf } from './multi-view-scorer.js';
import type { Explanation, Shortlist } from './scorer.js';
import { answerStep, ask, type Asking, type Step } from './steps.js';
import { decodeStep, encodeStep } from './wire.js';

/** Has another shard answer a step: see `answerEncoded`. */
export type FarShard = (step: Step, request: Uint8Array) => Promise<Uint8Array>;

/** An entry's data lies in its shard, which may change while answers are awaited. */
function copyOf(entry: Entry): Entry {
  return { ...entry, data: entry.data.slice() };
}

/** Searches for the cookies of one shard in all shards. Ids of cookies that are not its own are skipped. */
export class SpreadScorer {
  constructor(
    private readonly own: MultiViewScorer,
    private readonly others: readonly FarShard[],
  ) {}

  /** A cookie has the norms and the fold of its last count, so a bulk load counts first. */
  async count(cookieIds: readonly string[]): Promise<void> {
    await this.askAll(this.queriesOf(this.entriesOf(cookieIds).filter(isSearched)));
  }

  shortlist(cookieIds: readonly string[], atLeast: number = 0): Promise<Shortlist[]> {
    return this.askAll(this.shortlistsOf(this.entriesOf(cookieIds), atLeast));
  }

  async preview(profile: Profile): Promise<Shortlist> {
    return (await this.askAll(this.shortlistsOf([this.own.shard.pack(profile)], 0)))[0];
  }

  /** It explains the pairs whose first cookie is its own. */
  async explain(
    pairs: readonly [string, string][],
    reasons: number = Infinity,
  ): Promise<(Explanation | undefined)[]> {
    const entries = this.entriesOf([...new Set(pairs.map(([cookieId]) => cookieId))]);
    const queries = await this.askAll(this.queriesOf(entries));
    const byId = new Map(queries.map((query) => [query.entry.cookieId, query]));
    const asked = pairs.flatMap(([cookieId, otherCookieId], at) => {
      const query = byId.get(cookieId);
      return query ? { query, otherCookieId, at } : [];
    });
    const explanations = pairs.map((): Explanation | undefined => undefined);
    if (asked.length === 0) return explanations;
    const request = { pairs: asked, reasons };
    for (const answers of await this.askAll(ask('explain', () => request)))
      asked.forEach(({ at }, index) => (explanations[at] ??= answers[index]));
    return explanations;
  }

  private entriesOf(cookieIds: readonly string[]): Entry[] {
    return cookieIds.flatMap((cookieId) => this.own.shard.get(cookieId) ?? []).map(copyOf);
  }

  private *shortlistsOf(entries: readonly Entry[], atLeast: number): Asking<Shortlist[]> {
    const queries = yield* this.queriesOf(entries.filter(isSearched));
    const hits =
      queries.length > 0 ? yield* this.own.hitsOf(entries, queries, atLeast) : entries.map(() => []);
    return shortlistsOf(entries, hits);
  }

  private *queriesOf(copies: readonly Entry[]): Asking<Query[]> {
    if (copies.length === 0) return [];
    const { search } = this.own;
    const counts = yield* search.counts(copies);
    const entries = copies.map((copy) => this.stillHeld(copy) ?? { ...copy, slot: NO_SLOT });
    const queries = search.queriesOf(entries, counts);
    for (const query of queries) [query.entry, query.vector] = [copyOf(query.entry), query.vector?.slice()];
    return queries;
  }

  /** The shard's own entry, in which a count leaves its norms, unless the cookie has changed since the copy. */
  private stillHeld({ cookieId, slot, events, data }: Entry): Entry | undefined {
    const held = this.own.shard.get(cookieId);
    return held?.slot === slot && held.events === events && held.data.length === data.length
      ? held
      : undefined;
  }

  private async askAll<Result>(work: Asking<Result>): Promise<Result> {
    let next = work.next();
    while (!next.done) {
      const question = next.value;
      const { step } = question;
      // Most steps ask every shard the same.
      const encoded = new Map<unknown, Uint8Array>();
      const far = Promise.all(
        this.others.map(async (other, at) => {
          const request = question.requestFor(at + 1);
          const bytes = encoded.get(request) ?? encodeStep(step, 'request', request);
          encoded.set(request, bytes);
          return decodeStep(step, 'answer', await other(step, bytes));
        }),
      );
      next = work.next([answerStep(this.own.steps, step, question.requestFor(0)), ...(await far)]);
    }
    return next.value;
  }
}
