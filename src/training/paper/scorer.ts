import { CompiledForest, sigmoid } from '../../support/ml/forest.js';
import type { Candidate, Explanation, Scorer, Shortlist } from '../../scoring/scorer.js';
import { type Batch, cookiesIn, cookiesOf, type OnCookies } from '../../scoring/threads.js';
import { identifiersIn } from '../../profiles/identifiers.js';
import { setAsideReason } from '../../profiles/set-aside.js';
import { loginOf, type Profile } from '../../profiles/profile.js';
import { type Described, describeCookie, FEATURES, pairRow } from './features.js';
import { CANDIDATES, type PaperPart } from './model.js';
import { Neighbours } from './neighbours.js';
import { Space } from './space.js';

type Header = Omit<Shortlist, 'candidates'>;
type HeldCookie = Described & { header: Header };

function headerOf(profile: Profile): Header {
  const { cookieId, events, firstSeen, lastSeen } = profile;
  const header: Header = { cookieId, events, firstSeen, lastSeen };
  if (loginOf(profile) !== undefined) header.login = loginOf(profile);
  const identifiers = identifiersIn(profile.bags.identifier);
  if (identifiers) header.identifiers = identifiers;
  const setAside = setAsideReason(profile);
  if (setAside !== undefined) header.setAside = setAside;
  return header;
}

export class PaperScorer implements Scorer {
  private readonly space: Space;
  private readonly forest: CompiledForest;
  private readonly pool: Neighbours<HeldCookie>;
  /** Cookies that link nobody stay out of the pool, where they would take up candidates' places. */
  private readonly aside = new Map<string, HeldCookie>();

  constructor(private readonly model: PaperPart) {
    this.space = new Space(model);
    this.forest = new CompiledForest(model.forest);
    this.pool = new Neighbours(this.space);
  }

  get size(): number {
    return this.pool.size + this.aside.size;
  }

  upsert(profile: Profile): void {
    const entry = { ...describeCookie(profile, this.space), header: headerOf(profile) };
    this.remove(entry.cookieId);
    if (entry.header.setAside) this.aside.set(entry.cookieId, entry);
    else this.pool.set(entry);
  }

  remove(cookieId: string): void {
    this.pool.delete(cookieId);
    this.aside.delete(cookieId);
  }

  shortlist(cookieIds: readonly string[], atLeast: number = 0): Shortlist[] {
    const queries = this.queriesOf(cookieIds);
    const nearest = this.pool.nearest(queries, Math.max(CANDIDATES, atLeast));
    return this.listed(
      cookieIds,
      new Map(queries.map((query, at) => [query, this.scored(query, nearest[at])])),
    );
  }

  /** The shortlists of all the batches, in order. Any number of threads gives the same. */
  async shortlistAll(
    batches: readonly Batch[],
    threads: number,
    onCookies?: OnCookies,
  ): Promise<Shortlist[]> {
    const found = new Map<HeldCookie, Candidate[]>();
    const total = cookiesIn(batches);
    for (const atLeast of new Set(batches.map((batch) => batch.atLeast))) {
      const queries = this.queriesOf(
        batches.flatMap((batch) => (batch.atLeast === atLeast ? batch.cookieIds : [])),
      );
      for await (const some of this.pool.withNearest(queries, Math.max(CANDIDATES, atLeast), threads)) {
        for (const [query, nearest] of some) found.set(query, this.scored(query, nearest));
        onCookies?.(cookiesOf(found.size, total));
      }
    }
    return this.listed(
      batches.flatMap(({ cookieIds }) => cookieIds),
      found,
    );
  }

  preview(profile: Profile): Shortlist {
    const query = { ...describeCookie(profile, this.space), header: headerOf(profile) };
    const candidates = this.scored(query, this.pool.nearest([query], CANDIDATES)[0]);
    return {
      ...query.header,
      candidates: candidates.filter(({ cookieId }) => cookieId !== profile.cookieId),
    };
  }

  explain(cookieId: string, otherCookieId: string, reasons: number = Infinity): Explanation | undefined {
    const a = this.entry(cookieId);
    const b = this.entry(otherCookieId);
    if (a === undefined || b === undefined) return undefined;
    const row = this.row(a, b);
    const { baseline, byFeature } = this.forest.contributions(row);
    const evidence = this.model.features
      .map((feature, at) => ({
        feature,
        text: FEATURES[feature].describe(row[at]),
        contribution: byFeature[at],
      }))
      .filter(({ contribution }) => contribution !== 0)
      .sort((x, y) => Math.abs(y.contribution) - Math.abs(x.contribution))
      .slice(0, reasons);
    return { score: sigmoid(this.forest.logOdds(row)), baseline, evidence };
  }

  stats(): Record<string, number> {
    return this.pool.stats();
  }

  private queriesOf(cookieIds: readonly string[]): HeldCookie[] {
    return cookieIds.flatMap((cookieId) => this.pool.get(cookieId) ?? []);
  }

  private listed(cookieIds: readonly string[], found: ReadonlyMap<HeldCookie, Candidate[]>): Shortlist[] {
    return cookieIds.flatMap((cookieId) => {
      const entry = this.entry(cookieId);
      return entry ? { ...entry.header, candidates: found.get(entry) ?? [] } : [];
    });
  }

  /** The paper never links past its candidates, so the rest keep their order and score nothing. */
  private scored(query: HeldCookie, nearest: HeldCookie[]): Candidate[] {
    const candidates = nearest.map((other, rank) => ({
      cookieId: other.cookieId,
      events: other.header.events,
      score: rank < CANDIDATES ? sigmoid(this.forest.logOdds(this.row(query, other))) : 0,
    }));
    return candidates.sort((a, b) => b.score - a.score);
  }

  private entry(cookieId: string): HeldCookie | undefined {
    return this.pool.get(cookieId) ?? this.aside.get(cookieId);
  }

  private row(a: Described, b: Described): Float32Array {
    return pairRow(this.model.features, a, b, this.space);
  }
}

export function createPaperScorer(model: PaperPart): Scorer {
  return new PaperScorer(model);
}
