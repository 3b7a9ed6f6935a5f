import { SCORE_FLOOR, type Shortlist } from '../../matching/scorer.js';
import { identifierType } from '../../profiles/identifiers.js';
import type { LinkingSettings } from '../../settings/groups/linking.js';
import type { Group } from '../clustering/grouping.js';
import type { Merge } from '../clustering/pairs.js';
import { otherCookieOf, type SignedRuling } from '../clustering/rulings.js';
import { firstTravellerIdFrom, travellerIdsFrom } from '../clustering/travellers.js';
import { type CrowdKind, CrowdRules, sumOf } from '../crowds/screen.js';
import type { Changes, Pair, Verdict } from '../decisions.js';
import type { Cookie } from '../graph.js';
import { HYSTERESIS, Linker, recallOf } from '../linker.js';
import type { LinkingModel } from '../part.js';
import { judgeOf, mostLiftIn } from '../rescoring/judge.js';
import { BRIDGE, STRONG } from '../rescoring/rivals.js';
import { type Draft, recount } from './draft.js';
import { addNew, Excerpt } from './excerpt.js';
import { inTurns } from './in-turns.js';
import type { Reach } from './reach.js';

/** Cookies are taken up this many at a time, which bounds the work between two reads. */
const COOKIES_AT_ONCE = 250;
/** With this many cookies loaded, the rest of those to decide are left for the next time. */
const ENOUGH_LOADED = 15_000;
/** With this many, not even likely links are followed. Only a tangle of tens of thousands gets so far. */
const MOST_LOADED = 60_000;
/** Nor is a chain of them followed further than this, as each step is a few more reads. */
const MOST_STEPS = 40;

export interface StoredLinkerOptions {
  model: LinkingModel;
  settings: LinkingSettings;
  reach: Reach;
  /** The rulings in force that name a cookie. */
  rulingsOf: (cookieId: string) => readonly SignedRuling[];
}

function noChanges(): Changes {
  return { matches: [], retractions: [], memberships: [], removed: [] };
}

/**
 * A `Linker` for one question, which loads from the tables only what the answer rests on. Its *focus* is the
 * cookies that it groups: it grows by whole travellers until no link leads out of it.
 */
export class StoredLinker extends Linker {
  private readonly excerpt: Excerpt;
  private readonly focus = new Set<Cookie>();
  private readonly considered = new Set<string>();
  private readonly tokens = new Set<string>();
  private readonly identified = new Set<Cookie>();
  private guestCrowd: CrowdKind | undefined;

  constructor(
    private readonly draft: Draft,
    private readonly options: StoredLinkerOptions,
  ) {
    const { model, settings, reach } = options;
    super(model, settings);
    const { graph, beliefs, rules, focus } = this;
    const maxCookies = settings.maxTravellerCookies;
    const crowds = new CrowdRules(maxCookies);
    crowds.expectRecall(recallOf(model));
    beliefs.judge = judgeOf(model, mostLiftIn(draft.totals.cookies, model));
    const tried = Math.min(reach.tried, rules.threshold / 2);
    this.excerpt = new Excerpt({ draft, graph, beliefs, crowds, maxCookies, reach: { tried } });
    for (const kind of ['ruled', 'siblings', 'proven', 'likely'] as const) {
      const unbounded = rules[kind].bind(rules);
      rules[kind] = (cookie) => [...unbounded(cookie)].filter((other) => focus.has(other));
    }
  }

  /** How many cookies have been loaded, and how many of them are in the focus. */
  get extent(): { loaded: number; focus: number } {
    return { loaded: this.excerpt.size, focus: this.focus.size };
  }

  /**
   * Decides these cookies and all that are linked to them, or the first of them if that is much work. Cookies that
   * have left must be out of the published state by now. Call it once.
   */
  async decide(cookieIds: readonly string[]): Promise<{ changes: Changes; rest: string[] }> {
    let taken = 0;
    for (; taken < cookieIds.length && this.excerpt.size < ENOUGH_LOADED; taken += COOKIES_AT_ONCE)
      await this.focusOn(cookieIds.slice(taken, taken + COOKIES_AT_ONCE), true);

    const reached = new Set<Cookie>();
    const parts: { groups: Group[]; merges: Merge[] }[] = [];
    await inTurns(
      this.focus,
      (seed) => reached.has(seed) || parts.push(this.groupAround(seed, reached, this.rules)),
    );
    await this.recallTakenIds(parts.flatMap(({ groups }) => groups));
    const changes = noChanges();
    for (const { groups, merges } of parts) {
      for (const change of this.travellers.regroup(groups)) changes.memberships.push(change);
      for (const group of groups) this.publish(group, merges, changes);
    }
    for (const change of this.travellers.restate()) changes.memberships.push(change);
    for (const cookie of this.focus) this.noteDecided(cookie);
    return { changes, rest: cookieIds.slice(taken).filter((id) => !this.considered.has(id)) };
  }

  /** `Linker.verdict`, on what has been published. */
  async loadVerdict(cookieId: string, otherCookieId: string): Promise<Verdict> {
    await this.focusOn([cookieId, otherCookieId]);
    if (this.membership(otherCookieId) === undefined) return { kind: 'apart', reason: 'unknown_cookie' };
    return this.verdict(cookieId, otherCookieId);
  }

  /** `Linker.foresee`. */
  async loadForesight(shortlist: Shortlist, minProbability: number = 1): Promise<Pair[]> {
    const { excerpt, beliefs } = this;
    const candidates = shortlist.candidates.filter(({ score }) => score >= SCORE_FLOOR);
    const idsFrom = (least: number): string[] =>
      candidates.flatMap(({ cookieId, score }) => (score >= least ? cookieId : []));
    await excerpt.know([shortlist.cookieId, ...idsFrom(0)]);
    await excerpt.loadCounts([shortlist]);
    this.guestCrowd = excerpt.crowdOf(shortlist, sumOf(shortlist.candidates), 0);
    await excerpt.claim(excerpt.present(idsFrom(0)));
    await excerpt.connect(excerpt.present(idsFrom(BRIDGE)));
    await excerpt.claim(
      excerpt.present(idsFrom(STRONG)).flatMap((cookie) => excerpt.openNeighbours(cookie, STRONG)),
    );
    await excerpt.canvass(this.withGuest(shortlist, (guest) => excerpt.loginsOf(guest)));
    await this.identify(shortlist.identifiers ?? []);
    const threshold = this.thresholdFor(minProbability);
    const linked = this.withGuest(shortlist, (guest) => [
      ...beliefs.likely(guest, threshold).map(({ id }) => id),
      ...this.knownLinks(guest),
    ]);
    await this.focusOn([shortlist.cookieId, ...linked]);
    return this.foresee(shortlist, minProbability);
  }

  protected override crowdOf(): CrowdKind | undefined {
    return this.guestCrowd;
  }

  private async focusOn(cookieIds: readonly string[], takesRescreened: boolean = false): Promise<void> {
    const { excerpt, considered } = this;
    for (let next = [...cookieIds], steps = 0; next.length > 0 && steps < MOST_STEPS; steps++) {
      const found = new Set<string>();
      for (let at = 0; at < next.length; at += COOKIES_AT_ONCE) {
        for (const cookieId of await this.widen(next.slice(at, at + COOKIES_AT_ONCE))) found.add(cookieId);
        if (excerpt.size >= MOST_LOADED) return;
      }
      if (takesRescreened && excerpt.size < ENOUGH_LOADED)
        for (const cookieId of excerpt.rescreened.splice(0)) found.add(cookieId);
      next = [...found].filter((cookieId) => !considered.has(cookieId));
    }
  }

  /** Takes cookies into the focus, and returns those that they may be linked to. */
  private async widen(cookieIds: readonly string[]): Promise<string[]> {
    const added = await this.admit(cookieIds);
    await this.excerpt.judge(added);
    await this.identify(
      added.flatMap(({ linkable, shortlist }) => (linkable && shortlist?.identifiers) || []),
    );
    return added.flatMap((cookie) => {
      const least = this.rules.threshold * (this.earlier.has(cookie.id) ? HYSTERESIS : 1);
      return [...this.beliefs.likely(cookie, least).map(({ id }) => id), ...this.knownLinks(cookie)];
    });
  }

  /** The cookies that a login, an identifier or a ruling may link to this one. It takes in the rulings too. */
  private knownLinks(cookie: Cookie): string[] {
    const login = this.graph.knownLogin(cookie);
    const rulings = this.options.rulingsOf(cookie.id);
    for (const ruling of rulings) this.rulings.set(ruling);
    return [
      ...[
        ...(login === undefined ? [] : this.graph.withLogin(login)),
        ...this.identifiers.proven(cookie),
      ].map(({ id }) => id),
      ...rulings.filter(({ kind }) => kind === 'link').map((ruling) => otherCookieOf(ruling, cookie.id)),
    ];
  }

  /** A traveller stays out, and so stays as it is, while the shortlist of one of its cookies has yet to come. */
  private async admit(cookieIds: readonly string[]): Promise<Cookie[]> {
    const { excerpt, considered } = this;
    const { told, travellers } = this.draft;
    const load = (ids: readonly string[]): Promise<unknown> =>
      Promise.all([excerpt.know(ids), told.load(ids)]);
    const travellerOf = (id: string): string | undefined => told.get(id).membership?.travellerId;
    const companionsOf = (id: string): string[] => {
      const travellerId = travellerOf(id);
      return travellerId === undefined ? [id] : travellers.get(travellerId).members;
    };
    await load(cookieIds);
    await travellers.load(cookieIds.flatMap((id) => travellerOf(id) ?? []));
    await load(cookieIds.flatMap(companionsOf));
    return cookieIds.flatMap((cookieId) => {
      const ids = addNew(considered, considered.has(cookieId) ? [] : companionsOf(cookieId));
      considered.add(cookieId);
      const cookies = excerpt.present(ids);
      if (cookies.length < ids.length) return [];
      this.recall(ids);
      return addNew(this.focus, cookies);
    });
  }

  /** Takes in what has been published of one traveller. */
  private recall(cookieIds: readonly string[]): void {
    const { told, totals } = this.draft;
    const { version } = this.options.model;
    const hasOldPair = (): boolean =>
      cookieIds.some((id) =>
        told.get(id).pairs.some((pair) => pair.type === 'match' && pair.modelVersion !== version),
      );
    let number: number | undefined;
    for (const cookieId of cookieIds) {
      const row = told.get(cookieId);
      if (row.membership) this.travellers.recall(row.membership);
      if (row.retired) this.travellers.retireIds(row.retired);
      for (const pair of row.pairs) if (pair.type === 'match') this.published.affirm(pair, noChanges());
      if (row.model !== version) {
        const wasTogether = cookieIds.length > 1 && (row.model !== undefined || hasOldPair());
        told.edit(cookieId).earlier = wasTogether ? (number ??= ++totals.earlier) : undefined;
        row.model = version;
      }
      if (row.earlier !== undefined) this.earlier.set(cookieId, row.earlier);
    }
  }

  /** Loads the holders of identifiers, unless they are too many to prove anything. */
  private async identify(tokens: readonly string[]): Promise<void> {
    const { excerpt, identifiers } = this;
    const stored = this.draft.identifiers;
    const added = addNew(this.tokens, tokens);
    const mostOf = (token: string): number => identifiers.ruleOf(identifierType(token)).mostCookies;
    await stored.load(added);
    const few = added.filter((token) => stored.get(token).count <= mostOf(token));
    await stored.loadHolders(few);
    const holders = few.flatMap((token) => stored.holders(token));
    await excerpt.know(holders);
    for (const token of added) if (stored.get(token).count > mostOf(token)) identifiers.distrust(token);
    for (const cookie of addNew(this.identified, excerpt.present(holders))) identifiers.note(cookie);
  }

  /** A group that needs a new id must not get one that a traveller outside the focus has. */
  private async recallTakenIds(groups: readonly Group[]): Promise<void> {
    const { travellers, told } = this.draft;
    const isAsBefore = (group: Group): boolean => {
      const before = this.travellers.companions(group[0].id);
      return (
        before.length === group.length &&
        group.every(({ id }) => before.includes(id) && !told.get(id).retired)
      );
    };
    const founders = groups.filter((group) => !isAsBefore(group)).map(([{ id }]) => id);
    const firstIds = founders.map(firstTravellerIdFrom);
    await travellers.load(firstIds);
    const taken = founders
      .filter((_, at) => travellers.get(firstIds[at]).members.length > 0)
      .flatMap(travellerIdsFrom);
    await travellers.load(taken);
    for (const travellerId of taken) {
      const [cookieId] = travellers.get(travellerId).members;
      if (cookieId !== undefined && this.membership(cookieId) === undefined)
        this.travellers.recall({ cookieId, travellerId, since: 0 });
    }
  }

  private noteDecided(cookie: Cookie): void {
    const { cookies, told, logins, identifiers, totals } = this.draft;
    const { id, crowd, login, linkable, shortlist } = cookie;
    if (told.get(id).retired) told.edit(id).retired = undefined;
    if (cookies.get(id).countedAs !== crowd) recount(totals.screening.crowdCookies, cookies.edit(id), crowd);
    if (login !== undefined) {
      const isLarge = logins.get(login).count > this.rules.maxCookies;
      const isTrusted = this.graph.knownLogin(cookie) !== undefined;
      logins.count(login, isTrusted ? undefined : isLarge ? 'too_many_cookies' : 'strangers');
    }
    for (const token of (linkable && shortlist?.identifiers) || [])
      identifiers.count(token, this.identifiers.faultOf(token));
  }
}
