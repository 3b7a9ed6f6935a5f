import type { Candidate, Shortlist } from '../../matching/scorer.js';
import { cameInBurst, isBurst } from '../crowds/bursts.js';
import { areStrangers, type CrowdKind, type CrowdRules } from '../crowds/screen.js';
import { type CandidateGraph, Cookie } from '../graph.js';
import { anonymousRivals, CLAIM } from '../rescoring/anonymous-rivals.js';
import type { Beliefs } from '../rescoring/beliefs.js';
import { BRIDGE } from '../rescoring/rivals.js';
import { type Facts, parseLister, SCORE_UNITS } from './cookie-row.js';
import { ALL_LOOKS, type Draft } from './draft.js';
import { inTurns } from './in-turns.js';
import type { Reach } from './reach.js';

/** Adds items to a set, and returns those that are new to it. */
export function addNew<Item>(set: Set<Item>, items: Iterable<Item>): Item[] {
  const added: Item[] = [];
  for (const item of items) if (set.size < set.add(item).size) added.push(item);
  return added;
}

export interface ExcerptParts {
  draft: Draft;
  graph: CandidateGraph;
  beliefs: Beliefs;
  crowds: CrowdRules;
  maxCookies: number;
  reach: Reach;
}

/**
 * Copies a part of the stored graph into memory. A cookie is there at one of four levels, each of which needs its
 * neighbours at the level below: it is known, has its edges, has its claims on logins, or is judged.
 */
export class Excerpt {
  /** Known cookies that are in another crowd than when they were last decided. The caller empties it. */
  readonly rescreened: string[] = [];
  private readonly known = new Set<string>();
  private readonly logins = new Set<string>();
  private readonly connected = new Set<Cookie>();
  private readonly claimed = new Set<Cookie>();
  private readonly canvassed = new Set<string>();
  /** For a cookie that is only known: what it says of the cookies that have their edges. */
  private readonly partial = new Map<Cookie, Candidate[]>();

  constructor(private readonly parts: ExcerptParts) {}

  /** How many cookies have been loaded. */
  get size(): number {
    return this.known.size;
  }

  /** Those of these known cookies that have a shortlist. */
  present(cookieIds: readonly string[]): Cookie[] {
    const { draft, graph } = this.parts;
    return cookieIds.filter((id) => draft.cookies.get(id).facts).map((id) => graph.ensure(id));
  }

  async know(cookieIds: Iterable<string>): Promise<void> {
    const { cookies } = this.parts.draft;
    const added = addNew(this.known, cookieIds);
    await cookies.load(added);
    const present = this.present(added);
    await this.loadCounts(present.map(({ id }) => cookies.get(id).facts as Facts));
    for (const cookie of present) {
      const { facts, ownSum, listedSum, countedAs } = cookies.get(cookie.id);
      this.show(cookie, []);
      cookie.crowd = this.crowdOf(facts as Facts, ownSum, listedSum / SCORE_UNITS);
      if (cookie.crowd !== countedAs) this.rescreened.push(cookie.id);
    }
  }

  /** Loads what `crowdOf` and the trust in logins rest on. */
  async loadCounts(all: readonly Facts[]): Promise<void> {
    const looks = new Set<string>();
    const logins: string[] = [];
    for (const { look, login, setAside } of all) {
      if (setAside !== undefined) continue;
      if (look !== undefined) looks.add(ALL_LOOKS).add(String(look));
      if (login !== undefined) logins.push(login);
    }
    await Promise.all([this.parts.draft.looks.load(looks), this.loadLogins(addNew(this.logins, logins))]);
  }

  crowdOf(facts: Facts, ownSum: number, listedSum: number): CrowdKind | undefined {
    const { draft, crowds } = this.parts;
    const { login, look, setAside } = facts;
    if (setAside !== undefined) return undefined;
    if (login !== undefined && crowds.isAccount(draft.logins.get(login).count, draft.totals.cookies))
      return 'account';
    if (crowds.isKnot(ownSum, listedSum)) return 'knot';
    const own = look === undefined ? undefined : draft.looks.get(String(look));
    if (own === undefined || own.size <= crowds.least) return undefined;
    const all = draft.looks.get(ALL_LOOKS);
    return cameInBurst(facts, (window) => isBurst(own, all, window, crowds.least)) ? 'burst' : undefined;
  }

  /** Gives cookies their edges. One in a crowd has none, which bounds the listers that are read. */
  async connect(given: Iterable<Cookie>): Promise<void> {
    const { draft, graph } = this.parts;
    const { cookies, listers } = draft;
    const added = addNew(this.connected, given).filter(
      ({ linkable, crowd }) => linkable && crowd === undefined,
    );
    if (added.length === 0) return;
    await listers.load(
      added.map(({ id }) => id),
      (id) => cookies.get(id),
    );
    const listed = added.map(({ id }) => listers.all(id, cookies.get(id)).map(parseLister));
    const own = added.map(({ id }) => cookies.get(id).list.candidates);
    await this.know([...own, ...listed].flatMap((list) => list.map(({ cookieId }) => cookieId)));

    const extended = new Set<Cookie>();
    for (const [at, cookie] of added.entries()) {
      this.show(cookie, own[at]);
      for (const { cookieId, events, score } of listed[at]) {
        const lister = graph.get(cookieId);
        if (!lister?.linkable || lister.crowd !== undefined || this.connected.has(lister)) continue;
        const candidate = { cookieId: cookie.id, events, score };
        if (!this.partial.get(lister)?.push(candidate)) this.partial.set(lister, [candidate]);
        extended.add(lister);
      }
    }
    for (const lister of extended) this.show(lister, [...(this.partial.get(lister) ?? [])]);
  }

  /** Judges the logins of those that are anonymous. */
  async claim(given: Iterable<Cookie>): Promise<void> {
    const { graph, beliefs } = this.parts;
    const added = addNew(this.claimed, given).filter((cookie) => graph.isOpen(cookie));
    await this.connect(added);
    await this.connect(added.flatMap((cookie) => this.openNeighbours(cookie, BRIDGE)));
    await inTurns(added, (cookie) => beliefs.judgeLogins(cookie));
  }

  /** Finds the cookies that have a claim on these trusted logins. */
  async canvass(logins: Iterable<string>): Promise<void> {
    const { graph, reach } = this.parts;
    const holders = addNew(this.canvassed, logins).flatMap((login) => [...graph.withLogin(login)]);
    await this.know(holders.map(({ id }) => id));
    await this.connect(holders);
    const bridges = holders.flatMap((holder) =>
      graph.edges(holder).filter(({ other, score }) => score >= BRIDGE && graph.isOpen(other)),
    );
    await this.connect(bridges.map(({ other }) => other));
    await this.claim([
      ...holders.flatMap((holder) => this.openNeighbours(holder, reach.tried)),
      ...bridges.flatMap(({ other, score }) =>
        this.openNeighbours(other, Math.max(BRIDGE, reach.tried / score)),
      ),
    ]);
  }

  /** Afterwards `Beliefs.likely` holds for these cookies, as far as the reach goes. */
  async judge(cookies: readonly Cookie[]): Promise<void> {
    const { graph, beliefs, reach } = this.parts;
    await this.connect(cookies);
    await this.claim(cookies);
    await this.canvass(cookies.flatMap((cookie) => this.loginsOf(cookie)));
    const open = cookies.filter((cookie) => graph.isOpen(cookie));
    await this.claim(
      open.flatMap((cookie) => [...anonymousRivals(graph, cookie, beliefs.claims, reach.tried)]),
    );
    await inTurns(open, (cookie) => beliefs.judgeAnonymous(cookie, (other) => this.claimed.has(other)));
  }

  /** The logins whose claimants may be a cookie's partners. */
  loginsOf(cookie: Cookie): string[] {
    const own = this.parts.graph.knownLogin(cookie);
    if (own !== undefined) return [own];
    return [...this.parts.beliefs.claims.of(cookie)].flatMap(([login, chance]) =>
      chance >= CLAIM ? login : [],
    );
  }

  openNeighbours(cookie: Cookie, leastScore: number): Cookie[] {
    const { graph } = this.parts;
    const found: Cookie[] = [];
    for (const { other, score } of graph.edges(cookie)) {
      if (score < leastScore) break;
      if (graph.isOpen(other)) found.push(other);
    }
    return found;
  }

  /** The look is left out, since bursts are found from the stored counts. */
  private show(cookie: Cookie, candidates: Candidate[]): void {
    const { draft, graph } = this.parts;
    const { events, firstSeen, lastSeen, login, setAside, identifiers } = draft.cookies.get(cookie.id)
      .facts as Facts;
    const shortlist: Shortlist = {
      cookieId: cookie.id,
      events,
      firstSeen,
      lastSeen,
      login,
      setAside,
      identifiers,
      candidates,
    };
    graph.replace(cookie, shortlist);
  }

  /** A login's size counts, so its cookies get their place in the graph before they are known. */
  private async loadLogins(added: string[]): Promise<void> {
    const { draft, graph, crowds, maxCookies } = this.parts;
    const { logins, cookies } = draft;
    await logins.load(added);
    await logins.loadHolders(added.filter((login) => logins.get(login).count <= maxCookies));
    for (const login of added) {
      const holders =
        logins.get(login).count > maxCookies
          ? standIns(maxCookies + 1)
          : logins.holders(login).map((id) => graph.ensure(id));
      for (const holder of holders) graph.setLogin(holder, login);
    }
    const doubted = added.filter((login) => crowds.isDoubted(logins.get(login).count));
    await cookies.load(doubted.flatMap((login) => logins.holders(login)));
    for (const login of doubted) {
      const lists = logins
        .holders(login)
        .map((cookieId) => ({ cookieId, candidates: cookies.get(cookieId).list.candidates }));
      if (areStrangers(lists)) graph.screen.strangers.add(login);
    }
  }
}

/** Cookies that only make up a number, in place of holders that are too many to load. */
function standIns(count: number): Cookie[] {
  return Array.from({ length: count }, () => new Cookie(''));
}
